/* rota wait: waits until jobs have ended, and shows a progress bar on a terminal. */
#include "cli/rota/diagnosis/chart.h"
#include "cli/rota/diagnosis/verbs.h"
#include "client/job_tracker.h"
#include "client/state_counts.h"
#include "core/explain/format.h"
#include "model/job_names.h"
#include "os/clock.h"

#include <unistd.h>

enum {
    REDRAW_MS = 250,
    BAR_COLUMNS = 30,
    MIN_BAR_COLUMNS = 5,
    MAX_FAILURES_NAMED = 5,
    MAX_WAITS_IN_A_ROW = 16,
    /* Until this many jobs have ended, their pace says too little about the remaining jobs. */
    MIN_ENDED_FOR_ESTIMATE = 3,
};

struct request {
    bool quiet;
};

static const struct option_def options[] = {
    { .name = "quiet", .letter = 'q', OPTION_SETS(request, quiet), .help = "print nothing" },
};

static struct state_counts state_counts_of(const struct tracker *tracker)
{
    struct state_counts counts = { 0 };
    vector_each (tracked, &tracker->jobs)
        state_counts_add(&counts, (*tracked)->job);
    return counts;
}

static const char *describe_progress(struct arena *arena, const struct state_counts *counts,
                                     uint64_t ended_before, int64_t waited_ms)
{
    AUTO_BUFFER struct buffer text = { 0 };
    buffer_printf(&text, " %" PRIu64 "/%" PRIu64, counts->ended, counts->total);
    const struct {
        uint64_t count;
        const char *label;
    } parts[] = { { counts->by_state[JOB_RUNNING], "running" },
                  { counts->ended - counts->by_state[JOB_COMPLETED], "failed" },
                  { counts->stuck, "stuck" } };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].count)
            buffer_printf(&text, ", %" PRIu64 " %s", parts[i].count, parts[i].label);
    }
    uint64_t ended_since = counts->ended - MIN(ended_before, counts->ended),
             left = counts->total - counts->ended;
    if (left && ended_since >= MIN_ENDED_FOR_ESTIMATE && !counts->stuck)
        buffer_printf(&text, ", about %s left",
                      format_span((waited_ms * (int64_t)left / (int64_t)ended_since / 1000 + 1) * 1000).text);
    return arena_strdup(arena, text.data);
}

static void draw(const struct state_counts *counts, uint64_t ended_before, int64_t waited_ms)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct page page = page_for(stderr, &arena);
    size_t width = page_layout_width(&page) - 1,
           bar = MAX(MIN(BAR_COLUMNS, width / 3), MIN(MIN_BAR_COLUMNS, width));
    chart_bar(&page, counts->ended > counts->by_state[JOB_COMPLETED] ? STYLE_WARNING : STYLE_GOOD, bar,
              (double)counts->ended / (double)counts->total);
    page_cell(&page, STYLE_PLAIN, (int)(width - bar),
              describe_progress(&arena, counts, ended_before, waited_ms));
    fputs("\r", stderr);
    page_print_line(&page.lines.items[0], stderr);
    fputs("\033[K", stderr);
}

/* With no bar to draw, there is no need to poll: the controller replies when a job or a whole array has
 * ended. Each wait is a request, so only a few jobs are awaited. They are the newest, which tend to end last.
 */
static bool sleep_until_likely_done(struct tracker *tracker, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    job_names names = job_names_of(&arena, tracker->filter.jobs.items, tracker->filter.jobs.count);
    uint64_t awaited = 0;
    uint32_t status;
    for (size_t i = tracker->jobs.count, waits = 0; i-- > 0 && waits < MAX_WAITS_IN_A_ROW;) {
        const struct job *job = tracker->jobs.items[i]->job;
        const struct named_job *family = job_names_find(&names, job_family(job));
        uint64_t id = family && family->is_whole ? family->id : job->id;
        /* The array's own id would wait for tasks that are not named, and so would a block's. */
        bool is_exact = (family && family->is_whole) || (id != job->array_id && !job->tasks);
        if (job_state_is_final(job->state) || id == awaited || !is_exact)
            continue;
        waits++;
        if (!client_wait(tracker->client, awaited = id, &status, err))
            return false;
    }
    return true;
}

