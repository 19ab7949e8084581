/* explain.h: requests about one job that draw on the core, the store and the job's nodes.
 *
 * Each goes the same way: a set of details is put together from the core and the store; a node query asks the
 * nodes whatever only they know; and the reply is made when they have answered, or have taken too long. */
#pragma once

#include "controller/controller.h"
#include "wire/inquiry_messages.h"

/* job_details.c */

struct job_details {
    struct job job;
    job_vector earlier; /* Its last few attempts before this one, oldest first. */
    step_vector steps;  /* Those of this attempt that have ended. */
    job_vector related; /* Ended jobs on which its dependencies have failed. */
    u32_vector groups;
    series_vector series; /* Of the runs that have ended. */
};

extern const struct record_type job_details_type;

enum job_details_part {
    JOB_DETAILS_EARLIER = 1 << 0,
    JOB_DETAILS_STEPS = 1 << 1,
    JOB_DETAILS_RELATED = 1 << 2,
    JOB_DETAILS_GROUPS = 1 << 3,
    JOB_DETAILS_SERIES = 1 << 4,
};

struct job_details_plan {
    const struct record_type *request_type;
    unsigned parts; /* Of enum job_details_part. */
    /* Not called if there is no such job, or the peer has gone. Its arguments last until it returns. */
    void (*proceed)(struct peer *peer, const void *request, const struct job_details *details);
};

void job_details_gather(struct peer *peer, const struct job_details_plan *plan, const void *request,
                        struct run_id run);

/* dependency_lookup.c: the jobs that a job's dependencies name. */

/* An ended job that has to be read from the store. */
struct dependency_query {
    struct job_ref ref;
    uint32_t states; /* Of JOB_STATE_BIT. */
};

typedef VECTOR(struct dependency_query) dependency_query_vector;

struct dependency_lookup {
    struct core *core;
    struct arena *arena;
    const job_vector *ended;
    dependency_query_vector missing; /* Those that were looked for among `ended` in vain. */
};

/* For a job_finder whose context is a struct dependency_lookup. */
const struct job *dependency_lookup_find(void *context, const struct job *waiter,
                                         const struct condition *condition);

/* node_query.c */

struct question {
    struct node_query *query;
    uint64_t id;
    const char *node;
    enum message_kind kind;
    const struct inquiry_answer *answer; /* A silent node's is a refusal that says so. */
};

struct node_query {
    struct arena arena; /* Holds the node query itself. */
    struct controller *controller;
    uint64_t peer;
    const void *request;
    const struct job_details *details;
    VECTOR(struct question *) questions;
    size_t unanswered;
    struct event *timer;
    void (*reply)(struct node_query *query, struct peer *peer);
};

/* Copies the request and the set of details. Add any questions, then call node_query_await. */
struct node_query *node_query_new(struct peer *peer, const struct record_type *request_type,
                                  const void *request, const struct job_details *details);
/* `id` is the inquiry's own member, which this fills in. */
void node_query_ask(struct node_query *query, const char *node, enum message_kind kind, const void *inquiry,
                    uint64_t *id);
/* Takes the node query. `reply` is called once every question has its answer, if the peer is still there. */
void node_query_await(struct node_query *query, void (*reply)(struct node_query *query, struct peer *peer));

/* logs.c */

/* The job must have run a script. */
void logs_ask(struct node_query *query, const struct job *job, const struct log_request *request);

/* usage.c */

/* Asks each node on which the job still runs. */
void job_usage_ask(struct node_query *query, bool with_processes);
struct usage_report job_usage_collect(struct node_query *query);
