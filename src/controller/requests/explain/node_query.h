/* node_query.h: questions to nodes on behalf of one request, with one deadline for all of them. */
#pragma once

#include "controller/requests/explain/job_details.h"
#include "wire/inquiry_messages.h"

struct question {
    struct node_query *query;
    uint64_t id;
    const char *node;
    enum message_kind kind;
    /* For a node that stays silent, the answer is a refusal that says so. */
    const struct inquiry_answer *answer;
};

struct node_query {
    struct arena arena; /* Holds this struct too. */
    struct controller *controller;
    uint64_t peer;
    const void *request;
    const struct job_details *details;
    VECTOR(struct question *) questions;
    size_t unanswered;
    struct timer *timer;
    void (*reply)(struct node_query *query, struct peer *peer);
};

/* Copies the request and the details. Add any questions with node_query_ask, and then call node_query_await.
 */
struct node_query *node_query_new(struct peer *peer, const struct record_type *request_type,
                                  const void *request, const struct job_details *details);
/* `id` points to the id inside `inquiry`, which this function fills in. */
void node_query_ask(struct node_query *query, const char *node, enum message_kind kind, const void *inquiry,
                    uint64_t *id);
/* Takes the query. `reply` is called once every question has its answer, if the peer is still there. */
void node_query_await(struct node_query *query, void (*reply)(struct node_query *query, struct peer *peer));

void node_queries_handle_answer(struct peer *peer, const struct message *message);

void node_queries_open(struct controller *controller);
/* Drops the queries that still wait for nodes. */
void node_queries_close(struct controller *controller);
