#include "cli/pbs/job_rows.h"

#include "client/diagnosis.h"
#include "model/qsub_slots.h"
#include "os/clock.h"

#include <string.h>

/* PBS keeps ended jobs in its listings for this long. A job that is named by its id is found at any age. */
#define HISTORY_MS (INT64_C(14) * 24 * 3600 * 1000)

static char state_of(const struct job *job)
{
    if (job_state_is_final(job->state))
        return 'F';
    if (job->allocation)
        return job->state == JOB_SUSPENDED ? 'S' : job->state == JOB_COMPLETING ? 'E' : 'R';
    return job->hold != HOLD_NONE || job->dependency ? 'H' : job->reason == REASON_BEGIN_TIME ? 'W' : 'Q';
}

static struct pbs_row array_row(struct cluster_cache *cache, const job_vector *family)
{
    const struct job *live = NULL;
    bool begun = false;
    vector_each (job, family) {
        live = live || job_state_is_final(job->state) ? live : job;
        begun |= job->allocation != NULL;
    }
    const struct job *job = live ? live : &family->items[family->count - 1];
    /* Torque has no state B for an array that has begun, and shows R. */
    char begun_state = job->spec->qsub && job->spec->qsub->torque_array ? 'R' : 'B';
    return (struct pbs_row){ pbs_id(cache, job->array_id, ""),
                             (char)(live && begun ? begun_state : state_of(job)), job, *family };
}

static void add_subjobs(struct cluster_cache *cache, const struct job *job, const char *wanted,
                        bool array_lives, pbs_row_vector *rows)
{
    AUTO_RANGES struct ranges tasks = qsub_tasks_of(job, wanted);
    char state = (char)(array_lives && job_state_is_final(job->state) ? 'X' : state_of(job));
    vector_each (run, &tasks.runs) {
        range_each (task, run)
            arena_push(cache->arena, rows,
                       (struct pbs_row){ pbs_id(cache, job->array_id, short_text_printf("%u", task).text),
                                         state, job, .index = maybe_of(task) });
    }
}

void pbs_rows_add(struct cluster_cache *cache, const job_vector *family, bool subjobs, const char *tasks,
                  pbs_row_vector *rows)
{
    const struct job *first = family->items;
    if (!first->array_id) {
        arena_push(cache->arena, rows,
                   (struct pbs_row){ pbs_id(cache, first->id, NULL), state_of(first), first });
        return;
    }
    struct pbs_row array = array_row(cache, family);
    if (!tasks)
        arena_push(cache->arena, rows, array);
    for (size_t i = 0; (subjobs || tasks) && i < family->count; i++)
        add_subjobs(cache, &family->items[i], tasks, array.state != 'F', rows);
}

bool pbs_rows_list(struct cluster_cache *cache, struct job_filter filter, bool ended_too, bool subjobs,
                   pbs_row_vector *rows, struct error *err)
{
    struct job_query query = { filter, ended_too ? REACH_HISTORY : REACH_LIVE,
                               maybe_of(clock_wall_ms() - HISTORY_MS) };
    job_vector jobs;
    if (!cluster_cache_list_jobs(cache, &query, &jobs, err))
        return false;
    qsub_sort_jobs(&jobs);
    qsub_keep_latest_attempts(&jobs);
    for (size_t index = 0; index < jobs.count;) {
        job_vector family = qsub_next_family(&jobs, &index);
        pbs_rows_add(cache, &family, subjobs, NULL, rows);
    }
    return true;
}

const char *pbs_row_queue(struct cluster_cache *cache, const struct pbs_row *row)
{
    const char *queues = text_or(job_partition(row->job), "");
    return arena_copy(cache->arena, queues, strcspn(queues, ","));
}

const char *pbs_row_hosts(struct arena *arena, const struct pbs_row *row)
{
    if (!row->job->allocation || row->members.count)
        return NULL;
    string_vector hosts = { 0 };
    vector_each (alloc, &row->job->allocation->node_allocs) {
        uint32_t cpus = qsub_alloc_slots(row->job, alloc);
        arena_push(arena, &hosts,
                   cpus > 1 ? arena_printf(arena, "%s/0*%u", alloc->node, cpus)
                            : arena_printf(arena, "%s/0", alloc->node));
    }
    return text_join(arena, &hosts, "+");
}

const char *pbs_row_comment(struct cluster_cache *cache, const struct pbs_row *row)
{
    struct job_listing listing = { { &(struct job[]){ *row->job }[0], 1 }, .now_ms = clock_wall_ms() };
    explanation_group_vector explanations = { 0 };
    if (row->job->state != JOB_PENDING ||
        !client_explain_listed(cache->client, &listing, cache->arena, &explanations, &(struct error){ 0 }))
        return NULL;
    const finding_vector *findings = &explanations.items[0].explanation.findings;
    return findings->count ? arena_printf(cache->arena, "Not Running: %s", findings->items[0].text) : NULL;
}
