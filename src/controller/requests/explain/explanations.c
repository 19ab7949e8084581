#include "controller/requests/explain/explanations.h"

#include "controller/loop/reply.h"
#include "controller/requests/explain/dependency_lookup.h"
#include "controller/requests/explain/job_details.h"
#include "controller/requests/explain/logs.h"
#include "controller/requests/explain/node_query.h"
#include "controller/requests/explain/usage.h"
#include "controller/requests/privacy.h"
#include "core/explain/error_source.h"
#include "core/lifecycle/gpu_models.h"
#include "core/lifecycle/job_trust.h"
#include "core/lifecycle/reasons.h"
#include "model/censor.h"

enum {
    ERROR_TAIL_BYTES = 8192,
    CLOCK_MARGIN_MS = 5000, /* A file server's clock may be ahead of the controller's. */
};

/* Returns the job with only the tasks that were asked about. An array's pending tasks share one record, but
 * advice about one task must not act on the others. */
static const struct job *narrowed(const struct job *job, const char *tasks, struct arena *arena)
{
    AUTO_RANGES struct ranges named = { 0 };
    if (!job->tasks || !tasks || !ranges_parse(&named, tasks, &(struct error){ 0 }))
        return job;
    struct job *part = arena_copy(arena, job, sizeof *job);
    uint32_t only;
    part->tasks = tasks;
    if (number_parse_u32(tasks, &only)) {
        part->task = maybe_of(only);
        part->tasks = NULL;
    }
    return part;
}

static struct job_facts facts_on_record(struct node_query *query, const struct peer *peer)
{
    const struct job_details *details = query->details;
    const struct explain_request *request = query->request;
    return (struct job_facts){
        .job = narrowed(&details->job, request->tasks, &query->arena),
        .for_owner = caller_may_act_for(&peer->caller, details->job.spec->uid),
        .earlier = details->earlier,
        .steps = details->steps,
        .siblings = request->siblings,
    };
}

/* Returns why the file may hold other jobs' lines, or NULL. */
static const char *doubt_about(const struct error_source *source, const struct log_piece *piece)
{
    const struct job *job = source->attempt;
    const char *pattern = output_path_pattern(job, STREAM_ERR);
    if (source->own_file)
        return NULL;
    if (output_path_is_shared(pattern, job))
        return "the array's other tasks write to as well";
    bool has_changed = job->end_ms.set && piece->modified_ms > job->end_ms.value + CLOCK_MARGIN_MS;
    return has_changed && !output_path_names_job(pattern, job) ? "has changed since the job ended" : NULL;
}

static struct job_errors errors_in(const struct error_source *source, const struct log_piece *piece)
{
    size_t earlier = MIN(source->start - MIN(piece->offset, source->start), piece->data.size);
    struct job_errors errors = { piece->path, .doubt = doubt_about(source, piece) };
    if (earlier < piece->data.size)
        errors.tail = (struct bytes){ piece->data.data + earlier, piece->data.size - earlier };
    if (piece->errors.count && !errors.doubt)
        errors.found = piece->errors.items[0];
    return errors;
}

static void add_errors(struct node_query *query, struct job_facts *facts, string_vector *gaps)
{
    struct error_source source = error_source_of(facts);
    vector_each (question, &query->questions) {
        const struct inquiry_answer *answer = (*question)->answer;
        if ((*question)->kind != MSG_LOG_INQUIRY)
            continue;
        if (answer->refusal && answer->refusal->code != ERR_UNSUPPORTED)
            arena_push(
                &query->arena, gaps,
                arena_printf(&query->arena, "Its errors could not be read: %s.", answer->refusal->text));
        else if (answer->log && answer->log->exists)
            facts->errors = errors_in(&source, answer->log);
    }
}

static void ask_for_errors(struct node_query *query, struct peer *peer)
{
    struct job_facts facts = facts_on_record(query, peer);
    struct error_source source = error_source_of(&facts);
    const struct job *job = source.attempt;
    if (!job || ((const struct explain_request *)query->request)->omits_errors ||
        !job_trust_check_run(peer->controller->core, &peer->caller, job, &(struct error){ 0 }))
        return;
    if (source.own_file && !job_trust_check_node(peer->controller->core, &peer->caller, source.own_file->node,
                                                 &(struct error){ 0 }))
        return;
    struct log_search search = { job->id,
                                 job->task,
                                 source.start,
                                 source.rank,
                                 source.has_succeeded,
                                 !source.own_file && output_path_has_own_output(job) };
    logs_ask(query, job, source.own_file,
             &(struct log_request){
                 .stream = STREAM_ERR, .offset = -ERROR_TAIL_BYTES, .searches = { &search, 1 } });
}

static void reply(struct node_query *query, struct peer *peer)
{
    struct arena *arena = &query->arena;
    struct core *core = peer->controller->core;
    struct usage_report report = job_usage_collect(query);
    struct dependency_lookup lookup = { core, arena, &query->details->related, .viewer = peer };
    struct waiting_facts waiting;
    struct job_facts facts = facts_on_record(query, peer);
    facts.now_ms = report.now_ms;
    facts.finder = (struct job_finder){ dependency_lookup_find, &lookup };
    facts.usage = report.usage;
    facts.usage_is_partial = report.gaps.count || (facts.job->state == JOB_RUNNING && !report.live.count);
    facts.series = report.series;
    facts.stall_time_s = core_config(core)->stall_time_s;
    vector_each (live, &report.live) {
        if (live->snapshot.step.set)
            arena_push(arena, &facts.running_steps, live->snapshot.usage);
    }
    if (facts.job->allocation)
        facts.ceiling = core_partition_limits(core, job_partition(facts.job));
    if (facts.job->state == JOB_PENDING &&
        core_gather_waiting_facts(core, facts.job->id, facts.now_ms, arena, &waiting)) {
        waiting.job = facts.job;
        privacy_filter_waiting_facts(peer, &waiting);
        facts.waiting = &waiting;
    }
    add_errors(query, &facts, &report.gaps);
    if (facts.job->allocation &&
        (facts.usage.gpu_shortage.kind || output_errors_are(&facts.errors.found, KNOWN_GPU_MEMORY)))
        core_gather_gpu_models(core, arena, &facts);

    struct explanation explanation = { *facts.job, facts.now_ms, explain_job(arena, &facts), report.gaps };
    if (!facts.for_owner)
        censor_job(&explanation.job, arena);
    peer_reply(peer, MSG_EXPLANATION, &explanation);
}

static void proceed(struct peer *peer, const void *request, const struct job_details *details)
{
    struct node_query *query = node_query_new(peer, &explain_request_type, request, details);
    ask_for_errors(query, peer);
    job_usage_ask(query, false);
    node_query_await(query, reply);
}

void explanations_handle(struct peer *peer, const struct message *message)
{
    static const struct job_details_plan plan = { &explain_request_type,
                                                  JOB_DETAILS_EARLIER | JOB_DETAILS_STEPS |
                                                      JOB_DETAILS_RELATED | JOB_DETAILS_GROUPS |
                                                      JOB_DETAILS_SERIES,
                                                  proceed };
    const struct explain_request *request = message->body;
    job_details_gather(peer, &plan, request, request->run);
}
