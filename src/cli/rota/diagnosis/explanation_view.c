/* Lays out a job's headline and findings, for `rota why`, `rota usage` and `rota top`. */
#include "cli/rota/diagnosis/mask.h"
#include "cli/rota/diagnosis/views.h"
#include "client/rerun_advice.h"
#include "client/state_counts.h"
#include "core/explain/format.h"
#include "core/explain/thresholds.h"

#include <unistd.h>

enum {
    MAX_NAME = 60,
    MAX_ITEMS = 10,
    MAX_ITEM_COLUMNS = 200,
    MIN_WAIT_SHOWN_MS = 1000,
};

enum style view_state_style(enum job_state state)
{
    if (state == JOB_RUNNING || state == JOB_COMPLETING || state == JOB_COMPLETED)
        return STYLE_GOOD;
    bool mild = !job_state_is_final(state) || state == JOB_CANCELLED || state == JOB_PREEMPTED ||
                state == JOB_REQUEUED;
    return mild ? STYLE_WARNING : STYLE_BAD;
}

static const char *shortened(struct arena *arena, const char *text, size_t columns)
{
    size_t size = mask_fit(text, columns);
    return arena_printf(arena, "%.*s%s", (int)size, text, text[size] ? "..." : "");
}

/* Returns a sentence such as " Its wait: 3 min held and 2 min in line.", or "" if the wait was too short
 * to mention. */
static const char *describe_wait(struct arena *arena, const struct job *job, int64_t now_ms)
{
    struct wait_times times = job_wait_times(job, now_ms);
    const struct {
        int64_t ms;
        const char *how;
    } parts[] = { { times.held_ms, "held" },
                  { times.dependency_ms, "for other jobs" },
                  { times.begin_ms, "for its start time" },
                  { times.in_line_ms, "in line" } };
    string_vector phrases = { 0 };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].ms >= MIN_WAIT_SHOWN_MS)
            arena_push(arena, &phrases,
                       arena_printf(arena, "%s %s", format_span(parts[i].ms).text, parts[i].how));
    }
    if (!phrases.count)
        return "";
    return arena_printf(arena, " Its wait%s: %s.", job->state == JOB_PENDING ? " so far" : "",
                        format_list(arena, &phrases, "and"));
}

static const char *describe_run(struct arena *arena, const struct job *job, int64_t now_ms)
{
    if (!job->allocation)
        return "";
    string_vector nodes = { 0 };
    vector_each (alloc, &job->allocation->node_allocs)
        arena_push(arena, &nodes, alloc->node);
    return arena_printf(
        arena, " %s %s on %s%s%s.", job_state_is_final(job->state) ? "It ran" : "It has run",
        format_span(job_elapsed_ms(job, now_ms)).text, format_nodes(arena, &nodes),
        job->attempt > 1 ? short_text_printf(", in attempt %u", job->attempt).text : "",
        job->spec->git_commit ? short_text_printf(", from commit %.7s", job->spec->git_commit).text : "");
}

void view_headline(struct page *page, const struct job *job, const struct explanation_group *explained,
                   int64_t now_ms)
{
    struct arena *arena = page->arena;
    const char *name = shortened(arena, text_or(job->spec->name, ""), MAX_NAME);
    bool several = explained && explained->task_count > 1;
    page_break(page);
    if (several) {
        page_flow(page, STYLE_STRONG,
                  arena_printf(arena, "Array %" PRIu64 " (%s) has %u tasks %s%s:", job->array_id, name,
                               explained->task_count, state_counts_label(job->state),
                               explained->has_mixed_errors && job->state == JOB_FAILED ? " with other errors"
                                                                                       : ""));
        /* The list is never cut or wrapped, so that it can be pasted into a command. */
        page_add(page, STYLE_STRONG, " %" PRIu64 "_[%s]", job->array_id, explained->tasks);
        if (!job->task.set || !explained->explanation.findings.count)
            return;
        page_break(page);
    }
    page_flow(page, several ? STYLE_PLAIN : STYLE_STRONG,
              arena_printf(arena, "%s %s%s %s.", several ? "For example, task" : "Job", format_job(job).text,
                           several ? "" : arena_printf(arena, " (%s)", name), format_condition(arena, job)));
    const char *history =
        arena_printf(arena, "%s%s", describe_run(arena, job, now_ms), describe_wait(arena, job, now_ms));
    if (*history) {
        page_break(page);
        page_flow(page, STYLE_FAINT, history + 1);
    }
}

