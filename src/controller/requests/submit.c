#include "controller/requests/submit.h"

#include "controller/loop/attachment.h"
#include "controller/loop/history_fetch.h"
#include "controller/loop/keys.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/loop/stats.h"
#include "controller/loop/store_health.h"
#include "controller/requests/steps.h"
#include "controller/requests/store_quota.h"
#include "controller/requests/submit_hook.h"
#include "core/footprint.h"
#include "core/het_jobs.h"
#include "model/limits.h"
#include "model/text_limits.h"
#include "os/clock.h"

#include <string.h>

enum {
    MAX_RETRY_KEY_BYTES = 64
};

static bool check_payload(const struct config *config, const struct submit_request *request,
                          size_t context_bytes, struct error *err)
{
    enum job_kind kind = request->submission.spec.kind;
    if (kind > JOB_UNATTENDED || (kind != JOB_BATCH && request->submission.array))
        return error_set(err, ERR_INVALID, "only a batch job can be an array; use sbatch");
    if (!request->script.size && kind == JOB_BATCH)
        return error_set(err, ERR_INVALID, "the job has no script; give it one");
    if (request->script.size > config->max_script_bytes)
        return error_set(err, ERR_TOO_LARGE,
                         "the script has %zu bytes, and the limit is %" PRIu64
                         "; keep its data in a file of its own, or "
                         "raise max_script_size in SchedulerParameters",
                         request->script.size, config->max_script_bytes);
    size_t items_bytes = strlen(text_or(request->context.items, ""));
    if (items_bytes > LIMIT_ITEMS_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the lines of --each are over the limit of %s; split the file",
                         size_text(LIMIT_ITEMS_BYTES).text);
    if (context_bytes - items_bytes > LIMIT_ENVIRONMENT_BYTES + MIB)
        return error_set(err, ERR_TOO_LARGE,
                         "the environment is over the limit of %s; pass less of it with --export",
                         size_text(LIMIT_ENVIRONMENT_BYTES).text);
    return request->retry_key.size <= MAX_RETRY_KEY_BYTES ||
           error_set(err, ERR_TOO_LARGE, "the retry key is longer than %d bytes", MAX_RETRY_KEY_BYTES);
}

/* The job's owner is the caller, unless root submits for another user. */
static bool settle_owner(const struct caller *caller, struct submit_request *request, struct error *err)
{
    if (request->for_other_user)
        return caller->uid == 0 ||
               error_set(err, ERR_PERMISSION, "only root may submit for another user or group");
    request->submission.spec.uid = caller->uid;
    request->submission.spec.gid = caller->gid;
    request->context.groups = caller->groups;
    return true;
}

/* Checks the later parts of a heterogeneous job as the first was checked, and adds their cost. `parts` gets
 * all the parts. */
static bool gather_parts(const struct core *core, const struct submit_request *request, struct arena *arena,
                         submission_vector *parts, struct store_cost *cost, struct error *err)
{
    arena_push(arena, parts, request->submission);
    vector_each (later, &request->later_parts) {
        struct submission part = *later;
        part.spec.uid = request->submission.spec.uid;
        part.spec.submit_line = text_limits_cut(arena, part.spec.submit_line, LIMIT_ARRAY_LINE_BYTES);
        if (!text_limits_check_job(&part.spec, NULL, err) || !core_check_footprint(core, &part, err))
            return false;
        cost->record_bytes += record_size(&submission_type, &part);
        arena_push(arena, parts, part);
    }
    return true;
}

static bool admit(struct peer *peer, struct submit_request request, const struct ended_jobs *ended_jobs,
                  struct arena *arena, struct admission *admission, struct error *err)
{
    struct controller *controller = peer->controller;
    struct job_spec *spec = &request.submission.spec;
    if (store_health_error(controller))
        return error_set(err, ERR_STORE, "no new job can be taken, but no earlier one is lost: %s",
                         store_health_error(controller)->text);
    if (!settle_owner(&peer->caller, &request, err))
        return false;
    AUTO_BUFFER struct buffer context = { 0 };
    codec_encode(&job_context_codec, &request.context, &context);
    spec->submit_line = request.submission.array
                            ? text_limits_cut_array_line(arena, spec->submit_line, request.submission.array)
                            : text_limits_cut(arena, spec->submit_line, LIMIT_JOB_LINE_BYTES);
    if (!check_payload(core_config(controller->core), &request, context.size, err) ||
        !text_limits_check_job(spec, NULL, err) ||
        !core_check_footprint(controller->core, &request.submission, err))
        return false;
    spec->has_items = request.context.items != NULL;
    spec->script_hash = keys_hash(request.script, arena);
    spec->context_hash = keys_hash(buffer_bytes(&context), arena);
    struct store_cost cost = store_quota_price(controller, &request, context.size);
    submission_vector parts = { 0 };
    if ((request.later_parts.count && !gather_parts(controller->core, &request, arena, &parts, &cost, err)) ||
        !store_quota_check(controller, &cost, err))
        return false;

