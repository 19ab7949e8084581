/* This file implements `scontrol top`, by changing nice values. An operator raises the job to the place of
 * its owner's first job. An owner may raise no job, and so lowers the others instead. */
#include "cli/slurm/cluster_choice.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/scontrol/verbs.h"

enum {
    /* A priority is a sum of parts that are each rounded to a minute, so a smaller lead might be none. */
    LEAD = 3,
    MAX_NICE = INT32_MAX - 2,
};

struct reordering {
    struct client *client;
    struct arena *arena;
    job_vector named, others;
};

static bool list_waiting(const struct reordering *reordering, struct job_filter filter, job_vector *jobs,
                         struct error *err)
{
    struct job_listing listing;
    filter.states = JOB_STATE_BIT(JOB_PENDING);
    if (!client_list_jobs(reordering->client, &(struct job_query){ .filter = filter }, reordering->arena,
                          &listing, err))
        return false;
    vector_each (job, &listing.jobs) {
        if (job->hold == HOLD_NONE)
            arena_push(reordering->arena, jobs, *job);
    }
    return true;
}

static struct job_ref ref_of(const struct reordering *reordering, const struct job *job)
{
    const char *tasks =
        job->task.set ? arena_printf(reordering->arena, "%" PRId64, job->task.value) : job->tasks;
    return (struct job_ref){ job_family(job), tasks };
}

static bool find_jobs(struct reordering *reordering, struct job_ref *ref, struct error *err)
{
    job_vector owned = { 0 };
    if (!list_waiting(reordering, (struct job_filter){ .jobs = { ref, 1 } }, &reordering->named, err))
        return false;
    if (!reordering->named.count)
        return error_set(err, ERR_NO_JOB,
                         "job %.60s is not waiting, or is held; `squeue -t PD` lists the waiting jobs",
                         job_ids_text(reordering->arena, ref));
    const struct job_spec *spec = reordering->named.items[0].spec;
    uint32_t uid = spec->uid;
    if (spec->priority.set)
        return error_set(
            err, ERR_INVALID,
            "an operator has fixed that job's priority; change it with `scontrol update Priority=`");
    if (!list_waiting(reordering, (struct job_filter){ .uids = { &uid, 1 } }, &owned, err))
        return false;
    vector_each (job, &owned) {
        /* The rest of a block stays behind the tasks that are named. */
        if (!job_ref_names(ref, job) || (ref->tasks && job->tasks && !text_equal(ref->tasks, job->tasks)))
            arena_push(reordering->arena, &reordering->others, *job);
    }
    return true;
}

static bool set_nice(const struct reordering *reordering, const struct job_filter *filter, int64_t nice,
                     struct error *err)
{
    const char *field = "nice";
    struct job_changes changes = { { &field, 1 }, { .nice = (int32_t)MIN(MAX(nice, -MAX_NICE), MAX_NICE) } };
    const struct job_command_result *result =
        client_call(reordering->client, MSG_JOB_COMMAND,
                    &(struct job_command){ VERB_UPDATE, *filter, .changes = &changes },
                    MSG_JOB_COMMAND_RESULT, reordering->arena, err);
    if (!result)
        return false;
    vector_each (refusal, &result->refusals) {
        if (refusal->code != ERR_JOB_ENDED)
            return error_set(err, refusal->code, "%s", text_or(refusal->text, ""));
    }
    return true;
}

static int compare_nice(const void *a, const void *b)
{
    return COMPARE(((const struct job *)a)->spec->nice, ((const struct job *)b)->spec->nice);
}

/* The jobs all move equally far, so they keep their order. Jobs with the same nice value share a request. */
static bool lower_others(struct reordering *reordering, int64_t points, struct error *err)
{
    job_vector *others = &reordering->others;
    struct job_filter filter = { 0 };
    vector_sort(others, compare_nice);
    vector_each (job, others) {
        arena_push(reordering->arena, &filter.jobs, ref_of(reordering, job));
        if (job + 1 < others->items + others->count && !compare_nice(job, job + 1))
            continue;
        if (!set_nice(reordering, &filter, job->spec->nice + points, err))
            return false;
        filter.jobs.count = 0;
    }
    return true;
}

static bool move_to_top(struct client *client, struct arena *arena, struct job_ref *ref, struct error *err)
{
    struct reordering reordering = { client, arena };
    if (!find_jobs(&reordering, ref, err))
        return false;
    const struct job *job = reordering.named.items;
    int64_t points = 0;
    vector_each (other, &reordering.others)
        points = MAX(points, (int64_t)other->priority + LEAD - job->priority);
    const struct job_filter named = { .jobs = { ref, 1 } };
    if (!points || set_nice(&reordering, &named, job->spec->nice - points, err))
        return true;
    /* The named job's nice value is set again last, because it may have moved with the rest of its block. */
    return err->code == ERR_PERMISSION && lower_others(&reordering, points, err) &&
           set_nice(&reordering, &named, job->spec->nice, err);
}

int scontrol_top(const struct scontrol *control, const string_vector *words)
{
    struct error err;
    struct job_filter filter = { 0 };
    if (!scontrol_read_job_ids(control->cmd->arena, words, &filter, &err))
        return scontrol_fail(control, &err);
    AUTO_CLIENT struct client *client = cluster_choice_open(control->clusters, &err);
    /* The job that is named first is moved last, and so ends up on top. */
    for (size_t i = filter.jobs.count; i-- > 0;) {
        if (!client || !move_to_top(client, control->cmd->arena, &filter.jobs.items[i], &err))
            return scontrol_fail(control, &err);
    }
    return 0;
}
