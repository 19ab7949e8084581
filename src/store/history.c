/* Paged reading of ended attempts. A page is short, because commits wait behind it. */
#include "store/database.h"

#include "base/size.h"

/* What one page may cost: a row that is decoded counts its size, and one that is passed over a little. */
#define PAGE_BUDGET (256 * KIB)
#define PASSED_ROW_COST 32

struct paging {
    struct store *store;
    struct job_query *query;
    struct arena *arena;
    job_vector *jobs;
    uint64_t spent;
};

static bool admits(const struct job_query *query, const struct job_ref *ref, const struct job *job)
{
    return maybe_or(job->end_ms, 0) >= maybe_or(query->since_ms, 0) &&
           job->submit_ms <= maybe_or(query->until_ms, INT64_MAX) && job_filter_admits(&query->filter, job) &&
           (!ref || job_ref_names(ref, job));
}

/* Reads until the rows or the budget run out. `ref` may be NULL. */
static bool read_rows(struct paging *paging, enum query query, const struct maybe *numbers, size_t count,
                      const struct job_ref *ref, struct error *err)
{
    AUTO_RESET sqlite3_stmt *statement = database_start(paging->store, (int)query, numbers, count, NULL, 0);
    for (paging->spent += PASSED_ROW_COST; paging->spent < PAGE_BUDGET;) {
        bool found;
        if (!database_step(paging->store, statement, &found, err))
            return false;
        if (!found)
            break;
        paging->query->cursor.major = (uint64_t)sqlite3_column_int64(statement, 1);
        paging->query->cursor.minor = (uint64_t)sqlite3_column_int64(statement, 2);
        paging->spent += PASSED_ROW_COST + (uint64_t)sqlite3_column_bytes(statement, 0);
        if (sqlite3_column_type(statement, 0) == SQLITE_NULL)
            continue;
        const struct job *job = database_decode(paging->store, statement, &job_codec, paging->arena, err);
        if (!job)
            return false;
        if (admits(paging->query, ref, job))
            arena_push(paging->arena, paging->jobs, *job);
    }
    return true;
}

static struct maybe state_mask(const struct job_query *query)
{
    return maybe_of(query->filter.states ? query->filter.states : UINT32_MAX);
}

/* The cursor is the index of a reference, and a position in the history. */
static bool read_by_job(struct paging *paging, struct error *err)
{
    struct job_query *query = paging->query;
    struct job_cursor *cursor = &query->cursor;
    for (; cursor->major < query->filter.jobs.count; cursor->major++, cursor->minor = 0) {
        const struct job_ref *ref = &query->filter.jobs.items[cursor->major];
        AUTO_RANGES struct ranges tasks = { 0 };
        if (ref->tasks && !ranges_parse(&tasks, ref->tasks, err))
            return false;
        struct maybe numbers[] = { maybe_of((int64_t)cursor->major),
                                   maybe_of((int64_t)cursor->minor),
                                   state_mask(query),
                                   maybe_of(maybe_or(query->since_ms, 0)),
                                   maybe_of((int64_t)ref->id),
                                   maybe_of(ref->tasks ? ranges_first(&tasks) : 0),
                                   maybe_of(ref->tasks ? ranges_last(&tasks) : RANGES_MAX_ID) };
        if (!read_rows(paging, QUERY_HISTORY_OF_JOB, numbers, COUNT_OF(numbers), ref, err))
            return false;
        if (paging->spent >= PAGE_BUDGET)
            break;
    }
    return true;
}

/* The cursor is an end time, and a position in the history. */
static bool read_by_time(struct paging *paging, struct error *err)
{
    const struct job_query *query = paging->query;
    const u32_vector *uids = &query->filter.uids;
    struct maybe numbers[] = { maybe_of(MAX((int64_t)query->cursor.major, maybe_or(query->since_ms, 0))),
                               maybe_of((int64_t)query->cursor.minor),
                               state_mask(query),
                               { 0 },
                               { uids->count == 1, uids->count ? uids->items[0] : 0 } };
    return read_rows(paging, uids->count == 1 ? QUERY_HISTORY_OF_USER : QUERY_HISTORY, numbers,
                     COUNT_OF(numbers), NULL, err);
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
        struct maybe numbers[] = { maybe_of((int64_t)query->jobs.items[page->next_job]),
                                   maybe_of((int64_t)page->after) };
        AUTO_RESET sqlite3_stmt *statement =
            database_start(store, QUERY_STEPS, numbers, COUNT_OF(numbers), NULL, 0);
        for (bool found; (spent += PASSED_ROW_COST) < PAGE_BUDGET;) {
            if (!database_step(store, statement, &found, err))
                return false;
            if (!found)
                break;
            const struct job_step *step = database_decode(store, statement, &job_step_codec, arena, err);
            if (!step)
                return false;
            arena_push(arena, &page->steps, *step);
            page->after = (uint64_t)sqlite3_column_int64(statement, 1);
            spent += (uint64_t)sqlite3_column_bytes(statement, 0);
        }
        if (spent >= PAGE_BUDGET)
            return true;
    }
    page->more = false;
    return true;
}

bool store_read_series(struct store *store, uint64_t job, uint32_t attempt, struct arena *arena,
                       series_vector *series, struct error *err)
{
    struct maybe numbers[] = { maybe_of((int64_t)job), maybe_of(attempt) };
    AUTO_RESET sqlite3_stmt *statement = database_start(store, QUERY_SERIES, numbers, 2, NULL, 0);
    for (bool found; database_step(store, statement, &found, err);) {
        if (!found)
            return true;
        const struct usage_series *part = database_decode(store, statement, &usage_series_codec, arena, err);
        if (!part)
            break;
        arena_push(arena, series, *part);
    }
    return false;
}
