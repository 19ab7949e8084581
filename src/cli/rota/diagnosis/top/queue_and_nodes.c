/* Lays out the lists of `rota top`: the summary, the queue and the nodes. */
#include "base/duration.h"
#include "base/size.h"
#include "cli/rota/diagnosis/chart.h"
#include "cli/rota/diagnosis/top/screen.h"
#include "cli/rota/diagnosis/views.h"
#include "client/node_state.h"
#include "client/state_counts.h"
#include "core/explain/format.h"
#include "model/machine_load.h"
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
    const int columns[] = { 8 + spare / 6, 6 + spare / 8, 10 + spare / 4, 9 + MIN(spare / 8, 4), -7, -5, -6,
                            -10,           11 + spare / 4 };
    page_break(page);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        page_put(page, STYLE_PLAIN, i ? " " : "");
        page_cell(page, i == STATE_COLUMN ? state_style : style, columns[i], cells[i]);
    }
}

void lists_add_queue_heading(struct page *page)
{
    add_queue_row(
        page, STYLE_STRONG, STYLE_STRONG,
        (const char *[]){ "JOB", "USER", "NAME", "STATE", "CPUS", "MEM", "GPUS", "TIME", "WHERE, WHY" });
}

static const char *owner_of(struct top_screen *top, const struct job *job, struct arena *arena)
{
    char *name = map_get_id(&top->user_names, job->spec->uid);
    if (!name)
        map_put_id(&top->user_names, job->spec->uid,
                   name = xasprintf("%s", user_name(arena, job->spec->uid)));
    return name;
}

/* Returns "0.9/4" for a job that keeps 0.9 of its 4 CPUs or GPUs busy, or else what the job holds or asks
 * for. */
static struct short_text use_text(bool is_measured, double busy, uint32_t held)
{
    if (is_measured)
        return short_text_printf("%.*f/%u", held < 100, busy, MAX(held, 1));
    return held ? short_text_printf("%u", held) : (struct short_text){ "" };
}

static struct short_text memory_text(uint64_t bytes)
{
    return bytes < 1000 * MIB ? short_text_printf("%" PRIu64 "M", bytes / MIB)
                              : short_text_printf("%sG", format_decimal((double)bytes / GIB).text);
}

void lists_add_job(struct page *page, struct top_screen *top, const struct job *job)
{
    AUTO_BUFFER struct buffer place = { 0 };
    if (job->allocation)
        job_format_nodes(job, &place);
    else if (job->state == JOB_PENDING)
        buffer_add(&place, job_reason_name(job->reason));
    const struct job_use *known = map_get_id(&top->job_uses, job->id);
    struct job_use use = known && known->is_measured ? *known : (struct job_use){ 0 };
    add_queue_row(
        page, job_state_is_final(job->state) ? STYLE_FAINT : STYLE_PLAIN, view_state_style(job->state),
        (const char *[]){
            format_job(job).text, owner_of(top, job, page->arena), text_or(job->spec->name, ""),
            job_state_name(job->state), use_text(use.is_measured, use.busy_cpus, job_cpu_count(job)).text,
            use.is_measured ? memory_text(use.memory_bytes).text : "",
            use_text(use.has_gpus, use.busy_gpus, job_gpu_count(job)).text,
            job->allocation ? duration_text(job_elapsed_ms(job, top->facts.listing.now_ms) / 1000).text : "",
            buffer_text(&place) });
}

void lists_add_nodes(struct page *head, struct page *body, const node_vector *nodes)
{
    static const int columns[] = { 11, 12, 17, 19, 13, 7, 9, 6 };
    static const char *const headings[] = { "NODE", "STATE", "CPUS", "MEMORY",
                                            "GPUS", "LOAD",  "FREE", "REASON" };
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
        page_cell(body, STYLE_PLAIN, columns[5],
                  node->load ? short_text_printf("%.2f", machine_load_average(node->load)).text : "-");
        page_cell(body, STYLE_PLAIN, columns[6], node->load ? format_size(node->load->free_bytes).text : "-");
        page_put(body, STYLE_PLAIN, text_or(node->reason, ""));
    }
}
