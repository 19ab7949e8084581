#include "web/api/job.h"

#include "cli/slurm/job_states.h"
#include "cli/slurm/listing/steps.h"
#include "client/insight_json.h"
#include "web/api/handlers.h"
#include "web/api/job_json.h"

enum {
    MOST_STEPS = 500
};

static bool find(struct exchange *exchange, struct job_ref *ref, struct job_listing *listing,
                 struct error *err)
{
    return exchange_job(exchange, ref, err) &&
           client_find_jobs(exchange->client, ref, exchange->arena, listing, err);
}

static bool names_many(const struct job_ref *ref, const struct job_listing *listing)
{
    const struct job *first = &listing->jobs.items[0];
    struct state_counts counts = { 0 };
    state_counts_add(&counts, first);
    return listing->jobs.count > 1 || counts.total > 1 || (first->array_id == ref->id && !ref->tasks);
}

/* A task that has not started is still part of a block. */
static void single_out(struct job *job)
{
    uint32_t task;
    if (job->tasks && number_parse_u32(job->tasks, &task)) {
        job->task = maybe_of(task);
        job->tasks = NULL;
    }
}

json_t *job_summarise(struct exchange *exchange, const struct job_ref *ref, const struct job_listing *listing,
                      const struct job **sample)
{
    struct job *chosen = &listing->jobs.items[0];
    struct state_counts counts = { 0 };
    struct span span = { chosen->submit_ms };
    vector_each (job, &listing->jobs) {
        state_counts_add(&counts, job);
        chosen = job->state == JOB_PENDING ? job : chosen;
        span.submit_ms = MIN(span.submit_ms, job->submit_ms);
        span.end_ms = MAX(span.end_ms, maybe_or(job->end_ms, 0));
        if (job->run && (!span.start_ms || job->run->start_ms < span.start_ms))
            span.start_ms = job->run->start_ms;
    }
    bool many = names_many(ref, listing);
    single_out(chosen);
    json_t *summary = job_summary_json(exchange, *sample = chosen, listing->now_ms);
    AUTO_BUFFER struct buffer label = { 0 };
    job_ref_format(ref, &label);
    if (many)
        job_summary_widen(summary, label.data, &counts, span, listing->now_ms);
    return summary;
}

static bool add_past(struct exchange *exchange, struct job_ref ref, json_t *attempts, json_t *steps,
                     struct error *err)
{
    struct job_query query = { .filter.jobs = { .items = &ref, .count = 1 }, .reach = REACH_HISTORY };
    struct job_listing listing;
    if (!client_list_jobs(exchange->client, &query, exchange->arena, &listing, err) ||
        !steps_fetch_ended(exchange->client, exchange->arena, &listing.jobs, err))
        return false;
    vector_each (job, &listing.jobs)
        json_array_append_new(attempts, job_summary_json(exchange, job, listing.now_ms));
    const struct allocation *run = listing.jobs.count ? listing.jobs.items[listing.jobs.count - 1].run : NULL;
    size_t count = run ? run->steps.count : 0;
    for (size_t i = count - MIN(count, MOST_STEPS); i < count; i++)
        json_array_append_new(steps, job_step_json(&run->steps.items[i], listing.now_ms));
    return true;
}

bool api_show_job(struct exchange *exchange, struct error *err)
{
    struct job_ref ref;
    struct job_listing listing;
    const struct job *sample;
    if (!find(exchange, &ref, &listing, err))
        return false;
    bool many = names_many(&ref, &listing);
    json_auto_t *reply = job_summarise(exchange, &ref, &listing, &sample);
    job_summary_add_details(reply, sample);
    json_t *attempts = json_add_list(reply, "attempts"), *steps = json_add_list(reply, "steps");
    return (many || add_past(exchange, ref, attempts, steps, err)) &&
           exchange_reply(exchange, json_incref(reply));
}

static int compare_tasks(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    int order = COMPARE(maybe_or(a->task, INT64_MAX), maybe_or(b->task, INT64_MAX));
    return order ? order : COMPARE(a->id, b->id);
}

bool api_list_tasks(struct exchange *exchange, struct error *err)
{
    struct job_ref ref;
    struct job_listing listing;
    struct slice slice;
    uint32_t states = JOB_STATES_ALL;
    if (!exchange_states(exchange, &states, err) || !find(exchange, &ref, &listing, err))
        return false;
    job_vector tasks = { listing.jobs.items };
    vector_each (job, &listing.jobs) {
        if (job->state < JOB_STATE_COUNT && states & JOB_STATE_BIT(job->state))
            tasks.items[tasks.count++] = *job;
    }
    vector_sort(&tasks, compare_tasks);
    if (!exchange_slice(exchange, tasks.count, &slice, err))
        return false;
    json_t *reply = slice_json(&slice), *rows = json_add_list(reply, "jobs");
    for (size_t i = slice.first; i < slice.end; i++) {
        single_out(&tasks.items[i]);
        json_array_append_new(rows, job_summary_json(exchange, &tasks.items[i], listing.now_ms));
    }
    return exchange_reply(exchange, reply);
}

bool api_explain(struct exchange *exchange, struct error *err)
{
    struct job_ref ref;
    story_vector stories = { 0 };
    return exchange_job(exchange, &ref, err) &&
           client_explain(exchange->client, &ref, exchange->arena, &stories, err) &&
           exchange_reply(exchange, stories_json(&stories));
}

static bool find_run(struct exchange *exchange, struct run_id *run, struct error *err)
{
    struct job_ref ref;
    struct job_listing listing;
    int64_t attempt = 0;
    if (!exchange_number(exchange, "attempt", 1, INT32_MAX, &attempt, err) ||
        !find(exchange, &ref, &listing, err))
        return false;
    *run = (struct run_id){ listing.jobs.items[0].id, (uint32_t)attempt };
    return !names_many(&ref, &listing) ||
           error_set(err, ERR_INVALID, "%" PRIu64 " is an array; name one of its tasks, as in %" PRIu64 "_1",
                     ref.id, ref.id);
}

bool api_show_usage(struct exchange *exchange, struct error *err)
{
    struct usage_request request = { 0 };
    const struct usage_report *report =
        find_run(exchange, &request.run, err)
            ? client_get_usage(exchange->client, &request, exchange->arena, err)
            : NULL;
    return report && exchange_reply(exchange, usage_report_json(report));
}

bool api_read_log(struct exchange *exchange, struct error *err)
{
    struct log_request request = { 0 };
    int64_t limit = LOG_PIECE_BYTES;
    size_t errors = false;
    if (!exchange_choice(exchange, "stream", "stdout,stderr", &errors, err) ||
        !exchange_number(exchange, "offset", -INT64_MAX, INT64_MAX, &request.offset, err) ||
        !exchange_number(exchange, "limit", 1, LOG_PIECE_BYTES, &limit, err) ||
        !find_run(exchange, &request.run, err))
        return false;
    request.stream = errors ? STREAM_ERR : STREAM_OUT;
    request.most_bytes = (uint32_t)limit;
    const struct log_piece *piece = client_read_log(exchange->client, &request, exchange->arena, err);
    if (!piece)
        return false;
    if (piece->data.size)
        buffer_append(&exchange->out, piece->data.data, piece->data.size);
    exchange->answer.cursor = piece->offset + piece->data.size;
    exchange->answer.total = piece->file_size;
    return true;
}
