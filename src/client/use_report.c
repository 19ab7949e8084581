#include "client/use_report.h"

#include "base/size.h"
#include "base/text.h"
#include "client/attempts.h"
#include "client/counted_use.h"
#include "model/money.h"
#include "os/users.h"

#include <string.h>

#define HOUR_MS 3.6e6

static const char *const key_names[USE_KEY_COUNT] = {
    [USE_BY_USER] = "user", [USE_BY_ACCOUNT] = "account", [USE_BY_PARTITION] = "partition",
    [USE_BY_NAME] = "name", [USE_BY_JOB] = "job",
};

const char *use_key_name(enum use_key key)
{
    return key_names[key];
}

bool use_key_parse(const char *text, enum use_key *key, struct error *err)
{
    for (*key = 0; *key < USE_KEY_COUNT; ++*key) {
        if (text_equal_nocase(text, key_names[*key]))
            return true;
    }
    return error_set(err, ERR_SYNTAX,
                     "cannot group by \"%.60s\"; choose user, account, partition, name or job", text);
}

static void add_amount(struct use_amount *amount, double allocated, bool measured, double used)
{
    amount->allocated += allocated;
    amount->used += measured ? used : 0;
    amount->wasted += measured ? MAX(allocated - used, 0) : 0;
}

void use_row_add(struct use_row *row, const struct job *job, int64_t since_ms, int64_t until_ms)
{
    int64_t start_ms = job->allocation->start_ms, end_ms = maybe_or(job->end_ms, start_ms);
    int64_t inside_ms = MAX(MIN(end_ms, until_ms) - MAX(start_ms, since_ms), 0);
    double part = end_ms > start_ms ? (double)inside_ms / (double)(end_ms - start_ms) : 1;
    double hours = part * (double)job_elapsed_ms(job, end_ms) / HOUR_MS;
    struct usage usage = job_usage(job);
    /* What a running job has used so far is known only to its nodes. */
    bool has_ended = job_state_is_final(job->state);
    usage = has_ended ? usage : (struct usage){ 0 };
    bool measured = usage.source != USAGE_NONE;
    uint64_t memory_bytes = job_memory_bytes(job);
    struct resource_time held = job_resource_time(job, end_ms);

    row->jobs++;
    row->cost += part * money_units(held.cost);
    row->failed +=
        has_ended && job->state != JOB_COMPLETED && job->state != JOB_CANCELLED && job->state != JOB_REQUEUED;
    row->wait_s += (double)job->waited.in_line_ms / 1000;
    add_amount(&row->cpu, part * (double)held.cpu_ms / HOUR_MS, measured,
               part * (double)usage_cpu_us(&usage) / 1000 / HOUR_MS);
    add_amount(&row->memory, part * (double)held.memory_mib_ms / 1024 / HOUR_MS, measured,
               hours * (double)MIN(usage.memory_peak_bytes, memory_bytes) / GIB);
    /* A share may keep its GPU busier than its part, but cannot use more hours than it holds. */
    double gpu_hours = part * (double)held.gpu_ms / HOUR_MS;
    add_amount(&row->gpu, gpu_hours, usage.gpu_watched_ms > usage.gpu_unknown_ms,
               MIN(hours * usage.gpus * (double)usage.gpu_busy_ms / (double)MAX(usage.gpu_watched_ms, 1),
                   gpu_hours));
    row->gpu_kwh += part * (double)usage.gpu_energy_mj / 1000 / HOUR_MS;
    row->gpu_activity_ms += (uint64_t)(part * (double)usage.gpu_activity_ms);
    row->gpu_sm_ms += (uint64_t)(part * (double)usage.gpu_sm_ms);
    row->gpu_tensor_ms += (uint64_t)(part * (double)usage.gpu_tensor_ms);
}

/* A user's key is the uid, because looking up a name may need a directory server. */
static const char *key_of(enum use_key by, const struct job *job, struct arena *arena)
{
    switch (by) {
    case USE_BY_USER:
        return arena_printf(arena, "%u", job->spec->uid);
    case USE_BY_ACCOUNT:
        return text_or(job->spec->account, "");
    case USE_BY_PARTITION:
        return text_or(job_partition(job), "");
    case USE_BY_JOB:
        return job_label(arena, job);
    case USE_BY_NAME:
        break;
    }
    return text_or(job->spec->name, "");
}

static void add_to_intervals(struct use_report *report, const struct job *job)
{
    int64_t count = (int64_t)report->intervals.count, period_ms = report->until_ms - report->since_ms;
    int64_t first = count ? MAX(job->allocation->start_ms - report->since_ms, 0) * count / period_ms : 0;
    for (int64_t i = first; i < count; i++) {
        int64_t since_ms = report->since_ms + i * period_ms / count;
        if (i > first && since_ms >= job->end_ms.value)
            return;
        use_row_add(&report->intervals.items[i], job, since_ms,
                    report->since_ms + (i + 1) * period_ms / count);
    }
}

static void add_attempt(struct use_report *report, struct map *rows, struct job whole, int64_t now_ms,
                        struct arena *arena)
{
    AUTO_ARENA struct arena scratch = { 0 };
    whole.end_ms = maybe_of(maybe_or(whole.end_ms, now_ms));
    const struct job *job = job_counted_part(&scratch, &whole);
    if (!job || job->allocation->start_ms > report->until_ms || job->end_ms.value < report->since_ms)
        return;
    const char *key = key_of(report->by, job, &scratch);
    struct use_row *row = map_get_text(rows, key);
    if (!row) {
        map_put_text(rows, key, row = arena_new(arena, struct use_row));
        row->key = report->by == USE_BY_USER ? user_name(arena, job->spec->uid) : arena_strdup(arena, key);
        row->job_name = report->by == USE_BY_JOB ? arena_strdup(arena, job->spec->name) : NULL;
        row->uid = job->spec->uid;
        arena_push(arena, &report->rows, row);
    }
    use_row_add(row, job, report->since_ms, report->until_ms);
    use_row_add(&report->total, job, report->since_ms, report->until_ms);
    add_to_intervals(report, job);
}

static double part_of(const struct use_amount *amount, const struct use_amount *total)
{
    return total->allocated > 0 ? amount->allocated / total->allocated : 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct use_row *a = *(struct use_row *const *)left, *b = *(struct use_row *const *)right;
    int by_size = COMPARE(b->size, a->size);
    return by_size ? by_size : strcmp(a->key, b->key);
}

bool client_report_use(struct client *client, const struct job_filter *filter, struct arena *arena,
                       struct use_report *report, struct error *err)
{
    struct job_query query = { *filter, REACH_HISTORY, maybe_of(report->since_ms),
                               maybe_of(report->until_ms) };
    struct map rows = { 0 };
    struct attempts attempts = attempts_open(client, &query);
    for (const struct job *job; (job = attempts_next(&attempts, err));)
        add_attempt(report, &rows, *job, attempts.page->now_ms, arena);
    map_free(&rows, NULL);
    vector_each (row, &report->rows)
        (*row)->size =
            MAX(part_of(&(*row)->cpu, &report->total.cpu), part_of(&(*row)->gpu, &report->total.gpu));
    vector_sort(&report->rows, compare_rows);
    return attempts_close(&attempts);
}
