/* Questions to nodes, with one deadline for all those of a request. */
#include "controller/insight/handlers.h"
#include "controller/insight/insight.h"

#include "base/size.h"

#include <event2/event.h>

enum {
    PATIENCE_S = 5
};

/* An agent with this much still to read is asked nothing more. */
#define MOST_BACKLOG_BYTES (8 * MIB)

struct survey *survey_new(struct peer *peer, const struct record_type *request_type, const void *request,
                          const struct dossier *dossier)
{
    struct arena arena = { 0 };
    struct survey *survey = arena_new(&arena, struct survey);
    *survey = (struct survey){ .arena = arena, .controller = peer->controller, .peer = peer->id };
    survey->request = record_copy(&survey->arena, request_type, request);
    survey->dossier = record_copy(&survey->arena, &dossier_type, dossier);
    return survey;
}

static void survey_free(struct survey *survey)
{
    vector_each (question, &survey->questions)
        map_put_id(&survey->controller->questions, (*question)->id, NULL);
    if (survey->timer)
        event_free(survey->timer);
    struct arena arena = survey->arena;
    arena_free(&arena);
}

static void give_up(struct question *question, enum error_code code, const char *trouble)
{
    struct arena *arena = &question->survey->arena;
    struct refusal refusal = { code, arena_printf(arena, "node %s %s", question->node, trouble) };
    question->answer =
        record_copy(arena, &inquiry_answer_type, &(struct inquiry_answer){ .refusal = &refusal });
}

void survey_ask(struct survey *survey, const char *node, enum message_kind kind, const void *inquiry,
                uint64_t *id)
{
    struct controller *controller = survey->controller;
    struct peer *agent = map_get_text(&controller->agents, node);
    struct question *question = arena_new(&survey->arena, struct question);
    *id = ++controller->last_question_id;
    *question = (struct question){ survey, *id, node, kind };
    arena_push(&survey->arena, &survey->questions, question);
    if (!agent) {
        give_up(question, ERR_NODE_STATE, "is not connected");
    } else if (link_unsent_bytes(agent->link) > MOST_BACKLOG_BYTES) {
        give_up(question, ERR_BUSY, "is too busy to answer");
    } else {
        map_put_id(&controller->questions, *id, question);
        survey->unanswered++;
        peer_reply(agent, kind, inquiry);
    }
}

static void conclude(struct survey *survey)
{
    vector_each (question, &survey->questions) {
        if (!(*question)->answer)
            give_up(*question, ERR_BUSY, "did not answer in time");
    }
    struct peer *peer = peers_find(survey->controller, survey->peer);
    if (peer)
        survey->reply(survey, peer);
    survey_free(survey);
}

static void on_deadline(evutil_socket_t fd, short what, void *survey)
{
    (void)fd, (void)what;
    conclude(survey);
}

void survey_await(struct survey *survey, void (*reply)(struct survey *survey, struct peer *peer))
{
    survey->reply = reply;
    if (!survey->unanswered) {
        conclude(survey);
        return;
    }
    survey->timer = evtimer_new(survey->controller->base, on_deadline, survey);
    evtimer_add(survey->timer, &(struct timeval){ .tv_sec = PATIENCE_S });
}

void surveys_handle_answer(struct peer *peer, const struct message *message)
{
    const struct inquiry_answer *answer = message->body;
    struct question *question = map_get_id(&peer->controller->questions, answer->id);
    if (!question || question->answer || !text_equal(question->node, peer->node))
        return;
    question->answer = record_copy(&question->survey->arena, &inquiry_answer_type, answer);
    if (!--question->survey->unanswered)
        conclude(question->survey);
}

void surveys_close(struct controller *controller)
{
    for (const struct map_entry *entry; (entry = map_next(&controller->questions, NULL));)
        survey_free(((struct question *)entry->value)->survey);
    map_free(&controller->questions, NULL);
}
