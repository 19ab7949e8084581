#include "client/diagnosis.h"

#include "base/text.h"
#include "client/items.h"
#include "client/task_groups.h"
#include "model/job_names.h"

/* An array that the user has named is worth more effort than one among many in a list. */
static const struct task_effort named_array_effort = { 20000, SIZE_MAX },
                                listed_array_effort = { 2000, 1000 };

static void keep_latest_attempts(job_vector *jobs)
{
    size_t kept = 0;
    vector_each (job, jobs) {
        kept -= kept && jobs->items[kept - 1].id == job->id;
        jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

bool client_list_latest(struct client *client, const struct job_query *query, struct arena *arena,
                        struct job_listing *listing, struct error *err)
{
    if (!client_list_jobs(client, query, arena, listing, err))
        return false;
    keep_latest_attempts(&listing->jobs);
    job_names names = job_names_of(arena, query->filter.jobs.items, query->filter.jobs.count);
    vector_each (job, &listing->jobs) {
        if (!job->tasks || !names.count)
            continue;
        AUTO_RANGES struct ranges named = job_names_of_block(&names, job);
        job->tasks = ranges_text(arena, &named);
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

bool explanation_group_went_wrong(const struct explanation_group *group)
{
    const struct job *job = &group->explanation.job;
    if (job->state != JOB_COMPLETED)
        return job_state_is_final(job->state) &&
               (job->state != JOB_CANCELLED || job->reason == REASON_MAX_FAILS);
    vector_each (finding, &group->explanation.findings) {
        if (text_equal(finding->code, "output_error"))
            return true;
    }
    return false;
}

static void add_items(struct arena *arena, const struct ranges *tasks, const string_vector *lines,
                      struct explanation_group *group)
{
    vector_each (range, &tasks->runs) {
        range_each (task, range) {
            if (task && task <= lines->count)
                arena_push(arena, &group->items, (struct task_item){ task, lines->items[task - 1] });
        }
    }
}

/* Unlike an array's tasks, the parts of a heterogeneous job are few and differ, so none stands for another.
 */
static bool explain_parts(struct client *client, const struct job_listing *listing, struct arena *arena,
                          explanation_group_vector *explanations, struct error *err)
{
    vector_each (part, &listing->jobs) {
        const struct explanation *explanation = client_call(
            client, MSG_EXPLAIN, &(struct explain_request){ { part->id } }, MSG_EXPLANATION, arena, err);
        if (!explanation)
            return false;
        arena_push(arena, explanations, (struct explanation_group){ NULL, 1, *explanation });
    }
    return true;
}

static bool explain_groups(struct client *client, const struct job_listing *listing,
                           struct task_effort effort, struct arena *arena,
                           explanation_group_vector *explanations, struct error *err)
{
    if (listing->jobs.count && listing->jobs.items->het_size)
        return explain_parts(client, listing, arena, explanations, err);
    CLEANUP(task_groups_free)
    struct task_groups made = task_groups_make(client, listing, effort);
    string_vector lines = { 0 };
    vector_each (group, &made.groups) {
        struct explain_request request = {
            { group->example->id }, made.highest, group->example->tasks, group->has_mixed_errors
        };
        const struct explanation *explanation =
            client_call(client, MSG_EXPLAIN, &request, MSG_EXPLANATION, arena, err);
        if (!explanation)
            return false;
        struct explanation_group explained = { NULL, 1, *explanation, group->has_mixed_errors };
        if (!ranges_empty(&group->tasks)) {
            explained.tasks = ranges_text(arena, &group->tasks);
            explained.task_count = ranges_count(&group->tasks);
        }
        if (made.unexamined && group == made.groups.items + made.groups.count - 1)
            arena_push(arena, &explained.explanation.gaps,
                       arena_printf(arena,
                                    "There was no time to examine %zu of the tasks one by one. Name a part "
                                    "of the array for that.",
                                    made.unexamined));
        /* Another user is refused the lines, and is shown the rest. */
        if (explanation_group_went_wrong(&explained) &&
            (lines.count || client_get_items(client, group->example, arena, &lines, &(struct error){ 0 })))
            add_items(arena, &group->tasks, &lines, &explained);
        arena_push(arena, explanations, explained);
    }
    return true;
}

bool client_explain_listed(struct client *client, const struct job_listing *listing, struct arena *arena,
                           explanation_group_vector *explanations, struct error *err)
{
    return explain_groups(client, listing, listed_array_effort, arena, explanations, err);
}

bool client_explain(struct client *client, const struct job_ref *ref, struct arena *arena,
                    explanation_group_vector *explanations, struct error *err)
{
    struct job_listing listing;
    size_t first = explanations->count;
    if (!client_find_jobs(client, ref, arena, &listing, err) ||
        !explain_groups(client, &listing, named_array_effort, arena, explanations, err))
        return false;
    for (size_t i = first; i < explanations->count; i++)
        explanations->items[i].array_is_whole = !ref->tasks && ref->id == listing.jobs.items[0].array_id;
    return true;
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
