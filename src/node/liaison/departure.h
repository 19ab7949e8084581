/* departure.h: how the agent of a joined node goes, so that it leaves nothing running. */
#pragma once

#include "node/agent/runs.h"
#include "tls/uplink.h"

/* Start one as { base, uplink, runs }. When it is over, it ends the loop. */
struct departure_plan {
    struct event_base *base;
    struct uplink *uplink;
    struct runs *runs;

    bool for_good;
    bool alone; /* The controller is not, or no longer, part of it. */
    int64_t start_ms;
    struct event *ticker; /* Set once it has begun. */
    size_t ended_runs;
};

/* Has the controller stop and requeue the node's jobs, or stops them itself if that cannot be reached. */
void departure_begin(struct departure_plan *plan, bool for_good);
/* The same, for a node that the controller will hear no more from. */
void departure_begin_alone(struct departure_plan *plan);
/* Tell it of every exit that the runs report. */
void departure_note_exit(struct departure_plan *plan);
void departure_close(struct departure_plan *plan);
