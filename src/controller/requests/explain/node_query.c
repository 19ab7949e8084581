#include "controller/requests/explain/node_query.h"

#include "base/size.h"
#include "controller/loop/reply.h"
#include "controller/requests/explain/job_details.h"
#include "wire/timer.h"

enum {
    TIMEOUT_MS = 5000
};

/* An agent that has this much still to read is sent no more questions. */
#define MAX_BACKLOG_BYTES (8 * MIB)

struct node_queries {
    struct map questions; /* The questions that nodes have been sent, by id. */
    uint64_t last_question_id;
};

struct node_query *node_query_new(struct peer *peer, const struct record_type *request_type,
                                  const void *request, const struct job_details *details)
{
    struct arena arena = { 0 };
    struct node_query *query = arena_new(&arena, struct node_query);
    *query = (struct node_query){ .arena = arena, .controller = peer->controller, .peer = peer->id };
    query->request = record_copy(&query->arena, request_type, request);
    query->details = record_copy(&query->arena, &job_details_type, details);
    return query;
}

static void node_query_free(struct node_query *query)
{
    vector_each (question, &query->questions)
        map_put_id(&query->controller->node_queries->questions, (*question)->id, NULL);
    timer_free(query->timer);
    struct arena arena = query->arena;
    arena_free(&arena);
}

static void answer_for_node(struct question *question, enum error_code code, const char *problem)
{
    struct arena *arena = &question->query->arena;
    struct refusal refusal = { code, arena_printf(arena, "node %s %s", question->node, problem) };
    question->answer =
        record_copy(arena, &inquiry_answer_type, &(struct inquiry_answer){ .refusal = &refusal });
}

void node_query_ask(struct node_query *query, const char *node, enum message_kind kind, const void *inquiry,
                    uint64_t *id)
{
    struct controller *controller = query->controller;
    struct peer *agent = peers_find_agent(controller, node);
    struct question *question = arena_new(&query->arena, struct question);
    *id = ++controller->node_queries->last_question_id;
    *question = (struct question){ query, *id, node, kind };
    arena_push(&query->arena, &query->questions, question);
    if (!agent) {
        answer_for_node(question, ERR_NODE_STATE, "is not connected");
    } else if (link_unsent_bytes(agent->link) > MAX_BACKLOG_BYTES) {
        answer_for_node(question, ERR_BUSY, "is too busy to answer");
    } else {
        map_put_id(&controller->node_queries->questions, *id, question);
        query->unanswered++;
        peer_reply(agent, kind, inquiry);
    }
}

static void conclude(struct node_query *query)
{
    vector_each (question, &query->questions) {
        if (!(*question)->answer)
            answer_for_node(*question, ERR_BUSY, "did not answer in time");
    }
    struct peer *peer = peers_find(query->controller, query->peer);
    if (peer)
        query->reply(query, peer);
    node_query_free(query);
}

static void on_deadline(void *query)
{
    conclude(query);
}

void node_query_await(struct node_query *query, void (*reply)(struct node_query *query, struct peer *peer))
{
    query->reply = reply;
    if (!query->unanswered) {
        conclude(query);
        return;
    }
    query->timer = timer_new(query->controller->base, on_deadline, query);
    timer_in_ms(query->timer, TIMEOUT_MS);
}

void node_queries_handle_answer(struct peer *peer, const struct message *message)
{
    const struct inquiry_answer *answer = message->body;
    struct question *question = map_get_id(&peer->controller->node_queries->questions, answer->id);
    if (!question || question->answer || !text_equal(question->node, peer->node))
        return;
    question->answer = record_copy(&question->query->arena, &inquiry_answer_type, answer);
    if (!--question->query->unanswered)
        conclude(question->query);
}

void node_queries_open(struct controller *controller)
{
    controller->node_queries = xcalloc(1, sizeof *controller->node_queries);
}

void node_queries_close(struct controller *controller)
{
    for (const struct map_entry *entry; (entry = map_next(&controller->node_queries->questions, NULL));)
        node_query_free(((struct question *)entry->value)->query);
    map_free(&controller->node_queries->questions, NULL);
    free(controller->node_queries);
}
