/* GET /waiting lists the jobs that have stood in line longest. A job is in line when only other jobs or a
 * reservation keep it from starting. */
#include "client/listing.h"
#include "web/api/handlers.h"
#include "web/api/job_json.h"

enum {
    MAX_SHOWN = 6
};

struct line {
    struct {
        int64_t since_ms;
        json_t *summary;
    } first[MAX_SHOWN + 1]; /* The earliest comes first. The last place is only for a newcomer. */
    size_t shown;
    uint64_t in_line, others;
};

static bool is_in_line(const struct job *job)
{
    return job->hold == HOLD_NONE &&
           (job->reason == REASON_NONE || job->reason == REASON_PRIORITY || job->reason == REASON_RESOURCES ||
            job->reason == REASON_LICENSES || job->reason == REASON_NODES_RESERVED ||
            job->reason == REASON_MAINTENANCE);
}

static void add_job(struct api_call *api, struct line *line, const struct job *job, int64_t now_ms)
{
    struct state_counts counts = { 0 };
    state_counts_add(&counts, job);
    if (!is_in_line(job)) {
        line->others += counts.total;
        return;
    }
    line->in_line += counts.total;
    int64_t since_ms = now_ms - job_wait_times(job, now_ms).in_line_ms;
    size_t place = line->shown;
    for (; place && line->first[place - 1].since_ms > since_ms; place--)
        line->first[place] = line->first[place - 1];
    if (place == MAX_SHOWN)
        return;
    if (line->shown == MAX_SHOWN)
        json_decref(line->first[MAX_SHOWN].summary);
    line->shown = MIN(line->shown + 1, MAX_SHOWN);
    line->first[place].since_ms = since_ms;
    line->first[place].summary = job_summary_json(api, job, now_ms);
    json_set_time(line->first[place].summary, "in_line_since", maybe_of(since_ms));
}

static json_t *find_waiting(struct api_call *api, struct error *err)
{
    struct line line = { 0 };
    bool listed = true;
    for (struct job_pages pages = { api->client, { .filter.states = JOB_STATE_BIT(JOB_PENDING) } };
         listed && !pages.done;) {
        AUTO_ARENA struct arena scratch = { 0 };
        const struct job_page *page = job_pages_next(&pages, &scratch, err);
        listed = page;
        for (size_t i = 0; page && i < page->jobs.count; i++)
            add_job(api, &line, &page->jobs.items[i], page->now_ms);
    }
    json_auto_t *reply = json_object();
    json_set_count(reply, "in_line", line.in_line);
    json_set_count(reply, "not_in_line", line.others);
    json_t *jobs = json_add_list(reply, "jobs");
    for (size_t i = 0; i < line.shown; i++)
        json_array_append_new(jobs, line.first[i].summary);
    return listed ? json_incref(reply) : NULL;
}

bool api_list_waiting(struct api_call *api, struct error *err)
{
    json_t *reply = api_call_cached(api, &api->session->waiting, find_waiting, err);
    return reply && api_call_reply(api, json_incref(reply));
}
