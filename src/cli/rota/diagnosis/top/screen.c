#include "cli/rota/diagnosis/top/screen.h"

#include <unistd.h>

enum {
    LOG_TAIL_BYTES = 64 << 10,
    ESCAPE = 0x1b,
};

static int rank_of(const struct job *job)
{
    return job_state_is_final(job->state) ? 2 : job->state == JOB_PENDING;
}

/* Running jobs come first, and then waiting jobs. The jobs that have just ended come last, the newest
 * first. */
static int compare_jobs(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    if (rank_of(a) != rank_of(b))
        return COMPARE(rank_of(a), rank_of(b));
    return job_state_is_final(a->state) ? COMPARE(b->id, a->id) : COMPARE(a->id, b->id);
}

static void choose_row(struct top_screen *top, size_t row)
{
    const job_vector *jobs = &top->facts.listing.jobs;
    top->cursor = jobs->count ? MIN(row, jobs->count - 1) : 0;
    top->job = jobs->count ? jobs->items[top->cursor].id : 0;
}

static bool fetch_queue(struct top_screen *top, struct error *err)
{
    struct top_screen_facts *facts = &top->facts;
    uint32_t uid = geteuid();
    struct job_query query = { .filter.uids = { .items = &uid, .count = top->only_own },
                               .reach = REACH_RECENT };
    facts->cluster = client_list_cluster(top->client, &facts->arena, err);
    if (!facts->cluster || !client_list_jobs(top->client, &query, &facts->arena, &facts->listing, err))
        return false;
    vector_sort(&facts->listing.jobs, compare_jobs);
    size_t row = top->cursor;
    vector_each (job, &facts->listing.jobs)
        row = job->id == top->job ? (size_t)(job - facts->listing.jobs.items) : row;
    choose_row(top, row);
    if (top->view == TOP_SCREEN_QUEUE)
        job_uses_refresh(top);
    return true;
}

static bool fetch_job(struct top_screen *top, struct error *err)
{
    struct top_screen_facts *facts = &top->facts;
    struct usage_request request = { { top->job }, .with_processes = top->view == TOP_SCREEN_JOB };
    facts->report = client_get_usage(top->client, &request, &facts->arena, err);
    if (!facts->report || top->view == TOP_SCREEN_JOB)
        return facts->report;
    struct job job = facts->report->job;
    struct job_listing listing = { { .items = &job, .count = 1 }, .now_ms = facts->report->now_ms };
    return client_explain_listed(top->client, &listing, &facts->arena, &facts->explanations, err);
}

static bool fetch(struct top_screen *top, struct error *err)
{
    if (top->view < TOP_SCREEN_JOB)
        return fetch_queue(top, err);
    if (top->view != TOP_SCREEN_LOG)
        return fetch_job(top, err);
    struct log_request request = { { top->job }, top->stream, -LOG_TAIL_BYTES };
    top->facts.log = client_read_log(top->client, &request, &top->facts.arena, err);
    return top->facts.log;
}

void top_screen_refresh(struct top_screen *top)
{
    struct error err;
    arena_free(&top->facts.arena);
    top->facts = (struct top_screen_facts){ 0 };
    /* A request does not wait out an outage, because the screen shows the error and the next refresh tries
     * again. */
    client_set_policy(top->client, OUTAGE_FAIL);
    if (!fetch(top, &err))
        top->facts.failure = arena_strdup(&top->facts.arena, err.text);
}

static size_t moved(size_t from, size_t last, size_t page_rows, int key)
{
    from = MIN(from, last);
    size_t step = key == TOP_SCREEN_KEY_PAGE_UP || key == TOP_SCREEN_KEY_PAGE_DOWN ? page_rows : 1;
    if (key == TOP_SCREEN_KEY_UP || key == TOP_SCREEN_KEY_PAGE_UP)
        return from - MIN(from, step);
    if (key == TOP_SCREEN_KEY_DOWN || key == TOP_SCREEN_KEY_PAGE_DOWN)
        return MIN(from + step, last);
    return key == TOP_SCREEN_KEY_HOME ? 0 : last;
}

static void scroll(struct top_screen *top, int key)
{
    if (top->view == TOP_SCREEN_QUEUE) {
        choose_row(top, moved(top->cursor, MAX(top->body_lines, 1) - 1, top->body_rows, key));
        return;
    }
    size_t last = top->body_lines - MIN(top->body_lines, top->body_rows);
    top->top = moved(top->top, last, top->body_rows, key);
    if (top->view == TOP_SCREEN_LOG && top->top == last)
        top->top = SIZE_MAX;
}

static bool go_to(struct top_screen *top, enum top_screen_view view)
{
    if (view >= TOP_SCREEN_JOB && !top->job)
        return false;
    top->view = view;
    top->top = view == TOP_SCREEN_LOG ? SIZE_MAX : 0;
    return true;
}

static int plain_key(int key)
{
    static const int others[] = {
        ['k'] = TOP_SCREEN_KEY_UP,
        ['j'] = TOP_SCREEN_KEY_DOWN,
        ['g'] = TOP_SCREEN_KEY_HOME,
        ['G'] = TOP_SCREEN_KEY_END,
        [' '] = TOP_SCREEN_KEY_PAGE_DOWN,
        [ESCAPE] = TOP_SCREEN_KEY_BACK,
        ['\n'] = 'u',
        ['\r'] = 'u',
        ['\t'] = 'n',
    };
    return key >= 0 && (size_t)key < COUNT_OF(others) && others[key] ? others[key] : key;
}

bool top_screen_press(struct top_screen *top, int key)
{
    key = plain_key(key);
    if (key >= TOP_SCREEN_KEY_UP && key <= TOP_SCREEN_KEY_END)
        scroll(top, key);
    switch (key) {
    case 'q':
        top->quitting = true;
        return false;
    case TOP_SCREEN_KEY_BACK:
        return top->view != TOP_SCREEN_QUEUE && go_to(top, TOP_SCREEN_QUEUE);
    case 'n':
        return go_to(top, top->view == TOP_SCREEN_NODES ? TOP_SCREEN_QUEUE : TOP_SCREEN_NODES);
    case 'm':
        top->only_own = !top->only_own;
        return go_to(top, TOP_SCREEN_QUEUE);
    case 'u':
        return go_to(top, TOP_SCREEN_JOB);
    case 'w':
        return go_to(top, TOP_SCREEN_FINDINGS);
    case 'l':
    case 'e':
        top->stream = key == 'e' ? STREAM_ERR : STREAM_OUT;
        return go_to(top, TOP_SCREEN_LOG);
    default:
        return false;
    }
}

void top_screen_free(struct top_screen *top)
{
    client_close(top->client);
    map_free(&top->user_names, free);
    map_free(&top->job_uses, free);
    arena_free(&top->facts.arena);
}
