/* Lays out the lists of `rota top`: the summary, the queue and the nodes. */
#include "base/duration.h"
#include "cli/rota/diagnosis/chart.h"
#include "cli/rota/diagnosis/top/screen.h"
#include "cli/rota/diagnosis/views.h"
#include "client/node_state.h"
#include "client/state_counts.h"
#include "core/explain/format.h"
#include "os/users.h"

enum {
    BAR_COLUMNS = 8,
    DEFAULT_WIDTH = 80,
};

struct amount {
    uint64_t used, total;
};

struct amounts {
    struct amount cpus, memory, gpus;
};

static void add_to_amounts(struct amounts *amounts, const struct node *node)
{
    amounts->cpus.used += node->used_cpus;
    amounts->cpus.total += node->hardware.cpus;
    amounts->memory.used += node->used_memory_bytes;
    amounts->memory.total += node->hardware.memory_bytes;
    amounts->gpus.used += gres_count(&node->used_gres, "gpu", NULL);
    amounts->gpus.total += gres_count(&node->hardware.gres, "gpu", NULL);
}

static void add_amount(struct page *page, struct amount amount, bool in_bytes, int figure_columns)
{
    double gib = 1 << 30;
    if (!amount.total) {
        page_cell(page, STYLE_PLAIN, BAR_COLUMNS + figure_columns, "");
        return;
    }
    chart_bar(page, STYLE_ACCENT, BAR_COLUMNS, (double)amount.used / (double)amount.total);
    page_cell(page, STYLE_PLAIN, figure_columns,
              in_bytes ? short_text_printf(" %s/%sG", format_decimal((double)amount.used / gib).text,
                                           format_decimal((double)amount.total / gib).text)
                             .text
                       : short_text_printf(" %" PRIu64 "/%" PRIu64, amount.used, amount.total).text);
}

void lists_add_summary(struct page *page, const struct top_screen *top)
{
    const struct top_screen_facts *facts = &top->facts;
    struct state_counts counts = { 0 };
    struct amounts amounts = { 0 };
    vector_each (job, &facts->listing.jobs) {
        if (!job_state_is_final(job->state))
            state_counts_add(&counts, job);
    }
    vector_each (node, &facts->cluster->nodes)
        add_to_amounts(&amounts, node);
    page_break(page);
    page_put(page, STYLE_STRONG, text_or(facts->cluster->cluster_name, ""));
    page_add(page, STYLE_PLAIN, ": %s; %s%s", format_count(facts->cluster->nodes.count, "node").text,
             state_counts_describe(page->arena, &counts), top->only_own ? " (yours alone)" : "");
    page_break(page);
    page_put(page, STYLE_PLAIN, "CPUs ");
    add_amount(page, amounts.cpus, false, 14);
    page_put(page, STYLE_PLAIN, "Memory ");
    add_amount(page, amounts.memory, true, 15);
    page_put(page, STYLE_PLAIN, amounts.gpus.total ? "GPUs " : "");
    add_amount(page, amounts.gpus, false, 10);
    page_break(page);
}

enum {
    STATE_COLUMN = 3
};

static void add_queue_row(struct page *page, enum style style, enum style state_style,
                          const char *const cells[])
{
    int spare = (int)(MAX(page_layout_width(page), DEFAULT_WIDTH) - DEFAULT_WIDTH);
    const int columns[] = {
        10 + spare / 8, 8 + spare / 8, 13 + spare / 3, 10 + MIN(spare / 8, 3), -4, -4, -10, 14 + spare / 4
    };
    page_break(page);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        page_put(page, STYLE_PLAIN, i ? " " : "");
        page_cell(page, i == STATE_COLUMN ? state_style : style, columns[i], cells[i]);
    }
}

void lists_add_queue_heading(struct page *page)
{
    add_queue_row(page, STYLE_STRONG, STYLE_STRONG,
                  (const char *[]){ "JOB", "USER", "NAME", "STATE", "CPUS", "GPUS", "TIME", "WHERE OR WHY" });
}

static const char *owner_of(struct top_screen *top, const struct job *job, struct arena *arena)
{
    char *name = map_get_id(&top->user_names, job->spec->uid);
    if (!name)
        map_put_id(&top->user_names, job->spec->uid,
                   name = xasprintf("%s", user_name(arena, job->spec->uid)));
    return name;
}

void lists_add_job(struct page *page, struct top_screen *top, const struct job *job)
{
    AUTO_BUFFER struct buffer place = { 0 };
    if (job->allocation)
        job_format_nodes(job, &place);
    else if (job->state == JOB_PENDING)
        buffer_add(&place, job_reason_name(job->reason));
    uint32_t gpus = job_gpu_count(job);
    add_queue_row(
        page, job_state_is_final(job->state) ? STYLE_FAINT : STYLE_PLAIN, view_state_style(job->state),
        (const char *[]){
            format_job(job).text, owner_of(top, job, page->arena), text_or(job->spec->name, ""),
            job_state_name(job->state), short_text_printf("%u", job_cpu_count(job)).text,
            gpus ? short_text_printf("%u", gpus).text : "",
            job->allocation ? duration_text(job_elapsed_ms(job, top->facts.listing.now_ms) / 1000).text : "",
            buffer_text(&place) });
}

void lists_add_nodes(struct page *head, struct page *body, const node_vector *nodes)
{
    static const int columns[] = { 11, 12, 17, 19, 13, 6 };
    static const char *const headings[] = { "NODE", "STATE", "CPUS", "MEMORY", "GPUS", "REASON" };
    page_break(head);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        page_cell(head, STYLE_STRONG, columns[i], headings[i]);
    vector_each (node, nodes) {
        struct amounts amounts = { 0 };
        add_to_amounts(&amounts, node);
        page_break(body);
        page_cell(body, STYLE_PLAIN, columns[0] - 1, node->name);
        page_put(body, STYLE_PLAIN, " ");
        page_cell(body, node_condition(node) & NODE_ATTENTION_FLAGS ? STYLE_BAD : STYLE_GOOD, columns[1],
                  node_state_word(node));
        add_amount(body, amounts.cpus, false, columns[2] - BAR_COLUMNS);
        add_amount(body, amounts.memory, true, columns[3] - BAR_COLUMNS);
        add_amount(body, amounts.gpus, false, columns[4] - BAR_COLUMNS);
        page_put(body, STYLE_PLAIN, text_or(node->reason, ""));
    }
}
