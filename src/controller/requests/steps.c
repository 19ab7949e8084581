#include "controller/requests/steps.h"

#include "controller/loop/attachment.h"
#include "controller/loop/commits.h"
#include "controller/loop/keys.h"
#include "controller/loop/planning.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/requests/job_waiters.h"
#include "core/het_jobs.h"
#include "core/restore.h"
#include "os/clock.h"

/* Each try_ function either answers the peer and returns true, or returns false to leave the peer waiting. */

static bool refuse(struct peer *peer, const struct error *err)
{
    peer_refuse(peer, err);
    return true;
}

static bool check_own(const struct peer *peer, const struct job *job, struct error *err)
{
    return caller_may_act_for(&peer->caller, job->spec->uid) ||
           error_set(err, ERR_PERMISSION, "job %" PRIu64 " is another user's; use one of your own", job->id);
}

static job_vector later_parts(struct core *core, const struct job *job, struct arena *arena)
{
    job_vector parts = core_list_parts(core, job, arena);
    return parts.count ? (job_vector){ parts.items + 1, parts.count - 1 } : parts;
}

static bool try_start(struct peer *peer, const struct await_start_request *wait)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct core *core = peer->controller->core;
    const struct job *job = core_find_job(core, wait->job, &arena);
    struct error err;
    if (!core_check_job_known(core, wait->job, &err))
        return refuse(peer, &err);
    if (!job || job->state == JOB_COMPLETING) {
        error_fill(&err, ERR_JOB_ENDED, "job %" PRIu64 " has ended; `rota why %" PRIu64 "` says how",
                   wait->job, wait->job);
        return refuse(peer, &err);
    }
    if (!check_own(peer, job, &err))
        return refuse(peer, &err);
    if (job->spec->kind == JOB_ATTENDED)
        attachment_tie(peer, &(struct run_id){ job->id });
    if (job->allocation)
        peer_reply(peer, MSG_STARTED,
                   &(struct start_reply){ *job, core_config(core)->cluster_name,
                                          core_config(core)->kill_wait_s, later_parts(core, job, &arena) });
    else if (wait->immediate)
        peer_refuse(peer, &(struct error){ ERR_BUSY, "the job cannot start at once" });
    return job->allocation || wait->immediate;
}

static const struct step_grant *make_grant(const struct peer *peer, const struct step_offer *offer,
                                           bool attach_only, struct arena *arena)
{
    struct controller *controller = peer->controller;
    struct step_ticket ticket = { controller->epoch,
                                  offer->job,
                                  offer->step,
                                  offer->array,
                                  .attach_only = attach_only,
                                  .kill_wait_s = core_config(controller->core)->kill_wait_s };
    if (peer->caller.uid == offer->job.spec->uid)
        ticket.groups = peer->caller.groups;
    vector_each (alloc, &offer->step.node_allocs) {
        const struct machine *machine = core_node_machine(controller->core, alloc->node);
        arena_push(arena, &ticket.addresses, machine && machine->step_address ? machine->step_address : "");
    }
    AUTO_BUFFER struct buffer encoded = { 0 };
    codec_encode(&step_ticket_codec, &ticket, &encoded);
    struct step_grant *grant = arena_new(arena, struct step_grant);
    grant->ticket = (struct bytes){ arena_copy(arena, encoded.data, encoded.size), encoded.size };
    struct bytes run_key =
        keys_for_run(controller, &(struct run_id){ offer->job.id, offer->job.attempt }, arena);
    grant->key = keys_for_ticket(run_key, grant->ticket, arena);
    return grant;
}

static const struct step_grant *make_step(struct peer *peer, const struct step_request *request,
                                          struct arena *arena, struct error *err)
{
    struct step_offer offer;
    if (!core_make_step(peer->controller->core, clock_wall_ms(), &peer->caller, request, arena, &offer, err))
        return NULL;
    attachment_tie(peer, &(struct run_id){ offer.step.job, offer.step.attempt, maybe_of(offer.step.id) });
    return make_grant(peer, &offer, false, arena);
}

const struct step_grant *steps_make_first(struct peer *peer, uint64_t id, struct step_request request,
                                          struct arena *arena)
{
    planning_advance(peer->controller);
    const struct job *job = core_find_job(peer->controller->core, id, arena);
    if (!job || !job->allocation || job->spec->kind != JOB_ATTENDED)
        return NULL;
    step_request_fill_job(&request, job);
    return make_step(peer, &request, arena, &(struct error){ 0 });
}

