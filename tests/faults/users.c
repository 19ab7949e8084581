/* Users and the operator, who talk to the controller over its socket, as the real commands do. */
#include "world.h"

#include "base/text.h"
#include "wire/restore_messages.h"

#include <string.h>

/* One request and its answer, which is NULL if the connection ends first. */
struct call {
    struct link *link;
    void (*on_answer)(void *context, const struct message *answer);
    void *context;
};

static void on_message(void *context, const struct message *message)
{
    const struct call *call = context;
    link_free(call->link);
    if (call->on_answer)
        call->on_answer(call->context, message);
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    on_message(context, NULL);
}

static void make_call(enum message_kind kind, const void *body, struct call how)
{
    static const struct link_handlers handlers = { on_message, on_close };
    struct call *call = arena_copy(&world.arena, &how, sizeof how);
    call->link = network_connect_command(&handlers, call);
    link_send(call->link, kind, body);
}

static void submit(void *context);

/* A plain refusal promises that no job was made, so the user runs sbatch again, with a new retry key. If that
 * promise was false, rules.c finds the job twice. */
static void take_refusal(struct user_request *request, const struct refusal *refusal)
{
    if (refusal->code == ERR_UNCONFIRMED)
        request->is_in_doubt = true;
    else if (refusal->code != ERR_STORE && !request->has_dependency)
        rules_fail("a submission failed: %s", refusal->text);
    if (!request->is_in_doubt)
        request->key_number++;
}

static void on_submission_answered(void *context, const struct message *answer)
{
    struct user_request *request = context;
    if (answer && answer->kind == MSG_SUBMITTED) {
        request->id = ((const struct submit_reply *)answer->body)->id;
        request->acknowledged = true;
        trace("%s is acknowledged as job %" PRIu64, request->submission.spec.name, request->id);
        return;
    }
    if (answer)
        take_refusal(request, answer->body);
    else
        request->is_in_doubt = true;
    after_ms(50 + draw(500), submit, request);
}

static struct bytes bytes_of(const char *text)
{
    return (struct bytes){ text, strlen(text) };
}

static void submit(void *context)
{
    struct user_request *request = context;
    if (request->is_lost)
        return;
    if (!world.controller) {
        after_ms(50 + draw(500), submit, request);
        return;
    }
    struct short_text key = short_text_printf("%s %u", request->submission.spec.name, request->key_number);
    struct submit_request body = { request->submission, bytes_of("#!/bin/sh\n"),
                                   .retry_key = bytes_of(key.text), .repeated = request->is_in_doubt,
                                   .later_parts = request->later_parts };
    struct dependency *dependency = &body.submission.dependency;
    request->has_dependency = dependency->conditions.count &&
                              core_is_live(world.controller->core, dependency->conditions.items[0].job);
    dependency->conditions.count = request->has_dependency;
    request->was_sent = true;
    make_call(MSG_SUBMIT, &body, (struct call){ .on_answer = on_submission_answered, .context = request });
}

static void add_parts(struct user_request *request)
{
    const struct job_spec *first = &request->submission.spec;
    for (uint32_t nodes = first->resources.min_nodes;
         nodes < NODE_COUNT && (!request->later_parts.count || draw(2)); nodes++) {
        struct submission part = { *first };
        part.spec.resources.min_nodes = 1;
        part.spec.resources.cpus_per_task = 1 + (uint32_t)draw(3);
        arena_push(&world.arena, &request->later_parts, part);
    }
}

void users_plan_request(struct user_request *request, int64_t latest_ms)
{
    struct submission *submission = &request->submission;
    struct job_spec *spec = &submission->spec;
    spec->name = arena_printf(&world.arena, "request%td", request - world.requests);
    spec->work_dir = "/";
    spec->resources.min_nodes = draw(4) ? 1 : 2;
    spec->resources.cpus_per_task = 1 + (uint32_t)draw(3);
    spec->requeue = maybe_of(draw(5) != 0);
    spec->time_limit_s = (struct maybe){ !draw(3), 20 };
    submission->array = draw(4) ? NULL : arena_printf(&world.arena, "1-%d", ARRAY_TASKS);
    if (!submission->array && !draw(4))
        add_parts(request);
    if (!draw(4))
        arena_push(&world.arena, &submission->dependency.conditions,
                   (struct condition){ CONDITION_AFTER_ANY, 1 + (uint64_t)draw(SUBMISSION_COUNT) });
    after_ms(draw(latest_ms), submit, request);
}

void users_command(enum job_verb verb, uint64_t id)
{
    struct job_command command = { verb, .filter.jobs = { &(struct job_ref){ .id = id }, id != 0 } };
    make_call(MSG_JOB_COMMAND, &command, (struct call){ 0 });
}

static void on_confirmation_answered(void *unused, const struct message *answer)
{
    (void)unused;
    if (!answer || answer->kind != MSG_CONFIRMED)
        users_confirm_restore();
}

static void confirm(void *unused)
{
    (void)unused;
    if (world.controller)
        make_call(MSG_CONFIRM_RESTORE, &(struct confirm_request){ .all = true },
                  (struct call){ .on_answer = on_confirmation_answered });
    else
        users_confirm_restore();
}

void users_confirm_restore(void)
{
    after_ms(draw(4) ? draw(1000) : draw(INT64_C(2000) * LEASE_S), confirm, NULL);
}