static void add_indented(struct page *page, const char *indent, enum style style, const char *text)
{
    page_break(page);
    page_put(page, STYLE_PLAIN, indent);
    page_flow(page, style, text);
}

static void add_finding(struct page *page, const struct finding *finding)
{
    page_break(page);
    add_indented(page, "  ", finding->needs_attention ? STYLE_BAD : STYLE_WARNING, finding->code);
    add_indented(page, "    ", STYLE_PLAIN, finding->text);
    vector_each (detail, &finding->details)
        add_indented(page, "      ", STYLE_PLAIN, *detail);
    if (finding->advice)
        add_indented(page, "    ", STYLE_ACCENT, finding->advice);
}

void view_gaps(struct page *page, const string_vector *gaps)
{
    vector_each (gap, gaps)
        add_indented(page, "", STYLE_WARNING, *gap);
}

static const char *no_findings_text(struct arena *arena, const struct explanation *explanation)
{
    const struct job *job = &explanation->job;
    if (job->state == JOB_PENDING && job->reason != REASON_NONE)
        return arena_printf(arena, "The planner's last word on it is %s.", job_reason_name(job->reason));
    if (job->state == JOB_PENDING)
        return "Nothing is in its way, so it is about to start.";
    if (job_state_is_final(job->state))
        return "Nothing needs attention.";
    return job_elapsed_ms(job, explanation->now_ms) < JUDGED_AFTER_MS ? "It is too soon to judge its use."
                                                                      : "Nothing needs attention so far.";
}

static void add_items(struct page *page, const struct explanation_group *explained)
{
    size_t count = explained->items.count;
    if (!count)
        return;
    page_break(page);
    add_indented(page, "  ", STYLE_PLAIN, count > 1 ? "Their lines of --each:" : "Its line of --each:");
    for (const struct task_item *item = explained->items.items;
         item < explained->items.items + MIN(count, MAX_ITEMS); item++) {
        page_break(page);
        page_add(page, STYLE_PLAIN, "    %u: %s", item->task,
                 shortened(page->arena, item->line, MAX_ITEM_COLUMNS));
    }
    if (count > MAX_ITEMS)
        add_indented(page, "    ", STYLE_FAINT,
                     arena_printf(page->arena, "and %zu more, which --json lists", count - MAX_ITEMS));
}

/* Only a job's owner can run it again. */
static void add_rerun(struct page *page, const struct job *job, const char *lead, struct rerun_advice advice)
{
    if (!advice.job || job->spec->uid != geteuid())
        return;
    page_break(page);
    page_break(page);
    page_put(page, STYLE_PLAIN, lead);
    page_put(page, STYLE_ACCENT, rerun_advice_command(page->arena, &advice));
}

void view_explanation_groups(struct page *page, const explanation_group_vector *explanations)
{
    if (!explanations->count)
        return;
    struct rerun_advice all = rerun_advice_for_all(page->arena, explanations);
    size_t failed = 0;
    vector_each (explained, explanations)
        failed += explanation_group_went_wrong(explained);
    vector_each (explained, explanations) {
        const struct explanation *explanation = &explained->explanation;
        if (page->lines.count)
            page_break(page);
        view_headline(page, &explanation->job, explained, explanation->now_ms);
        vector_each (finding, &explanation->findings)
            add_finding(page, finding);
        if (!explanation->findings.count && !explanation->gaps.count && explanations->count == 1)
            add_indented(page, "", STYLE_GOOD, no_findings_text(page->arena, explanation));
        view_gaps(page, &explanation->gaps);
        add_items(page, explained);
        if (!all.job || failed > 1)
            add_rerun(page, &explanation->job,
                      explained->task_count > 1 ? "  To run these again: " : "  To run it again: ",
                      rerun_advice_for_group(page->arena, explained));
    }
    const char *lead = explanations->items[0].task_count > 1 ? "To run them again: " : "To run it again: ";
    add_rerun(page, &explanations->items[0].explanation.job,
              all.only_failed ? "To run the failed tasks again: " : lead, all);
}
