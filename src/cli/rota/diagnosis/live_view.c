/* Lays out what a running job is doing now: the load on its cores and GPUs, and its processes. */
#include "cli/rota/diagnosis/chart.h"
#include "cli/rota/diagnosis/views.h"
#include "core/explain/format.h"

enum {
    CORE_LABEL_COLUMNS = 8,
    CORE_BAR_COLUMNS = 6,
    CORE_COLUMNS = CORE_LABEL_COLUMNS + CORE_BAR_COLUMNS + 5,
    MAX_INDENT = 8,
};

/* The load of a job's script and steps on one node, added up. */
struct node_load {
    const char *node;
    uint64_t memory_bytes;
    VECTOR(struct cpu_load) cpus;
    VECTOR(struct gpu_load) gpus;
};

static int compare_cpus(const void *left, const void *right)
{
    const struct cpu_load *a = left, *b = right;
    return a->core != b->core ? COMPARE(a->core, b->core) : COMPARE(a->thread, b->thread);
}

static void add_cpu(struct node_load *load, const struct cpu_load *cpu, struct arena *arena)
{
    vector_each (known, &load->cpus) {
        if (known->thread == cpu->thread) {
            known->busy_percent = MIN(known->busy_percent + cpu->busy_percent, 100);
            return;
        }
    }
    arena_push(arena, &load->cpus, *cpu);
}

static void add_run(struct node_load *load, const struct usage_snapshot *snapshot, struct arena *arena)
{
    load->memory_bytes += snapshot->memory_bytes;
    vector_each (cpu, &snapshot->cpus)
        add_cpu(load, cpu, arena);
    /* The job's own figures for its GPUs include those of its steps. */
    if (!snapshot->step.set) {
        load->gpus.items = snapshot->gpus.items;
        load->gpus.count = snapshot->gpus.count;
    }
}

static void show_cores(struct page *page, struct node_load *load)
{
    size_t per_line = MAX(page_layout_width(page) / CORE_COLUMNS, 1);
    vector_sort(&load->cpus, compare_cpus);
    for (size_t i = 0, sibling = 0; i < load->cpus.count; i++) {
        const struct cpu_load *cpu = &load->cpus.items[i];
        sibling = i && cpu[-1].core == cpu->core ? sibling + 1 : 0;
        if (i % per_line == 0)
            page_break(page);
        /* The further hardware threads of core 3 are labelled 3b, 3c and so on. */
        page_cell(page, STYLE_FAINT, -CORE_LABEL_COLUMNS,
                  short_text_printf("%s%u%.*s ", cpu->core < 100 && !sibling ? "core " : "", cpu->core,
                                    sibling > 0, &"abcdefgh"[sibling % 8])
                      .text);
        chart_bar(page, STYLE_GOOD, CORE_BAR_COLUMNS, cpu->busy_percent / 100.0);
        page_add(page, STYLE_PLAIN, " %3u%%", cpu->busy_percent);
    }
}

static void show_gpu(struct page *page, const struct gpu_load *gpu)
{
    page_break(page);
    page_cell(page, STYLE_FAINT, -CORE_LABEL_COLUMNS, short_text_printf("GPU %u ", gpu->index).text);
    if (gpu->is_unknown) {
        page_put(page, STYLE_PLAIN,
                 gpu->memory_bytes ? "the driver gives no busy time for it"
                                   : "its work cannot be told from others'");
        if (gpu->memory_bytes)
            page_add(page, STYLE_PLAIN, "  %s", format_size(gpu->memory_bytes).text);
    } else {
        chart_bar(page, STYLE_GOOD, CORE_BAR_COLUMNS, gpu->busy_percent / 100.0);
        page_add(page, STYLE_PLAIN, " %3u%%  %s of %s", gpu->busy_percent,
                 format_size(gpu->memory_bytes).text, format_size(gpu->memory_size_bytes).text);
    }
    if (gpu->sm_percent.set)
        page_add(page, STYLE_PLAIN, "  SM %" PRId64 "%%  tensor %" PRId64 "%%", gpu->sm_percent.value,
                 gpu->tensor_percent.value);
    if (gpu->power_mw.set)
        page_add(page, STYLE_PLAIN, "  %" PRId64 " W", (gpu->power_mw.value + 500) / 1000);
    page_add(page, STYLE_PLAIN, "  %s", text_or(gpu->model, ""));
}

static void show_node(struct page *page, const struct job *job, struct node_load *load)
{
    page_break(page);
    page_put(page, STYLE_STRONG, load->node);
    page_add(page, STYLE_PLAIN, ": %s of memory in use", format_size(load->memory_bytes).text);
    vector_each (alloc, &job->allocation->node_allocs) {
        if (text_equal(alloc->node, load->node) && alloc->memory_bytes)
            page_add(page, STYLE_PLAIN, ", of %s", format_size(alloc->memory_bytes).text);
    }
    show_cores(page, load);
    vector_each (gpu, &load->gpus)
        show_gpu(page, gpu);
}

void view_nodes_load(struct page *page, const struct usage_report *report)
{
    VECTOR(struct node_load) loads = { 0 };
    vector_each (live, &report->live) {
        if (!loads.count || !text_equal(loads.items[loads.count - 1].node, live->node))
            arena_push(page->arena, &loads, (struct node_load){ live->node });
        add_run(&loads.items[loads.count - 1], &live->snapshot, page->arena);
    }
    if (loads.count)
        page_break(page);
    vector_each (load, &loads)
        show_node(page, &report->job, load);
}

static void add_process_row(struct page *page, enum style style, const char *const cells[])
{
    static const int columns[] = { 9, 6, -8, -2, -6, -10, -5 };
    size_t taken = 1;
    page_break(page);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        page_cell(page, style, columns[i], cells[i]);
        taken += (size_t)abs(columns[i]);
    }
    page_put(page, STYLE_PLAIN, " ");
    page_cell(page, style, (int)(page_layout_width(page) - MIN(taken, page_layout_width(page))),
              cells[COUNT_OF(columns)]);
}

void view_processes(struct page *page, const struct usage_report *report)
{
    bool headed = false;
    vector_each (live, &report->live) {
        struct maybe step = live->snapshot.step;
        vector_each (process, &live->snapshot.processes) {
            if (!headed) {
                page_break(page);
                add_process_row(
                    page, STYLE_STRONG,
                    (const char *[]){ "NODE", "STEP", "PID", "S", "CPU", "MEMORY", "THR", "COMMAND" });
            }
            headed = true;
            const char *command = arena_printf(page->arena, "%*s%s", 2 * (int)MIN(process->depth, MAX_INDENT),
                                               "", text_or(process->command, ""));
            add_process_row(
                page, STYLE_PLAIN,
                (const char *[]){ live->node,
                                  step.set ? short_text_printf("%" PRId64, step.value).text : "batch",
                                  short_text_printf("%u", process->pid).text,
                                  short_text_printf("%c", (char)process->state).text,
                                  short_text_printf("%u%%", process->busy_percent).text,
                                  format_size(process->rss_bytes).text,
                                  short_text_printf("%u", process->threads).text, command });
        }
    }
}
