/* This file imports ended jobs. It asks sacct for one week at a time, because slurmdbd holds each answer in
 * memory, and refuses one that is too large. */
#include "cli/rota/import/parts.h"

#include "base/map.h"
#include "cli/rota/import/sacct_records.h"
#include "os/clock.h"
#include "wire/maintenance_requests.h"

#include <sys/random.h>
#include <time.h>

enum {
    DAY_S = 24 * 3600,
    FIRST_SLURM_S = 1041379200, /* Slurm has no records from before 2003. */
    MAX_BATCH_PARTS = 10000,    /* A batch is sent early once it has this many steps and node allocations. */
    PROGRESS_MS = 2000,
};

struct history {
    struct import *import;
    /* sacct quotes nothing. With a separator that nobody could know, no job's name can pass for other
     * columns. */
    struct short_text separator;
    struct map attempts; /* Maps a job's id to the number of its records so far. */
    struct arena arena;  /* This holds the batch. */
    struct history_import batch;
    size_t batch_parts;
    uint64_t added, present;
    u64_vector taken_ids;
    int64_t progress_ms;
};

static void history_free(struct history *history)
{
    map_free(&history->attempts, free);
    arena_free(&history->arena);
}

static struct short_text utc_text(int64_t time_s)
{
    struct short_text out;
    strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){ time_s }, &(struct tm){ 0 }));
    return out;
}

/* With final states named, sacct chooses jobs by the time of their end. */
static bool list_ended(const struct history *history, int64_t from_s, int64_t span_s, bool ids_only,
                       struct buffer *out, struct error *err)
{
    return import_ask_slurm(
        SLURM("sacct", "--allusers", "--duplicates", "--parsable2", "--noconvert", "--delimiter",
              history->separator.text, "--state=BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,RV,TO", "--starttime",
              utc_text(from_s).text, "--endtime", utc_text(from_s + span_s - 1).text, "--format",
              ids_only ? "JobIDRaw" : SACCT_IMPORT_FORMAT, ids_only ? "-Xn" : NULL),
        out, err);
}

/* Moves *from_s past the years, and then the months, in which no job ended. */
static bool skip_empty_past(const struct history *history, int64_t *from_s, int64_t now_s, struct error *err)
{
    static const int64_t span_days[] = { 365, 30 };
    AUTO_BUFFER struct buffer ids = { 0 };
    for (size_t i = 0; i < COUNT_OF(span_days); i++) {
        for (int64_t span_s = span_days[i] * DAY_S; *from_s + span_s <= now_s; *from_s += span_s) {
            if (!list_ended(history, *from_s, span_s, true, &ids, err))
                return false;
            if (ids.size)
                break;
        }
    }
    return true;
}

static bool send_batch(struct history *history, struct error *err)
{
    struct import *import = history->import;
    history->batch.next_id = import->next_id;
    history->batch.dry_run = import->dry_run;
    const struct import_result *result =
        client_call(import->client, MSG_IMPORT_HISTORY, &history->batch, MSG_IMPORTED, &history->arena, err);
    if (!result)
        return false;
    history->added += result->added;
    history->present += result->present;
    vector_each (id, &result->taken_ids)
        arena_push(import->arena, &history->taken_ids, *id);
    if (history->batch.jobs.count && clock_wall_ms() >= history->progress_ms) {
        command_note(import->cmd, "%" PRIu64 " jobs so far, up to %.10s", history->added + history->present,
                     utc_text(history->batch.jobs.items->end_ms.value / 1000).text);
        history->progress_ms = clock_wall_ms() + PROGRESS_MS;
    }
    arena_free(&history->arena);
    history->batch = (struct history_import){ 0 };
    history->batch_parts = 0;
    return true;
}

