#include "cli/insight/top/board.h"

#include <unistd.h>

enum {
    LOG_TAIL_BYTES = 64 << 10,
    ESCAPE = 0x1b,
};

static int rank_of(const struct job *job)
{
    return job_state_is_final(job->state) ? 2 : job->state == JOB_PENDING;
}

/* Running jobs, then those that wait, then those that have just ended with the latest first. */
static int compare_jobs(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    if (rank_of(a) != rank_of(b))
        return COMPARE(rank_of(a), rank_of(b));
    return job_state_is_final(a->state) ? COMPARE(b->id, a->id) : COMPARE(a->id, b->id);
}

static void choose_row(struct board *board, size_t row)
{
    const job_vector *jobs = &board->facts.listing.jobs;
    board->cursor = jobs->count ? MIN(row, jobs->count - 1) : 0;
    board->job = jobs->count ? jobs->items[board->cursor].id : 0;
}

static bool fetch_queue(struct board *board, struct error *err)
{
    struct board_facts *facts = &board->facts;
    uint32_t uid = geteuid();
    struct job_query query = { .filter.uids = { .items = &uid, .count = board->only_own },
                               .reach = REACH_RECENT };
    facts->cluster = client_list_cluster(board->client, &facts->arena, err);
    if (!facts->cluster || !client_list_jobs(board->client, &query, &facts->arena, &facts->listing, err))
        return false;
    vector_sort(&facts->listing.jobs, compare_jobs);
    size_t row = board->cursor;
    vector_each (job, &facts->listing.jobs)
        row = job->id == board->job ? (size_t)(job - facts->listing.jobs.items) : row;
    choose_row(board, row);
    return true;
}

static bool fetch_job(struct board *board, struct error *err)
{
    struct board_facts *facts = &board->facts;
    struct usage_request request = { { board->job }, .with_processes = board->view == BOARD_JOB };
    facts->report = client_get_usage(board->client, &request, &facts->arena, err);
    if (!facts->report || board->view == BOARD_JOB)
        return facts->report;
    struct job job = facts->report->job;
    struct job_listing listing = { { .items = &job, .count = 1 }, .now_ms = facts->report->now_ms };
    return client_explain_listed(board->client, &listing, &facts->arena, &facts->stories, err);
}

static bool fetch(struct board *board, struct error *err)
{
    if (board->view < BOARD_JOB)
        return fetch_queue(board, err);
    if (board->view != BOARD_LOG)
        return fetch_job(board, err);
    struct log_request request = { { board->job }, board->stream, -LOG_TAIL_BYTES };
    board->facts.log = client_read_log(board->client, &request, &board->facts.arena, err);
    return board->facts.log;
}

void board_refresh(struct board *board)
{
    struct error err;
    arena_free(&board->facts.arena);
    board->facts = (struct board_facts){ 0 };
    /* The screen says what is wrong, and the next refresh tries again. */
    client_set_policy(board->client, OUTAGE_FAIL);
    if (!fetch(board, &err))
        board->facts.trouble = arena_strdup(&board->facts.arena, err.text);
}

static size_t moved(size_t from, size_t last, size_t page_rows, int key)
{
    from = MIN(from, last);
    size_t step = key == BOARD_KEY_PAGE_UP || key == BOARD_KEY_PAGE_DOWN ? page_rows : 1;
    if (key == BOARD_KEY_UP || key == BOARD_KEY_PAGE_UP)
        return from - MIN(from, step);
    if (key == BOARD_KEY_DOWN || key == BOARD_KEY_PAGE_DOWN)
        return MIN(from + step, last);
    return key == BOARD_KEY_HOME ? 0 : last;
}

static void scroll(struct board *board, int key)
{
    if (board->view == BOARD_QUEUE) {
        choose_row(board, moved(board->cursor, MAX(board->body_lines, 1) - 1, board->body_rows, key));
        return;
    }
    size_t last = board->body_lines - MIN(board->body_lines, board->body_rows);
    board->top = moved(board->top, last, board->body_rows, key);
    if (board->view == BOARD_LOG && board->top == last)
        board->top = SIZE_MAX;
}

static bool go_to(struct board *board, enum board_view view)
{
    if (view >= BOARD_JOB && !board->job)
        return false;
    board->view = view;
    board->top = view == BOARD_LOG ? SIZE_MAX : 0;
    return true;
}

static int plain_key(int key)
{
    static const int others[] = {
        ['k'] = BOARD_KEY_UP,
        ['j'] = BOARD_KEY_DOWN,
        ['g'] = BOARD_KEY_HOME,
        ['G'] = BOARD_KEY_END,
        [' '] = BOARD_KEY_PAGE_DOWN,
        [ESCAPE] = BOARD_KEY_BACK,
        ['\n'] = 'u',
        ['\r'] = 'u',
        ['\t'] = 'n',
    };
    return key >= 0 && (size_t)key < COUNT_OF(others) && others[key] ? others[key] : key;
}

bool board_press(struct board *board, int key)
{
    key = plain_key(key);
    if (key >= BOARD_KEY_UP && key <= BOARD_KEY_END)
        scroll(board, key);
    switch (key) {
    case 'q':
        board->quitting = true;
        return false;
    case BOARD_KEY_BACK:
        return board->view != BOARD_QUEUE && go_to(board, BOARD_QUEUE);
    case 'n':
        return go_to(board, board->view == BOARD_NODES ? BOARD_QUEUE : BOARD_NODES);
    case 'm':
        board->only_own = !board->only_own;
        return go_to(board, BOARD_QUEUE);
    case 'u':
        return go_to(board, BOARD_JOB);
    case 'w':
        return go_to(board, BOARD_FINDINGS);
    case 'l':
    case 'e':
        board->stream = key == 'e' ? STREAM_ERR : STREAM_OUT;
        return go_to(board, BOARD_LOG);
    default:
        return false;
    }
}

void board_free(struct board *board)
{
    client_close(board->client);
    map_free(&board->user_names, free);
    arena_free(&board->facts.arena);
}
