/* job_tracker.h: keeps a copy of a set of jobs up to date. An update costs in proportion to what has
 * changed. */
#pragma once

#include "base/map.h"
#include "client/diagnosis.h"

struct tracked {
    struct job *job; /* The latest attempt. A block of array tasks has only the tasks that were named. */
    uint64_t round;
};

struct tracker {
    struct client *client;
    bool follows; /* If this is set, tracker_open connects with client_open_to_follow. */
    struct job_filter filter;
    VECTOR(struct tracked *) jobs; /* The jobs, in the order in which they were first seen. */
    struct map by_id;
    size_t live_count;
    uint64_t round;
    int64_t now_ms;
    struct maybe failing_since_ms;
};

#define AUTO_TRACKER CLEANUP(tracker_free)

/* Reads each word as a job, connects, and checks that the jobs exist. The tracker borrows from `arena`. */
bool tracker_open(struct tracker *tracker, const string_vector *words, struct arena *arena,
                  struct error *err);
/* Fetches what has changed. The client keeps the policy OUTAGE_FOLLOW afterwards. */
bool tracker_update(struct tracker *tracker, struct error *err);
/* Call this after a request has failed. If another try is worthwhile, as while the controller or a node is
 * busy, it pauses and returns true. */
bool tracker_pause_to_retry(struct tracker *tracker, const struct error *err);
void tracker_free(struct tracker *tracker);
