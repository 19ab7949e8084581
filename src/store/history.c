/* This file reads ended attempts and steps a page at a time. A page is short, because commits wait while it
 * is read. */
#include "store/database.h"

#include "base/size.h"

/* One page may cost this much. A row that is decoded costs its size in bytes, and a row that is skipped costs
 * PASSED_ROW_COST. */
#define PAGE_BUDGET (256 * KIB)
#define PASSED_ROW_COST 64
/* A query that reaches this limit has also spent the budget, so no query is cut short unnoticed. */
#define PAGE_LIMIT " LIMIT 4096"

/* The queries below select the record and then the cursor. The record is NULL if the other columns already
 * rule it out. */
#define RECORD_IF(condition) "CASE WHEN " condition " AND (?3 >> CAST(state AS INT)) & 1 = 1 THEN record END"
/* A job that was submitted on one day may end on any later day. So all later rows are examined, but only in
 * the index. */
#define HISTORY_WHERE(condition) \
    "SELECT " RECORD_IF("submit_ms <= ?4") ", end_ms, position FROM history WHERE " condition
/* SQLite would use a comparison of pairs only to find the end time, and then pass every row that shares it.
 */
#define HISTORY_BY_TIME(condition)                            \
    HISTORY_WHERE(condition " end_ms = ?1 AND position > ?2") \
    " UNION ALL " HISTORY_WHERE(condition " end_ms > ?1") " ORDER BY 2, 3" PAGE_LIMIT
#define HISTORY_OF_JOB                                                                                       \
    "SELECT record, ?1, position FROM history WHERE id = ?5 AND coalesce(array_id, 0) <> ?5 AND position > " \
    "?2"                                                                                                     \
    " UNION ALL SELECT " RECORD_IF(                                                                          \
        "end_ms >= ?4 AND coalesce(task, ?6) BETWEEN ?6 AND ?7") ", ?1, position FROM history WHERE "        \
                                                                 "array_id = ?5 AND position > ?2 ORDER BY " \
                                                                 "3" PAGE_LIMIT

struct paging {
    struct store *store;
    struct job_query *query;
    struct arena *arena;
    job_vector *jobs;
    uint64_t spent;
};

/* `tasks` holds the reference's tasks, which may be far too many to parse again for each row. */
static bool is_named(const struct job_ref *ref, const struct ranges *tasks, const struct job *job)
{
    return ref->tasks && job->task.set
               ? ref->id == job->array_id && ranges_contain(tasks, (uint32_t)job->task.value)
               : job_ref_names(ref, job);
}

static bool admits(const struct job_query *query, const struct job *job)
{
    return maybe_or(job->end_ms, 0) >= maybe_or(query->since_ms, 0) &&
           job->submit_ms <= maybe_or(query->until_ms, INT64_MAX) && job_filter_admits(&query->filter, job);
}

/* Reads until the rows or the budget run out. `ref` and `tasks` may be NULL. */
static bool read_rows(struct paging *paging, const struct statement *query, const struct job_ref *ref,
                      const struct ranges *tasks, struct error *err)
{
    struct rows rows = rows_open(paging->store, "history", query);
    while (paging->spent < PAGE_BUDGET && rows_next(&rows)) {
        paging->query->cursor.major = (uint64_t)rows_number(&rows, 1);
        paging->query->cursor.minor = (uint64_t)rows_number(&rows, 2);
        paging->spent += PASSED_ROW_COST + rows.cells[0].bytes.size;
        const struct job *job = rows_record(&rows, &job_codec, paging->arena);
        if (job && admits(paging->query, job) && (!ref || is_named(ref, tasks, job)))
            arena_push(paging->arena, paging->jobs, *job);
    }
    return rows_close(&rows, err);
}

static uint32_t state_mask(const struct job_query *query)
{
    return query->filter.states ? query->filter.states : UINT32_MAX;
}

/* The cursor consists of the index of a job reference in the filter, and a position in the history. */
static bool read_by_job(struct paging *paging, struct error *err)
{
    struct job_query *query = paging->query;
    struct job_cursor *cursor = &query->cursor;
    for (; cursor->major < query->filter.jobs.count; cursor->major++, cursor->minor = 0) {
        const struct job_ref *ref = &query->filter.jobs.items[cursor->major];
        AUTO_RANGES struct ranges tasks = { 0 };
        if (ref->tasks && !ranges_parse(&tasks, ref->tasks, err))
            return false;
        paging->spent += PASSED_ROW_COST;
        if (!read_rows(paging,
                       STATEMENT(HISTORY_OF_JOB, NUMBER(cursor->major), NUMBER(cursor->minor),
                                 NUMBER(state_mask(query)), NUMBER(maybe_or(query->since_ms, 0)),
                                 NUMBER(ref->id), NUMBER(ref->tasks ? ranges_first(&tasks) : 0),
                                 NUMBER(ref->tasks ? ranges_last(&tasks) : RANGES_MAX_ID)),
                       ref, &tasks, err))
            return false;
        if (paging->spent >= PAGE_BUDGET)
            break;
    }
    return true;
}

/* The cursor consists of an end time and a position in the history. */
static bool read_by_time(struct paging *paging, struct error *err)
{
    const struct job_query *query = paging->query;
    const u32_vector *uids = &query->filter.uids;
    struct cell arguments[] = { NUMBER(MAX((int64_t)query->cursor.major, maybe_or(query->since_ms, 0))),
                                NUMBER(query->cursor.minor), NUMBER(state_mask(query)),
                                NUMBER(maybe_or(query->until_ms, INT64_MAX)),
                                NUMBER(uids->count ? uids->items[0] : 0) };
    struct statement of_user = { HISTORY_BY_TIME("uid = ?5 AND"), arguments, 5 },
                     of_all = { HISTORY_BY_TIME(""), arguments, 4 };
    return read_rows(paging, uids->count == 1 ? &of_user : &of_all, NULL, NULL, err);
}

bool store_list_history(struct store *store, struct job_query *query, struct arena *arena, job_vector *jobs,
                        bool *more, struct error *err)
{
    struct paging paging = { store, query, arena, jobs, 0 };
    bool read = query->filter.jobs.count ? read_by_job(&paging, err) : read_by_time(&paging, err);
    *more = paging.spent >= PAGE_BUDGET;
    return read;
}

bool store_list_steps(struct store *store, const struct step_query *query, struct arena *arena,
                      struct step_page *page, struct error *err)
{
    *page = (struct step_page){ .more = true, .next_job = query->next_job, .after = query->after };
    for (uint64_t spent = 0; page->next_job < query->jobs.count; page->next_job++, page->after = 0) {
        struct rows rows =
            rows_open(store, "steps",
                      STATEMENT("SELECT record, position FROM steps WHERE job = ?1 AND position > ?2"
                                " ORDER BY position" PAGE_LIMIT,
                                NUMBER(query->jobs.items[page->next_job]), NUMBER(page->after)));
        for (spent += PASSED_ROW_COST; spent < PAGE_BUDGET && rows_next(&rows);) {
            const struct job_step *step = rows_record(&rows, &job_step_codec, arena);
            if (step)
                arena_push(arena, &page->steps, *step);
            page->after = (uint64_t)rows_number(&rows, 1);
            spent += PASSED_ROW_COST + rows.cells[0].bytes.size;
        }
        if (!rows_close(&rows, err))
            return false;
        if (spent >= PAGE_BUDGET)
            return true;
    }
    page->more = false;
    return true;
}