static bool await_all(struct tracker *tracker, bool with_bar, struct error *err)
{
    uint64_t ended_before = state_counts_of(tracker).ended;
    int64_t start_ms = clock_steady_ms();
    bool drawn = with_bar && tracker->live_count, going = true;
    for (bool first = true; going; first = false) {
        struct state_counts counts = state_counts_of(tracker);
        if (drawn)
            draw(&counts, ended_before, clock_steady_ms() - start_ms);
        if (!tracker->live_count)
            break;
        if (!first || with_bar)
            clock_pause_ms(REDRAW_MS);
        if (!with_bar)
            going = sleep_until_likely_done(tracker, err);
        while (going && !tracker_update(tracker, err))
            going = tracker_pause_to_retry(tracker, err);
        tracker->failing_since_ms.set = false;
    }
    if (drawn)
        fputs("\n", stderr);
    return going;
}

/* Prints how the jobs ended, and returns the highest of their exit statuses. */
static int sum_up(const struct tracker *tracker, struct arena *arena, bool quiet)
{
    uint32_t status = 0;
    string_vector failed = { 0 };
    vector_each (tracked, &tracker->jobs) {
        const struct job *job = (*tracked)->job;
        struct short_text family = short_text_printf("`rota why %" PRIu64 "`", job_submitted_id(job));
        status = MAX(status, job_wait_status(job));
        if (job->state != JOB_COMPLETED && failed.count < MAX_FAILURES_NAMED &&
            !strings_contain(&failed, family.text))
            arena_push(arena, &failed, arena_strdup(arena, family.text));
    }
    struct state_counts counts = state_counts_of(tracker);
    if (!quiet)
        printf("%s.%s%s%s\n", state_counts_describe(arena, &counts), failed.count ? " See " : "",
               format_list(arena, &failed, "and"), failed.count ? "." : "");
    return (int)MIN(status, UINT8_MAX);
}

static bool list_own_jobs(struct client *client, struct arena *arena, string_vector *words, struct error *err)
{
    uint32_t uid = geteuid();
    struct job_listing listing;
    struct map seen = { 0 };
    if (!client_list_jobs(client, &(struct job_query){ .filter.uids = { .items = &uid, .count = 1 } }, arena,
                          &listing, err))
        return false;
    /* Inside a job, that job itself is left out, because the wait for it would never end. */
    const char *own = getenv("SLURM_JOB_ID");
    vector_each (job, &listing.jobs) {
        if (text_equal(own, short_text_printf("%" PRIu64, job->id).text))
            map_put_id(&seen, job_family(job), &seen);
    }
    vector_each (job, &listing.jobs) {
        if (!map_get_id(&seen, job_family(job)))
            arena_push(arena, words, arena_printf(arena, "%" PRIu64, job_family(job)));
        map_put_id(&seen, job_family(job), &seen);
    }
    map_free(&seen, NULL);
    return true;
}

int rota_wait(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Wait for jobs to end; with none named, for all of yours. The status is the highest of theirs.",
        OPTION_TABLE(options), "[JOB...]"
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    AUTO_TRACKER struct tracker tracker = { .client = client_open_to_follow(NULL, &err) };
    if (!tracker.client ||
        (!cmd->words.count && !list_own_jobs(tracker.client, cmd->arena, &cmd->words, &err)))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    if (!cmd->words.count) {
        if (!request.quiet)
            puts("You have no jobs to wait for.");
        return 0;
    }
    if (!tracker_open(&tracker, &cmd->words, cmd->arena, &err) ||
        !await_all(&tracker, !request.quiet && isatty(STDERR_FILENO), &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    return sum_up(&tracker, cmd->arena, request.quiet);
}