static bool try_step(struct peer *peer, const struct make_step_request *ask)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    if (!store_health_check(peer->controller, &err) ||
        !core_check_job_known(peer->controller->core, ask->request.job, &err))
        return refuse(peer, &err);
    const struct step_grant *grant = make_step(peer, &ask->request, &arena, &err);
    if (!grant)
        return (err.code != ERR_BUSY || ask->immediate) && refuse(peer, &err);
    peer_reply(peer, MSG_STEP_GRANT, grant);
    return true;
}

/* An srun that has launched several steps together attends one of them, and so keeps them all. */
static void tie_joined_steps(struct peer *peer, const struct job *job, int64_t first_step,
                             struct arena *arena)
{
    job_vector parts = job->het_size ? core_list_parts(peer->controller->core, job, arena)
                                     : (job_vector){ (struct job *)job, 1 };
    vector_each (part, &parts) {
        for (size_t i = 0; part->allocation && i < part->allocation->steps.count; i++) {
            const struct job_step *step = &part->allocation->steps.items[i];
            if (maybe_or(step->joins, step->id) == first_step)
                attachment_tie(peer, &(struct run_id){ step->job, step->attempt, maybe_of(step->id) });
        }
    }
}

static bool try_attend(struct peer *peer, const struct run_id *run)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job *job = core_find_job(peer->controller->core, run->job, &arena);
    struct error err;
    if (job ? !check_own(peer, job, &err) : !core_check_job_known(peer->controller->core, run->job, &err))
        return refuse(peer, &err);
    struct attend_reply reply = { job && job->allocation ? job->allocation->stop_cause : STOP_NONE };
    bool lasts = job && job->state != JOB_COMPLETING;
    if (lasts && run->step.set) {
        const struct job_step *step =
            job->attempt == run->attempt ? job_find_step(job, run->step.value) : NULL;
        reply.stop = step ? step->desired_stop : STOP_NONE;
        lasts = step && reply.stop == STOP_NONE;
        if (lasts && step->joins.set)
            tie_joined_steps(peer, job, step->joins.value, &arena);
    }
    if (lasts)
        attachment_tie(peer, run);
    else
        peer_reply(peer, MSG_STOPPED, &reply);
    return !lasts;
}

static bool retry_start(struct peer *peer, const void *request, const struct effect *news)
{
    (void)news;
    return try_start(peer, request);
}

static bool retry_step(struct peer *peer, const void *request, const struct effect *news)
{
    (void)news;
    return try_step(peer, request);
}

static bool tell_if_stopping(struct peer *peer, const void *request, const struct effect *news)
{
    const struct run_id *run = request;
    const struct notification *notification = &news->notification;
    bool is_meant =
        !notification->run.step.set || (run->step.set && run->step.value == notification->run.step.value);
    if (notification->stopping && is_meant)
        peer_reply(peer, MSG_STOPPED, &(struct attend_reply){ notification->stop });
    return notification->stopping && is_meant;
}

void steps_handle_await_start(struct peer *peer, const struct message *message)
{
    const struct await_start_request *wait = message->body;
    if (!try_start(peer, wait))
        job_waiters_add(peer, wait->job, EFFECT_NOTIFY, retry_start, message);
}

void steps_handle_make(struct peer *peer, const struct message *message)
{
    const struct make_step_request *ask = message->body;
    if (try_step(peer, ask))
        return;
    /* Steps that ask for the same wait in one line, so that the end of a step makes only the first try again.
     */
    struct step_request asked = ask->request;
    asked.name = asked.submit_line = NULL;
    asked.retry_key = 0;
    asked.has_waited = false;
    asked.time_limit_s = (struct maybe){ 0 };
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&step_request_type, &asked, &key);
    job_waiters_add_in_line(peer, asked.job, buffer_bytes(&key), EFFECT_NOTIFY, retry_step, message);
}

void steps_handle_attend(struct peer *peer, const struct message *message)
{
    const struct run_id *run = message->body;
    if (!try_attend(peer, run))
        job_waiters_add(peer, run->job, EFFECT_NOTIFY, tell_if_stopping, message);
}

void steps_handle_join(struct peer *peer, const struct message *message)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct step_offer offer;
    struct error err;
    if (core_find_step_offer(peer->controller->core, &peer->caller, message->body, &arena, &offer, &err))
        peer_reply(peer, MSG_STEP_GRANT, make_grant(peer, &offer, true, &arena));
    else
        peer_refuse(peer, &err);
}

void steps_handle_release(struct peer *peer, const struct message *message)
{
    const struct release_request *request = message->body;
    struct outcome outcome = { request->exit_code, request->signal };
    struct error err;
    commits_write_despite_error(peer->controller);
    bool done = core_check_job_known(peer->controller->core, request->job, &err) &&
                core_end_attended_job(peer->controller->core, clock_wall_ms(), &peer->caller, request->job,
                                      &outcome, &err);
    peer_answer(peer, done, &err);
}