static void add_job(struct history *history, struct sacct_record *record)
{
    struct job *job = &record->job;
    uint32_t *attempts = map_get_id(&history->attempts, job->id);
    if (!attempts) {
        attempts = xcalloc(1, sizeof *attempts);
        map_put_id(&history->attempts, job->id, attempts);
    }
    job->attempt = ++*attempts;
    /* Slurm's next id is not its highest once its ids have wrapped around. */
    history->import->next_id = MAX(history->import->next_id, MAX(job->id, job->array_id) + 1);
    history->batch_parts += job->allocation ? job->allocation->node_allocs.count : 0;
    arena_push(&history->arena, &history->batch.jobs, *job);
}

static void add_steps(struct history *history, struct sacct_record *record)
{
    vector_each (step, &record->steps) {
        history->batch_parts += step->node_allocs.count;
        arena_push(&history->arena, &history->batch.steps, *step);
    }
    record->steps.count = 0;
}

static bool copy_span(struct history *history, int64_t from_s, int64_t span_s, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!list_ended(history, from_s, span_s, false, &text, err))
        return false;
    CLEANUP(sacct_table_free) struct sacct_table table;
    sacct_table_open(&table, buffer_text(&text), history->separator.text);
    struct sacct_record record;
    bool has_job = false; /* The rows of steps that follow belong to `record`. */
    while (sacct_table_has_row(&table)) {
        if (!sacct_table_read_row(&table, err))
            return error_wrap(err, "cannot read line %zu from sacct", table.line);
        struct error fault;
        bool readable = true;
        if (!sacct_row_is_step(&table)) {
            bool is_full =
                history->batch.jobs.count == IMPORT_MAX_JOBS || history->batch_parts >= MAX_BATCH_PARTS;
            if (is_full && !send_batch(history, err))
                return false;
            readable = sacct_record_read_job(&table, &history->arena, &record, &fault);
            int64_t end_s = record.job.end_ms.value / 1000;
            has_job = readable && end_s >= from_s && end_s < from_s + span_s;
            if (has_job)
                add_job(history, &record);
        } else if (has_job) {
            readable = sacct_record_read_step(&table, &history->arena, &record, &fault);
            add_steps(history, &record);
        }
        if (!readable)
            import_leave_out(history->import, "Job %s: %s", text_or(sacct_cell(&table, SACCT_JOB_ID), "?"),
                             fault.text);
    }
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void name_taken_ids(struct history *history)
{
    AUTO_BUFFER struct buffer list = { 0 };
    const u64_vector *ids = &history->taken_ids;
    vector_sort(&history->taken_ids, compare_ids);
    for (size_t first = 0, last = 0; first < ids->count; first = ++last) {
        while (last + 1 < ids->count && ids->items[last + 1] <= ids->items[last] + 1)
            last++;
        buffer_separate(&list, ",");
        buffer_printf(&list, "%" PRIu64, ids->items[first]);
        if (ids->items[last] > ids->items[first])
            buffer_printf(&list, "-%" PRIu64, ids->items[last]);
    }
    if (ids->count)
        import_leave_out(
            history->import,
            "Jobs whose ids rota has given to jobs of its own; to keep them, import into a new cluster: %s",
            buffer_text(&list));
}

bool import_history(struct import *import, struct maybe since_ms, struct error *err)
{
    uint64_t secret;
    if (getrandom(&secret, sizeof secret, 0) < 0)
        return error_errno(err, "cannot get random bytes");
    CLEANUP(history_free)
    struct history history = { import, short_text_printf("|%" PRIx64 "|", secret >> 16) };
    int64_t now_s = clock_wall_ms() / 1000, from_s = MAX(maybe_or(since_ms, 0) / 1000, FIRST_SLURM_S);
    if (!skip_empty_past(&history, &from_s, now_s, err))
        return false;
    for (int64_t week_s = INT64_C(7) * DAY_S; from_s <= now_s; from_s += week_s) {
        if (!copy_span(&history, from_s, week_s, err))
            return false;
    }
    if (!send_batch(&history, err))
        return false;
    printf("Jobs: %" PRIu64 " new, %" PRIu64 " here already\n", history.added, history.present);
    name_taken_ids(&history);
    if (history.added + history.present)
        import_leave_out(import, "Of each job: its script, its environment, its extern step, and its figures "
                                 "of disk and energy use");
    return true;
}
