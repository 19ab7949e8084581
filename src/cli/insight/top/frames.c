/* Laying each view out for a screen of some size. */
#include "cli/insight/top/board.h"
#include "cli/insight/views.h"
#include "core/explain/error_lines.h"

enum {
    MOST_LOG_LINES = 1000,
    LONGEST_LOG_LINE = 1000,
};

static void add_keys(struct page *page, const struct board *board)
{
    static const struct {
        const char *key, *deed;
        unsigned views;
    } keys[] = {
        { "Esc", "queue", ~(1U << BOARD_QUEUE) },
        { "Enter", "job", ~(1U << BOARD_JOB | 1U << BOARD_NODES) },
        { "w", "why", ~(1U << BOARD_FINDINGS | 1U << BOARD_NODES) },
        { "l", "log", ~(1U << BOARD_NODES) },
        { "e", "errors", ~(1U << BOARD_NODES) },
        { "n", "nodes", ~(1U << BOARD_NODES) },
        { "m", "mine/all", 1U << BOARD_QUEUE },
        { "q", "quit", ~0U },
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!(keys[i].views & 1U << board->view))
            continue;
        page_put(page, STYLE_ACCENT, keys[i].key);
        page_add(page, STYLE_PLAIN, " %s  ", keys[i].deed);
    }
}

static size_t rows_for_body(const struct frame *frame, size_t rows)
{
    return MAX(rows - MIN(rows, frame->head.lines.count + frame->foot.lines.count), 1);
}

/* Only the rows in sight are made, since a queue may have a hundred thousand. */
static void lay_out_queue(struct board *board, struct frame *frame, size_t rows)
{
    const job_vector *jobs = &board->facts.listing.jobs;
    lists_add_summary(&frame->head, board);
    lists_add_queue_heading(&frame->head);
    size_t room = board->body_rows = rows_for_body(frame, rows);
    board->body_lines = jobs->count;
    board->top = MIN(MIN(board->top, board->cursor), jobs->count - MIN(jobs->count, room));
    board->top = MAX(board->top + room, board->cursor + 1) - room;
    for (size_t i = board->top; i < MIN(board->top + room, jobs->count); i++)
        lists_add_job(&frame->body, board, &jobs->items[i]);
    frame->highlighted = (struct maybe){ jobs->count, (int64_t)(board->cursor - board->top) };
}

static void lay_out_job(struct frame *frame, const struct usage_report *report)
{
    view_headline(&frame->head, &report->job, NULL, report->now_ms);
    view_gaps(&frame->head, &report->gaps);
    if (!report->job.run)
        return;
    view_figures(&frame->body, report);
    view_charts(&frame->body, report);
    view_nodes_load(&frame->body, report);
    view_processes(&frame->body, report);
    view_steps(&frame->body, report);
}

static void lay_out_log(struct frame *frame, const struct log_piece *log)
{
    struct page *body = &frame->body;
    if (log->path)
        page_add(&frame->head, STYLE_STRONG, "%s:%s%s", log->node, log->path,
                 log->exists ? "" : " does not exist");
    else
        page_put(&frame->head, STYLE_STRONG, "It has not started, so it has no output.");
    string_vector lines = error_lines_last(body->arena, log->data, MOST_LOG_LINES, LONGEST_LOG_LINE);
    vector_each (line, &lines) {
        page_break(body);
        page_flow(body, STYLE_PLAIN, *line);
    }
}

static void fill(struct board *board, struct frame *frame)
{
    const struct board_facts *facts = &board->facts;
    if (facts->trouble) {
        page_flow(&frame->body, STYLE_BAD, facts->trouble);
    } else if (board->view == BOARD_NODES) {
        lists_add_summary(&frame->head, board);
        lists_add_nodes(&frame->head, &frame->body, &facts->cluster->nodes);
    } else if (board->view == BOARD_JOB) {
        lay_out_job(frame, facts->report);
    } else if (board->view == BOARD_FINDINGS) {
        view_stories(&frame->body, &facts->stories);
    } else {
        lay_out_log(frame, facts->log);
    }
}

struct frame board_lay_out(struct board *board, struct page blank, size_t rows)
{
    struct frame frame = { blank, blank, blank };
    add_keys(&frame.foot, board);
    size_t above;
    if (board->view == BOARD_QUEUE && !board->facts.trouble) {
        lay_out_queue(board, &frame, rows);
        above = board->top;
    } else {
        fill(board, &frame);
        board->body_lines = frame.body.lines.count;
        board->body_rows = rows_for_body(&frame, rows);
        above = frame.first = MIN(board->top, board->body_lines - MIN(board->body_lines, board->body_rows));
    }
    if (board->body_lines > above + board->body_rows)
        page_add(&frame.foot, STYLE_FAINT, "%zu more below", board->body_lines - above - board->body_rows);
    return frame;
}