    int64_t now_ms = clock_wall_ms();
    bool accepted = parts.count ? core_submit_parts(controller->core, now_ms, &peer->caller, &parts,
                                                    ended_jobs, request.test_only, arena, admission, err)
                                : core_submit(controller->core, now_ms, &peer->caller, &request.submission,
                                              ended_jobs, request.test_only, arena, admission, err);
    if (!accepted || request.test_only)
        return accepted;
    struct batch *batch = open_commit_batch(controller);
    controller->stats->submitted += MAX(parts.count, 1);
    store_quota_charge(controller, &cost);
    if (spec->kind == JOB_ATTENDED)
        attachment_tie(peer, &(struct run_id){ admission->id });
    batch_put_payload(batch, spec->script_hash, request.script);
    batch_put_payload(batch, spec->context_hash, buffer_bytes(&context));
    if (request.retry_key.size)
        batch_put_retry_key(batch, request.retry_key, peer->caller.uid, admission->id, now_ms);
    return true;
}

static void reply(struct peer *peer, const struct admission *admission, const struct step_grant *grant)
{
    const char *cluster_name = core_config(peer->controller->core)->cluster_name;
    peer_reply(
        peer, MSG_SUBMITTED,
        &(struct submit_reply){ admission->id, cluster_name, admission->warnings, admission->trial, grant });
}

static void submit(struct peer *peer, const void *body, const struct ended_jobs *ended_jobs)
{
    const struct submit_request *request = body;
    AUTO_ARENA struct arena arena = { 0 };
    struct admission admission;
    struct error err;
    /* A sender that has hung up would never learn of the job, and may be about to submit it again. */
    if (link_has_hung_up(peer->link))
        peer_refuse(peer, &(struct error){ ERR_DISCONNECTED, "the sender hung up, so no job was made" });
    else if (!admit(peer, *request, ended_jobs, &arena, &admission, &err))
        peer_refuse(peer, &err);
    else if (request->first_step && !request->test_only)
        reply(peer, &admission, steps_make_first(peer, admission.id, *request->first_step, &arena));
    else
        reply(peer, &admission, NULL);
}

static void name_targets(const void *body, u64_vector *ids)
{
    const struct submit_request *request = body;
    history_fetch_name_targets(&request->submission.dependency, ids);
    vector_each (part, &request->later_parts)
        history_fetch_name_targets(&part->dependency, ids);
}

static const struct history_fetch_plan plan = { .type = &submit_request_type,
                                                .name_ids = name_targets,
                                                .handle = submit };

/* The look-up for a repeated submission, whose first sending may already have made a job. */
struct repeat {
    struct store_read store_read;
    const struct submit_request *request;
    uint32_t uid;
    struct maybe earlier_id;
};

static bool read_repeat(struct store_read *store_read, struct store *store, struct error *err)
{
    struct repeat *repeat = (struct repeat *)store_read;
    return store_find_retry(store, repeat->request->retry_key, repeat->uid, &repeat->earlier_id, err);
}

static bool use_repeat(struct store_read *store_read, struct peer *peer)
{
    const struct repeat *repeat = (struct repeat *)store_read;
    if (repeat->earlier_id.set)
        reply(peer, &(struct admission){ .id = (uint64_t)repeat->earlier_id.value }, NULL);
    else
        submit_hook_then(peer, &plan, repeat->request);
    return false;
}

void submit_handle(struct peer *peer, const struct message *message)
{
    const struct submit_request *request = message->body;
    if (!request->repeated) {
        submit_hook_then(peer, &plan, request);
        return;
    }
    struct repeat *repeat = store_read_new(struct repeat, peer);
    repeat->store_read.read = read_repeat;
    repeat->store_read.use = use_repeat;
    repeat->request = record_copy(&repeat->store_read.arena, &submit_request_type, request);
    repeat->uid = peer->caller.uid;
}
