/* The API's handlers that cancel, hold, release or requeue one job or array. */
#include "web/api/handlers.h"

static bool send_command(struct api_call *api, enum job_verb verb, struct error *err)
{
    struct job_ref ref;
    struct job_command command = { verb, .filter.jobs = { .items = &ref, .count = 1 } };
    const struct job_command_result *result =
        api_call_job(api, &ref, err)
            ? client_call(api->client, MSG_JOB_COMMAND, &command, MSG_JOB_COMMAND_RESULT, api->arena, err)
            : NULL;
    if (!result)
        return false;
    if (result->refusals.count && !result->jobs_affected)
        return error_set(err, result->refusals.items[0].code, "%s",
                         text_or(result->refusals.items[0].text, ""));
    json_t *reply = json_object();
    json_set_count(reply, "affected", result->jobs_affected);
    return api_call_reply(api, reply);
}

bool api_cancel(struct api_call *api, struct error *err)
{
    return send_command(api, VERB_CANCEL, err);
}

bool api_hold(struct api_call *api, struct error *err)
{
    return send_command(api, VERB_HOLD, err);
}

bool api_release(struct api_call *api, struct error *err)
{
    return send_command(api, VERB_RELEASE, err);
}

bool api_requeue(struct api_call *api, struct error *err)
{
    return send_command(api, VERB_REQUEUE, err);
}
