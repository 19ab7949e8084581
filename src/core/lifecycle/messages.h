/* messages.h: making the effects that tell nodes and waiting commands about an attempt. `alloc` is always an
 * index into the attempt's node allocations. */
#pragma once

#include "core/lifecycle/state.h"

/* Tells one node to launch the job. `snapshot` comes from specs_snapshot_job, and all of the job's launches
 * may share it. */
void messages_launch(struct core *core, struct live_job *job, const struct job *snapshot, size_t alloc);
/* Tells one node whether the attempt should run, be suspended or stop, and what its limits are. It also
 * repeats the stop of any step there that is stopping. */
void messages_send_desired_state(struct core *core, const struct live_job *job, size_t alloc);
/* Sends the desired state to every node that the attempt still holds. */
void messages_send_desired_states(struct core *core, const struct live_job *job);
/* Fills in the signal's run and epoch, and sends the signal to the nodes that its scope covers. */
void messages_signal(struct core *core, const struct live_job *job, struct run_signal signal);
/* Tells the commands that wait on the job, such as srun, that the attempt has started, resumed or is
 * stopping. */
void messages_notify(struct core *core, const struct live_job *job, bool stopping);
