/* leave.h: how the agent of a joined node stops, so that it leaves no job running. */
#pragma once

#include "node/agent/runs.h"
#include "uplink/uplink.h"

/* Initialize the struct as { base, uplink, runs, is_transient }. When the node has left, the plan ends the
 * event loop. */
struct leave_plan {
    struct event_base *base;
    struct uplink *uplink;
    struct runs *runs;
    bool is_transient;

    bool for_good;
    bool is_without_controller; /* The agent stops its jobs without the controller's help. */
    struct maybe grace_s;       /* Set if the node is leaving because of notice. */
    int64_t start_ms;
    struct timer *ticker; /* Set once the node has begun to leave. */
    struct timer *recheck;
    size_t ended_runs;
};

/* Asks the controller to stop and requeue the node's jobs. If the controller cannot be reached, the agent
 * stops the jobs itself. */
void leave_begin(struct leave_plan *plan, bool for_good);
/* As leave_begin with `for_good`, on a machine that is about to be taken away. Jobs first get `grace_s`
 * seconds to checkpoint. */
void leave_begin_on_notice(struct leave_plan *plan, uint32_t grace_s);
/* As leave_begin with `for_good`, for a node that the controller no longer accepts. */
void leave_begin_without_controller(struct leave_plan *plan);
/* Call this function for every exit that the runs report. If the machine's shutdown caused the exit, the
 * function records the cause as a lost node. Returns false if the cause cannot be known yet, and the runs
 * then report the exit again later. */
bool leave_check_exit(struct leave_plan *plan, struct run_exit *exit);
/* A controller that has restarted does not know that the node is leaving, and may launch jobs there. Call
 * these functions after each welcome and before each launch. They do nothing unless the node is leaving. */
void leave_repeat(struct leave_plan *plan);
/* Makes the launch end its job unstarted. `encoded` is an empty buffer, which then holds the launch. */
void leave_amend_launch(const struct leave_plan *plan, struct message *launch, struct buffer *encoded);
/* Returns whether nothing runs on the node. To find out, it has the runs report their exits again. */
bool leave_all_runs_have_ended(struct leave_plan *plan);
void leave_close(struct leave_plan *plan);
