/* restore.h: making a store from the past safe to run on. Ids jump, jobs whose fate is unknown are held, and
 * credentials wait to be confirmed. */
#pragma once

#include "store/store.h"

struct restore_summary {
    uint64_t next_id;
    uint64_t held_jobs, running_jobs;
    uint64_t nodes, tokens;
};

/* Adds the changes to the batch. Ids jump from `given_id` if that is beyond the backup's. The store must be
 * led. */
bool restore_plan(struct store *store, int64_t now_ms, uint64_t given_id, struct batch *batch,
                  struct restore_summary *summary, struct error *err);
/* What was done and what to do next, in sentences. */
string_vector restore_describe(const struct restore_summary *summary, struct arena *arena);
