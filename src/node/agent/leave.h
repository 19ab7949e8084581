/* leave.h: how the agent of a joined node goes, so that it leaves nothing running. */
#pragma once

#include "node/agent/runs.h"
#include "uplink/uplink.h"

/* Start one as { base, uplink, runs, is_transient }. When it is over, it ends the loop. */
struct leave_plan {
    struct event_base *base;
    struct uplink *uplink;
    struct runs *runs;
    bool is_transient;

    bool for_good;
    bool is_without_controller; /* The controller is not, or no longer, part of it. */
    struct maybe grace_s;       /* Set if it began with notice. */
    int64_t start_ms;
    struct timer *ticker; /* Set once it has begun. */
    struct timer *recheck;
    size_t ended_runs;
};

/* Has the controller stop and requeue the node's jobs, or stops them itself if that cannot be reached. */
void leave_begin(struct leave_plan *plan, bool for_good);
/* The same, for good, on a machine that is about to be taken away. Jobs first get the grace to checkpoint. */
void leave_begin_on_notice(struct leave_plan *plan, uint32_t grace_s);
/* The same, for a node that the controller will hear no more from. */
void leave_begin_without_controller(struct leave_plan *plan);
/* Tell it of every exit that the runs report. It amends one that the machine's going has caused. False if
 * that cannot be known yet, in which case the runs will report it again. */
bool leave_check_exit(struct leave_plan *plan, struct run_exit *exit);
void leave_close(struct leave_plan *plan);
