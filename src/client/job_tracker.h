/* tracker.h: keeping up with a set of jobs, at a cost that follows what has changed. */
#pragma once

#include "base/map.h"
#include "client/diagnosis.h"

struct tracked {
    struct job *job; /* The latest attempt. A block has only the tasks that were named. */
    uint64_t round;
};

struct tracker {
    struct client *client;
    bool follows; /* tracker_open is to connect with client_open_to_follow. */
    struct job_filter filter;
    VECTOR(struct tracked *) jobs; /* In the order in which they were first seen. */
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
/* Leaves the client with OUTAGE_FOLLOW. */
bool tracker_update(struct tracker *tracker, struct error *err);
/* After a request has failed: whether to try again, as while the controller or a node is busy. It pauses. */
bool tracker_pause_to_retry(struct tracker *tracker, const struct error *err);
void tracker_free(struct tracker *tracker);
