/* messages.h: the functions of messages.c. */
#pragma once

#include "core/lifecycle/state.h"

void messages_launch(struct core *core, struct live_job *job, const struct job *snapshot, size_t alloc);
void messages_send_desired_state(struct core *core, const struct live_job *job, size_t alloc);
void messages_send_desired_states(struct core *core, const struct live_job *job);
/* Fills in the run and the epoch, and sends it to the nodes within its scope. */
void messages_signal(struct core *core, const struct live_job *job, struct run_signal signal);
void messages_notify(struct core *core, const struct live_job *job, bool stopping);
