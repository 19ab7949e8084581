#include "web/api/job.h"

#include "cli/slurm/job_states.h"
#include "cli/slurm/listing/steps.h"
#include "client/diagnosis_json.h"
#include "os/clock.h"
#include "web/api/handlers.h"
#include "web/api/job_json.h"
#include "web/api/selection.h"

enum {
    MAX_STEPS = 500,
    FILE_DUE_MS = 5000,
};

static bool find(struct api_call *api, struct job_ref *ref, struct job_listing *listing, struct error *err)
{
    return api_call_job(api, ref, err) && client_find_jobs(api->client, ref, api->arena, listing, err);
}

static bool names_many(const struct job_ref *ref, const struct job_listing *listing)
{
    const struct job *first = &listing->jobs.items[0];
    struct state_counts counts = { 0 };
    state_counts_add(&counts, first);
    return listing->jobs.count > 1 || counts.total > 1 || (first->array_id == ref->id && !ref->tasks);
}

/* An array task that has not started is listed as a block of tasks. This turns a block of one task into
 * that task. */
static void make_single_task(struct job *job)
{
    uint32_t task;
    if (job->tasks && number_parse_u32(job->tasks, &task)) {
        job->task = maybe_of(task);
        job->tasks = NULL;
    }
}

json_t *job_summarise(struct api_call *api, const struct job_ref *ref, const struct job_listing *listing,
                      const struct job **sample)
{
    struct job *chosen = &listing->jobs.items[0];
    struct state_counts counts = { 0 };
    struct span span = { chosen->submit_ms };
    struct array_activity activity = { 0 };
    vector_each (job, &listing->jobs) {
        state_counts_add(&counts, job);
        array_activity_add(&activity, job, api->arena);
        chosen = job->state == JOB_PENDING && !job->het_size ? job : chosen;
        span.submit_ms = MIN(span.submit_ms, job->submit_ms);
        span.end_ms = MAX(span.end_ms, maybe_or(job->end_ms, 0));
        if (job->allocation && (!span.start_ms || job->allocation->start_ms < span.start_ms))
            span.start_ms = job->allocation->start_ms;
    }
    bool many = names_many(ref, listing);
    make_single_task(chosen);
    json_t *summary = job_summary_json(api, *sample = chosen, listing->now_ms);
    AUTO_BUFFER struct buffer label = { 0 };
    job_ref_format(ref, &label);
    if (many)
        job_summary_widen(summary, label.data, &counts, span, &activity, listing->now_ms);
    return summary;
}

static bool add_attempts_and_steps(struct api_call *api, struct job_ref ref, json_t *reply, struct error *err)
{
    struct job_query query = { .filter.jobs = { .items = &ref, .count = 1 }, .reach = REACH_HISTORY };
    struct job_listing listing;
    if (!client_list_jobs(api->client, &query, api->arena, &listing, err) ||
        !steps_fetch_ended(api->client, api->arena, &listing.jobs, err))
        return false;
    json_t *attempts = json_object_get(reply, "attempts"), *steps = json_object_get(reply, "steps");
    vector_each (job, &listing.jobs)
        json_array_append_new(attempts, job_summary_json(api, job, listing.now_ms));
    const struct allocation *allocation =
        listing.jobs.count ? listing.jobs.items[listing.jobs.count - 1].allocation : NULL;
    size_t count = allocation ? allocation->steps.count : 0;
    json_set_count(reply, "step_count", count);
    for (size_t i = count - MIN(count, MAX_STEPS); i < count; i++)
        json_array_append_new(steps, job_step_json(&allocation->steps.items[i], listing.now_ms));
    return true;
}

bool api_show_job(struct api_call *api, struct error *err)
{
    struct job_ref ref;
    struct job_listing listing;
    const struct job *sample;
    if (!find(api, &ref, &listing, err))
        return false;
    bool many = names_many(&ref, &listing);
    json_auto_t *reply = job_summarise(api, &ref, &listing, &sample);
    job_summary_add_details(reply, sample);
    json_add_list(reply, "attempts");
    json_add_list(reply, "steps");
    json_set_count(reply, "step_count", 0);
    return selection_add_counts(api, &listing.jobs, reply, err) &&
           (many || add_attempts_and_steps(api, ref, reply, err)) && api_call_reply(api, json_incref(reply));
}

