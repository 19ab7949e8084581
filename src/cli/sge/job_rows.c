#include "cli/sge/job_rows.h"

#include "base/duration.h"
#include "base/size.h"
#include "cli/common/show.h"

#include <string.h>

bool sge_find_earlier_attempts(struct cluster_cache *cache, const job_vector *jobs, struct map *earlier,
                               struct error *err)
{
    struct job_query query = { .reach = REACH_HISTORY };
    uint64_t last_family = 0;
    vector_each (job, jobs) {
        if (job->attempt > 1 && job_family(job) != last_family)
            arena_push(cache->arena, &query.filter.jobs, (struct job_ref){ last_family = job_family(job) });
    }
    job_vector attempts = { 0 };
    if (query.filter.jobs.count && !cluster_cache_list_jobs(cache, &query, &attempts, err))
        return false;
    vector_each (attempt, &attempts) {
        if (job_state_is_final(attempt->state))
            map_put_id(earlier, attempt->id, attempt);
    }
    return true;
}

/* A job that was released from the error state starts afresh. Any other job with an earlier attempt counts
 * as "restarted". */
static bool is_restarted(const struct job *earlier)
{
    const struct outcome *outcome = earlier && earlier->allocation ? earlier->allocation->outcome : NULL;
    return earlier && !(outcome && (outcome->failure || outcome->exit_code == 100));
}

static const char *state_of(struct arena *arena, const struct job *job, const struct job *earlier)
{
    if (job_state_is_final(job->state))
        return "z";
    if (!job->allocation && job->hold == HOLD_AFTER_EXIT)
        return "Eqw";
    bool restarted = is_restarted(earlier), held = job->hold != HOLD_NONE || job->dependency;
    if (!job->allocation)
        return restarted ? (held ? "hRq" : "Rq") : held ? "hqw" : "qw";
    return arena_printf(arena, "%s%s%s%s", job->allocation->stop_cause == STOP_CANCEL ? "d" : "",
                        held ? "h" : "", restarted ? "R" : "", job->state == JOB_SUSPENDED ? "s" : "r");
}

bool sge_row_has_started(const struct sge_row *row)
{
    return row->job->allocation && !job_state_is_final(row->job->state);
}

static bool is_eligible(const struct sge_row *row)
{
    return !strpbrk(row->state, "hEz");
}

double sge_row_priority(const struct sge_row *row)
{
    return is_eligible(row) || sge_row_has_started(row) ? row->job->priority / (double)UINT32_MAX : 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct sge_row *a = left, *b = right;
    if (sge_row_has_started(a) != sge_row_has_started(b))
        return sge_row_has_started(a) ? -1 : 1;
    if (!sge_row_has_started(a) && sge_row_priority(a) != sge_row_priority(b))
        return COMPARE(sge_row_priority(b), sge_row_priority(a));
    if (job_family(a->job) != job_family(b->job))
        return COMPARE(job_family(a->job), job_family(b->job));
    return strverscmp(text_or(a->tasks, ""), text_or(b->tasks, ""));
}

/* Merges the row of an array's member into the row of the tasks that wait in the same state, or starts
 * such a row. */
static void fold(struct arena *arena, sge_row_vector *folded, struct ranges *tasks, struct sge_row row)
{
    size_t index = 0;
    while (index < folded->count && !text_equal(folded->items[index].state, row.state))
        index++;
    if (index == folded->count)
        arena_push(arena, folded, row);
    AUTO_RANGES struct ranges own = qsub_tasks_of(row.job, NULL);
    ranges_add_all(&tasks[index], &own);
}

static void add_each_task(struct arena *arena, struct sge_row row, sge_row_vector *rows)
{
    AUTO_RANGES struct ranges tasks = qsub_tasks_of(row.job, NULL);
    vector_each (run, &tasks.runs) {
        range_each (task, run) {
            row.tasks = arena_printf(arena, "%u", task);
            arena_push(arena, rows, row);
        }
    }
}

static void add_family(struct arena *arena, const job_vector *family, const struct map *earlier,
                       bool each_task, sge_row_vector *rows)
{
    enum {
        WAITING_STATES = 6 /* The states are qw, hqw, Rq, hRq, Eqw and z. */
    };
    struct ranges tasks[WAITING_STATES] = { 0 };
    sge_row_vector folded = { 0 };
    vector_each (job, family) {
        struct sge_row row = { job, state_of(arena, job, map_get_id(earlier, job->id)) };
        if (!job->array_id)
            arena_push(arena, rows, row);
        else if (each_task || sge_row_has_started(&row))
            add_each_task(arena, row, rows);
        else
            fold(arena, &folded, tasks, row);
    }
    for (size_t i = 0; i < folded.count; i++) {
        folded.items[i].tasks = sge_tasks_text(arena, &tasks[i]);
        arena_push(arena, rows, folded.items[i]);
        ranges_free(&tasks[i]);
    }
}

bool sge_rows_make(struct cluster_cache *cache, job_vector *jobs, bool each_task, sge_row_vector *rows,
                   struct error *err)
{
    struct map earlier = { 0 };
    qsub_sort_jobs(jobs);
    if (!sge_find_earlier_attempts(cache, jobs, &earlier, err))
        return false;
    for (size_t index = 0; index < jobs->count;) {
        job_vector family = qsub_next_family(jobs, &index);
        add_family(cache->arena, &family, &earlier, each_task, rows);
    }
    map_free(&earlier, NULL);
    vector_sort(rows, compare_rows);
    return true;
}

void sge_row_format_start(struct arena *arena, const struct sge_row *row, struct buffer *out)
{
    const struct job *job = row->job;
    int64_t when_ms = sge_row_has_started(row) ? job->allocation->start_ms : job->submit_ms;
    buffer_printf(out, "%7" PRIu64 " %7.5f %-10s %-12s %-5s %s ", job_family(job), sge_row_priority(row),
                  show_word(arena, job->spec->name, 10),
                  show_word(arena, show_user(arena, job->spec->uid), 12), row->state,
                  show_date("%m/%d/%Y %H:%M:%S", when_ms).text);
}

const char *sge_row_instance(struct arena *arena, const struct sge_row *row)
{
    const struct allocation *allocation = row->job->allocation;
    return sge_row_has_started(row)
               ? arena_printf(arena, "%s@%s", allocation->partition, allocation->node_allocs.items[0].node)
               : "";
}

string_vector sge_job_resources(struct arena *arena, const struct job *job)
{
    if (qsub_dialect(job->spec->qsub) == DIALECT_GRID_ENGINE)
        return job->spec->qsub->resources;
    string_vector list = { 0 };
    if (job->time_limit_s < DURATION_UNLIMITED)
        arena_push(arena, &list, arena_printf(arena, "h_rt=%" PRId64, job->time_limit_s));
    if (job_memory_bytes(job))
        arena_push(arena, &list,
                   arena_printf(arena, "mem_free=%s",
                                size_text(job_memory_bytes(job) / MAX(job_cpu_count(job), 1)).text));
    if (job_gpu_count(job))
        arena_push(arena, &list, arena_printf(arena, "gpu=%u", job_gpu_count(job)));
    return list;
}

const char *sge_job_predecessors(struct arena *arena, const struct job *job)
{
    string_vector ids = { 0 };
    for (size_t i = 0; job->dependency && i < job->dependency->conditions.count; i++) {
        const struct condition *condition = &job->dependency->conditions.items[i];
        if (condition->job && condition->verdict != VERDICT_MET)
            arena_push(arena, &ids, arena_printf(arena, "%" PRIu64, condition->job));
    }
    return ids.count ? text_join(arena, &ids, ",") : NULL;
}
