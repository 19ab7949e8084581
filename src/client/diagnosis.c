#include "client/diagnosis.h"

/* Each group costs a request, and an array's tasks can end in hundreds of ways. Beyond this many groups, a
 * task joins the last group of its state. */
enum {
    MAX_EXPLANATION_GROUPS = 16
};

static void keep_latest_attempts(job_vector *jobs)
{
    size_t kept = 0;
    vector_each (job, jobs) {
        kept -= kept && jobs->items[kept - 1].id == job->id;
        jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

static void cut_block(struct job *block, const struct job_filter *filter, struct arena *arena)
{
    AUTO_RANGES struct ranges wanted = { 0 }, tasks = { 0 };
    vector_each (ref, &filter->jobs) {
        if (ref->id == block->array_id || ref->id == block->id)
            ranges_parse(&wanted, text_or(ref->tasks, block->tasks), &(struct error){ 0 });
    }
    if (ranges_empty(&wanted) || !ranges_parse(&tasks, block->tasks, &(struct error){ 0 }))
        return;
    AUTO_RANGES struct ranges named = ranges_extract(&tasks, &wanted);
    block->tasks = ranges_text(arena, &named);
}

bool client_list_latest(struct client *client, const struct job_query *query, struct arena *arena,
                        struct job_listing *listing, struct error *err)
{
    if (!client_list_jobs(client, query, arena, listing, err))
        return false;
    keep_latest_attempts(&listing->jobs);
    vector_each (job, &listing->jobs) {
        if (job->tasks)
            cut_block(job, &query->filter, arena);
    }
    return true;
}

bool client_no_such_job(const struct job_ref *ref, struct error *err)
{
    AUTO_BUFFER struct buffer name = { 0 };
    job_ref_format(ref, &name);
    return error_set(err, ERR_NO_JOB, "there is no job %.80s; `squeue` and `sacct` list them", name.data);
}

bool client_find_jobs(struct client *client, const struct job_ref *ref, struct arena *arena,
                      struct job_listing *listing, struct error *err)
{
    struct job_ref named = *ref;
    struct job_query query = { .filter.jobs = { .items = &named, .count = 1 }, .reach = REACH_HISTORY };
    return client_list_latest(client, &query, arena, listing, err) &&
           (listing->jobs.count || client_no_such_job(ref, err));
}

struct group {
    const struct job *example;
    struct ranges tasks;
};

typedef VECTOR(struct group) group_vector;

static struct outcome outcome_of(const struct job *job)
{
    return job->allocation && job->allocation->outcome ? *job->allocation->outcome : (struct outcome){ 0 };
}

static bool have_same_outcome(const struct job *a, const struct job *b)
{
    return a->reason == b->reason && outcome_of(a).exit_code == outcome_of(b).exit_code &&
           outcome_of(a).signal == outcome_of(b).signal;
}

static struct group *group_for(group_vector *groups, const struct job *job)
{
    struct group *same_state = NULL;
    vector_each (group, groups) {
        if (group->example->state != job->state)
            continue;
        if (have_same_outcome(group->example, job))
            return group;
        same_state = group;
    }
    if (same_state && groups->count >= MAX_EXPLANATION_GROUPS)
        return same_state;
    vector_push(groups, (struct group){ .example = job });
    return &groups->items[groups->count - 1];
}

static group_vector sort_into_groups(const struct job_listing *listing, struct high_water *highest)
{
    group_vector groups = { 0 };
    vector_each (job, &listing->jobs) {
        struct group *group = group_for(&groups, job);
        int64_t elapsed_ms = job_elapsed_ms(job, listing->now_ms);
        if (elapsed_ms > job_elapsed_ms(group->example, listing->now_ms))
            group->example = job; /* The task that ran longest has the most to report. */
        if (job->task.set)
            ranges_add(&group->tasks, (uint32_t)job->task.value);
        else if (job->tasks)
            ranges_parse(&group->tasks, job->tasks, &(struct error){ 0 });
        highest->elapsed_ms = MAX(highest->elapsed_ms, elapsed_ms);
        highest->memory_bytes = MAX(highest->memory_bytes, outcome_of(job).usage.max_rss_bytes);
    }
    return groups;
}

bool client_explain_listed(struct client *client, const struct job_listing *listing, struct arena *arena,
                           explanation_group_vector *explanations, struct error *err)
{
    struct explain_request request = { 0 };
    group_vector groups = sort_into_groups(listing, &request.siblings);
    bool succeeded = true;
    vector_each (group, &groups) {
        request.run.job = group->example->id;
        request.tasks = group->example->tasks;
        const struct explanation *explanation =
            succeeded ? client_call(client, MSG_EXPLAIN, &request, MSG_EXPLANATION, arena, err) : NULL;
        succeeded = explanation;
        if (succeeded && ranges_empty(&group->tasks))
            arena_push(arena, explanations, (struct explanation_group){ NULL, 1, *explanation });
        else if (succeeded)
            arena_push(arena, explanations,
                       (struct explanation_group){ ranges_text(arena, &group->tasks),
                                                   ranges_count(&group->tasks), *explanation });
        ranges_free(&group->tasks);
    }
    vector_free(&groups);
    return succeeded;
}

bool client_explain(struct client *client, const struct job_ref *ref, struct arena *arena,
                    explanation_group_vector *explanations, struct error *err)
{
    struct job_listing listing;
    return client_find_jobs(client, ref, arena, &listing, err) &&
           client_explain_listed(client, &listing, arena, explanations, err);
}

struct usage_report *client_get_usage(struct client *client, const struct usage_request *request,
                                      struct arena *arena, struct error *err)
{
    return client_call(client, MSG_GET_USAGE, request, MSG_USAGE_REPORT, arena, err);
}

struct log_piece *client_read_log(struct client *client, const struct log_request *request,
                                  struct arena *arena, struct error *err)
{
    return client_call(client, MSG_READ_LOG, request, MSG_LOG_PIECE, arena, err);
}
