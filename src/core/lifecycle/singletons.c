#include "core/lifecycle/singletons.h"

#include "base/text.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

static char *singleton_group_key(const struct live_job *job)
{
    return xasprintf("%u %s", job->record.spec->uid, text_or(specs_name(job), ""));
}

/* A task is inserted beside the rest of its array, so that the array keeps its place in the group as it
 * splits. */
void singletons_join(struct core *core, struct live_job *job)
{
    AUTO_FREE char *key = singleton_group_key(job);
    job->singletons = map_get_text(&core->singletons, key);
    if (!job->singletons) {
        job->singletons = xcalloc(1, sizeof *job->singletons);
        map_put_text(&core->singletons, key, job->singletons);
    }
    struct list *list = &job->singletons->jobs;
    struct live_job *sibling =
        job->array ? CONTAINER_OF(job->array->members.first, struct live_job, member_link) : job;
    bool beside = sibling != job && sibling->singletons == job->singletons;
    list_insert_after(list, beside ? &sibling->singleton_link : list->last, &job->singleton_link);
}

static uint64_t oldest_family(const struct singleton_group *singletons)
{
    return job_submitted_id(&CONTAINER_OF(singletons->jobs.first, struct live_job, singleton_link)->record);
}

/* Marks for review the jobs that are now the oldest of their group. They are one job, the members of one
 * array, or the parts of one heterogeneous job. */
static void review_oldest(struct core *core, const struct singleton_group *singletons)
{
    uint64_t family = 0;
    list_each (link, &singletons->jobs) {
        struct live_job *job = CONTAINER_OF(link, struct live_job, singleton_link);
        if (family && job_submitted_id(&job->record) != family)
            break;
        family = job_submitted_id(&job->record);
        if (job->dependency && job->dependency->has_singleton)
            tables_review_soon(core, job);
    }
}

void singletons_leave(struct core *core, struct live_job *job)
{
    struct singleton_group *singletons = job->singletons;
    uint64_t oldest = oldest_family(singletons);
    list_remove(&singletons->jobs, &job->singleton_link);
    job->singletons = NULL;
    if (!singletons->jobs.first) {
        AUTO_FREE char *key = singleton_group_key(job);
        map_put_text(&core->singletons, key, NULL);
        free(singletons);
    } else if (oldest_family(singletons) != oldest) {
        review_oldest(core, singletons);
    }
}
