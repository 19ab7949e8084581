/* history_fetch.h: fetching the ended jobs that a request refers to.
 *
 * The core holds only live jobs, so a request that names other jobs waits while they are read from the store.
 * A job that ends meanwhile is copied from the commit that ends it, because reading such jobs too might never
 * catch up. */
#pragma once

#include "controller/loop/peer.h"

/* Appends the ids of the jobs that the request needs to know about. */
typedef void history_fetch_namer(const void *request, u64_vector *ids);
typedef void history_fetch_handler(struct peer *peer, const void *request,
                                   const struct ended_jobs *ended_jobs);

struct history_fetch_plan {
    const struct record_type *type; /* The type of the request. */
    history_fetch_namer *name_ids;
    history_fetch_handler *handle;
    /* May be NULL. Returns a filter that names jobs of which every ended record is wanted, including each
     * task of an array. */
    const struct job_filter *(*name_families)(const void *request);
    /* This may be set in place of `handle`. It may take the contents of `ended_jobs`, and leave it zeroed. */
    void (*take)(struct peer *peer, const void *request, struct ended_jobs *ended_jobs);
};

/* Calls the plan's handler if the peer is still there. That happens at once if every job that is named is
 * live. */
void history_fetch_then(struct peer *peer, const struct history_fetch_plan *plan, const void *request);
/* Appends the ids of the jobs that the dependency names. */
void history_fetch_name_targets(const struct dependency *dependency, u64_vector *ids);
/* Frees what a handler has taken. */
void history_fetch_free(struct ended_jobs *ended_jobs);
