/* Commands about one job or array. */
#include "web/api/handlers.h"

static bool give_command(struct exchange *exchange, enum job_verb verb, struct error *err)
{
    struct job_ref ref;
    struct job_command command = { verb, .filter.jobs = { .items = &ref, .count = 1 } };
    const struct job_command_result *result = exchange_job(exchange, &ref, err)
                                                  ? client_call(exchange->client, MSG_JOB_COMMAND, &command,
                                                                MSG_JOB_COMMAND_RESULT, exchange->arena, err)
                                                  : NULL;
    if (!result)
        return false;
    if (result->refusals.count && !result->jobs_affected)
        return error_set(err, result->refusals.items[0].code, "%s",
                         text_or(result->refusals.items[0].text, ""));
    json_t *reply = json_object();
    json_set_count(reply, "affected", result->jobs_affected);
    return exchange_reply(exchange, reply);
}

bool api_cancel(struct exchange *exchange, struct error *err)
{
    return give_command(exchange, VERB_CANCEL, err);
}

bool api_hold(struct exchange *exchange, struct error *err)
{
    return give_command(exchange, VERB_HOLD, err);
}

bool api_release(struct exchange *exchange, struct error *err)
{
    return give_command(exchange, VERB_RELEASE, err);
}

bool api_requeue(struct exchange *exchange, struct error *err)
{
    return give_command(exchange, VERB_REQUEUE, err);
}