static int compare_tasks(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    int order = COMPARE(maybe_or(a->task, INT64_MAX), maybe_or(b->task, INT64_MAX));
    return order ? order : COMPARE(a->id, b->id);
}

bool api_list_tasks(struct api_call *api, struct error *err)
{
    struct job_ref ref;
    struct job_listing listing;
    struct page_range range;
    uint32_t states = JOB_STATES_ALL;
    if (!api_call_states(api, &states, err) || !find(api, &ref, &listing, err))
        return false;
    job_vector tasks = { listing.jobs.items };
    vector_each (job, &listing.jobs) {
        if (job->state < JOB_STATE_COUNT && states & JOB_STATE_BIT(job->state))
            tasks.items[tasks.count++] = *job;
    }
    vector_sort(&tasks, compare_tasks);
    if (!api_call_page_range(api, tasks.count, &range, err))
        return false;
    json_t *reply = page_range_json(&range), *rows = json_add_list(reply, "jobs");
    for (size_t i = range.first; i < range.end; i++) {
        make_single_task(&tasks.items[i]);
        json_array_append_new(rows, job_summary_json(api, &tasks.items[i], listing.now_ms));
    }
    return api_call_reply(api, reply);
}

bool api_explain(struct api_call *api, struct error *err)
{
    struct job_ref ref;
    explanation_group_vector explanations = { 0 };
    return api_call_job(api, &ref, err) &&
           client_explain(api->client, &ref, api->arena, &explanations, err) &&
           api_call_reply(api, explanation_groups_json(&explanations));
}

/* Also sets *job to the latest attempt. */
static bool find_run(struct api_call *api, struct run_id *run, const struct job **job, struct error *err)
{
    struct job_ref ref;
    struct job_listing listing;
    int64_t attempt = 0;
    if (!api_call_number(api, "attempt", 1, INT32_MAX, &attempt, err) || !find(api, &ref, &listing, err))
        return false;
    *job = &listing.jobs.items[0];
    *run = (struct run_id){ (*job)->id, (uint32_t)attempt };
    /* The first part of a heterogeneous job has the script. */
    return (*job)->het_size || !names_many(&ref, &listing) ||
           error_set(err, ERR_INVALID, "%" PRIu64 " is an array; name one of its tasks, as in %" PRIu64 "_1",
                     ref.id, ref.id);
}

bool api_show_usage(struct api_call *api, struct error *err)
{
    struct usage_request request = { 0 };
    const struct job *job;
    const struct usage_report *report = find_run(api, &request.run, &job, err)
                                            ? client_get_usage(api->client, &request, api->arena, err)
                                            : NULL;
    return report && api_call_reply(api, usage_report_json(report));
}

/* A job that has only just started may not have made its file yet. */
static bool should_have_file(const struct job *job, const struct log_request *request,
                             const struct log_piece *piece)
{
    return job_state_is_final(piece->state) || request->offset > 0 ||
           (job->allocation && !job->allocation->awaits_prolog &&
            job_elapsed_ms(job, clock_wall_ms()) > FILE_DUE_MS);
}

bool api_read_log(struct api_call *api, struct error *err)
{
    struct log_request request = { 0 };
    int64_t limit = LOG_PIECE_BYTES;
    size_t errors = false;
    const struct job *job;
    if (!api_call_choice(api, "stream", "stdout,stderr", &errors, err) ||
        !api_call_number(api, "offset", -INT64_MAX, INT64_MAX, &request.offset, err) ||
        !api_call_number(api, "limit", 1, LOG_PIECE_BYTES, &limit, err) ||
        !find_run(api, &request.run, &job, err))
        return false;
    request.stream = errors ? STREAM_ERR : STREAM_OUT;
    request.max_bytes = (uint32_t)limit;
    const struct log_piece *piece = client_read_log(api->client, &request, api->arena, err);
    if (!piece)
        return false;
    if (piece->path && !piece->exists && should_have_file(job, &request, piece))
        return api_call_reply_missing(
            api, "no_log",
            arena_printf(api->arena,
                         "there is no %s on %s; the file was deleted or moved, or the job has not made it",
                         piece->path, piece->node));
    if (piece->data.size)
        buffer_append(&api->out, piece->data.data, piece->data.size);
    api->answer.cursor = piece->offset + piece->data.size;
    api->answer.total = piece->file_size;
    return true;
}
