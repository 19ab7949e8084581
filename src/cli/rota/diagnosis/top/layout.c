/* Lays out each view of `rota top` for a screen of a given size. */
#include "cli/rota/diagnosis/top/screen.h"
#include "cli/rota/diagnosis/views.h"
#include "model/output_errors.h"

enum {
    MAX_LOG_LINES = 1000,
};

static void add_keys(struct page *page, const struct top_screen *top)
{
    static const struct {
        const char *key, *action;
        unsigned views;
    } keys[] = {
        { "Esc", "queue", ~(1U << TOP_SCREEN_QUEUE) },
        { "Enter", "job", ~(1U << TOP_SCREEN_JOB | 1U << TOP_SCREEN_NODES) },
        { "w", "why", ~(1U << TOP_SCREEN_FINDINGS | 1U << TOP_SCREEN_NODES) },
        { "l", "log", ~(1U << TOP_SCREEN_NODES) },
        { "e", "errors", ~(1U << TOP_SCREEN_NODES) },
        { "n", "nodes", ~(1U << TOP_SCREEN_NODES) },
        { "m", "mine/all", 1U << TOP_SCREEN_QUEUE },
        { "q", "quit", ~0U },
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!(keys[i].views & 1U << top->view))
            continue;
        page_put(page, STYLE_ACCENT, keys[i].key);
        page_add(page, STYLE_PLAIN, " %s  ", keys[i].action);
    }
}

static size_t rows_for_body(const struct frame *frame, size_t rows)
{
    return MAX(rows - MIN(rows, frame->head.lines.count + frame->foot.lines.count), 1);
}

/* Only the visible rows are made, because a queue may have a hundred thousand jobs. */
static void lay_out_queue(struct top_screen *top, struct frame *frame, size_t rows)
{
    const job_vector *jobs = &top->facts.listing.jobs;
    lists_add_summary(&frame->head, top);
    lists_add_queue_heading(&frame->head);
    size_t visible = top->body_rows = rows_for_body(frame, rows);
    top->body_lines = jobs->count;
    top->top = MIN(MIN(top->top, top->cursor), jobs->count - MIN(jobs->count, visible));
    top->top = MAX(top->top + visible, top->cursor + 1) - visible;
    for (size_t i = top->top; i < MIN(top->top + visible, jobs->count); i++)
        lists_add_job(&frame->body, top, &jobs->items[i]);
    frame->highlighted = (struct maybe){ jobs->count, (int64_t)(top->cursor - top->top) };
}

static void lay_out_job(struct frame *frame, const struct usage_report *report)
{
    view_headline(&frame->head, &report->job, NULL, report->now_ms);
    view_gaps(&frame->head, &report->gaps);
    if (!report->job.allocation)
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
    string_vector lines = output_errors_last_lines(body->arena, log->data, MAX_LOG_LINES);
    vector_each (line, &lines) {
        page_break(body);
        page_flow(body, STYLE_PLAIN, *line);
    }
}

static void fill(struct top_screen *top, struct frame *frame)
{
    const struct top_screen_facts *facts = &top->facts;
    if (facts->failure) {
        page_flow(&frame->body, STYLE_BAD, facts->failure);
    } else if (top->view == TOP_SCREEN_NODES) {
        lists_add_summary(&frame->head, top);
        lists_add_nodes(&frame->head, &frame->body, &facts->cluster->nodes);
    } else if (top->view == TOP_SCREEN_JOB) {
        lay_out_job(frame, facts->report);
    } else if (top->view == TOP_SCREEN_FINDINGS) {
        view_explanation_groups(&frame->body, &facts->explanations);
    } else {
        lay_out_log(frame, facts->log);
    }
}

struct frame top_screen_lay_out(struct top_screen *top, struct page blank, size_t rows)
{
    struct frame frame = { blank, blank, blank };
    add_keys(&frame.foot, top);
    size_t above;
    if (top->view == TOP_SCREEN_QUEUE && !top->facts.failure) {
        lay_out_queue(top, &frame, rows);
        above = top->top;
    } else {
        fill(top, &frame);
        top->body_lines = frame.body.lines.count;
        top->body_rows = rows_for_body(&frame, rows);
        above = frame.first = MIN(top->top, top->body_lines - MIN(top->body_lines, top->body_rows));
    }
    if (top->body_lines > above + top->body_rows)
        page_add(&frame.foot, STYLE_FAINT, "%zu more below", top->body_lines - above - top->body_rows);
    return frame;
}
