/* Prints the tables of Grid Engine's qstat. Scripts cut these tables by position, so each column is
 * exactly where Grid Engine has it. */
#include "cli/common/show.h"
#include "cli/sge/qstat.h"
#include "model/machine_load.h"
#include "model/qsub_slots.h"

#include <string.h>

static void print_list(const char *label, const string_vector *items)
{
    show_line(stdout, "       %-18s%s", label, items->count ? items->items[0] : "");
    for (size_t i = 1; i < items->count; i++)
        show_line(stdout, "%25s%s", "", items->items[i]);
}

static void print_requests(struct arena *arena, const struct sge_row *row)
{
    const struct job *job = row->job;
    const struct qsub_spec *qsub = show_qsub(job);
    const char *predecessors = sge_job_predecessors(arena, job);
    show_line(stdout, "       Full jobname:     %s", job->spec->name);
    if (sge_row_has_started(row))
        show_line(stdout, "       Master Queue:     %s", sge_row_instance(arena, row));
    if (qsub->parallel_environment)
        show_line(stdout, "       Requested PE:     %s %s", qsub->parallel_environment, qsub->slot_range);
    if (qsub->parallel_environment && job->allocation)
        show_line(stdout, "       Granted PE:       %s %u", qsub->parallel_environment, qsub_slot_count(job));
    string_vector resources = sge_job_resources(arena, job), weighed = { 0 };
    vector_each (resource, &resources)
        arena_push(arena, &weighed, arena_printf(arena, "%s (0.000000)", *resource));
    print_list("Hard Resources:", &weighed);
    print_list("Soft Resources:", &qsub->soft_resources);
    if (qsub->queues)
        show_line(stdout, "       Hard requested queues: %s", qsub->queues);
    if (qsub->predecessors)
        show_line(stdout, "       Predecessor Jobs (request): %s", qsub->predecessors);
    if (predecessors)
        show_line(stdout, "       Predecessor Jobs: %s", predecessors);
    puts("       Binding:          NONE");
}

/* The columns that come before the queue. */
struct columns {
    struct buffer titles, cells;
};

static void columns_free(struct columns *columns)
{
    buffer_free(&columns->titles);
    buffer_free(&columns->cells);
}

static void add_columns(struct columns *columns, bool is_wanted, const char *titles, const char *cells)
{
    if (!is_wanted)
        return;
    buffer_printf(&columns->titles, "%s ", titles);
    buffer_printf(&columns->cells, "%s ", cells);
}

/* The tickets and the urgency are 0, because rota has neither. The usage is "NA", because `rota usage` has
 * the figures of a running job. */
static struct columns format_columns(const struct qstat_view *view, const struct sge_row *row)
{
    struct arena *arena = view->arena;
    const struct job *job = row->job;
    bool started = sge_row_has_started(row), urgency = view->with_urgency, priority = view->with_priority;
    struct columns out = { 0 };
    add_columns(&out, true, "job-ID  prior  ",
                short_text_printf("%7" PRIu64 " %7.5f", job_family(job), sge_row_priority(row)).text);
    add_columns(&out, urgency || priority, "nurg   ", "0.00000");
    add_columns(&out, priority, "npprior", short_text_printf("%7.5f", qstat_normalized_priority(job)).text);
    add_columns(&out, view->extended || priority, "ntckts ", "0.00000");
    add_columns(&out, urgency, "urg      rrcontr  wtcontr  dlcontr ", "       0        0        0        0");
    add_columns(&out, priority, " ppri", short_text_printf("%5d", show_qsub(job)->priority).text);
    add_columns(&out, true, "name       user        ",
                short_text_printf("%-10s %-12s", show_word(arena, job->spec->name, 10),
                                  show_word(arena, show_user(arena, job->spec->uid), 12))
                    .text);
    add_columns(
        &out, view->extended, "project          department",
        short_text_printf("%-16s defaultdep", show_word(arena, text_or(job->spec->account, "NA"), 16)).text);
    add_columns(&out, true, "state", short_text_printf("%-5s", row->state).text);
    add_columns(&out, !view->extended || urgency || priority, "submit/start at    ",
                show_date("%m/%d/%Y %H:%M:%S", started ? job->allocation->start_ms : job->submit_ms).text);
    add_columns(&out, urgency, " deadline          ", "                   ");
    add_columns(&out, view->extended, "cpu        mem     io     ",
                started ? "NA         NA      NA     " : "                          ");
    add_columns(&out, view->extended, "tckts ovrts otckt ftckt stckt share",
                "    0     0     0     0     0 0.00 ");
    return out;
}

/* `alloc` is the job's part on one node, or NULL to show the whole job. */
static void print_line(const struct qstat_view *view, const struct sge_row *row,
                       const struct node_alloc *alloc)
{
    struct arena *arena = view->arena;
    const struct job *job = row->job;
    CLEANUP(columns_free) struct columns columns = format_columns(view, row);
    int indent = (int)columns.cells.size;
    const char *instance =
        alloc ? arena_printf(arena, "%s@%s", job_partition(job), alloc->node) : sge_row_instance(arena, row);
    const char *queue = view->full ? "" : arena_printf(arena, "%-30.30s ", instance),
               *tasks = text_or(row->tasks, "");
    uint32_t slots = alloc ? qsub_alloc_slots(job, alloc) : qsub_slot_count(job);
    if (!view->each_slot) {
        show_line(stdout, "%s%s%5u %-*s", columns.cells.data, queue, slots, row->tasks ? 0 : 7, tasks);
        return;
    }
    const char *role = !alloc ? "" : alloc == job->allocation->node_allocs.items ? "MASTER" : "SLAVE";
    show_line(stdout, "%s%s%-6s %-*s", columns.cells.data, queue, role, row->tasks ? 0 : 7, tasks);
    for (uint32_t slot = 1; alloc && slot < slots; slot++)
        show_line(stdout, "%*s%sSLAVE  %-*s", indent, "", queue, row->tasks ? 0 : 7, tasks);
}

static void print_row(const struct qstat_view *view, const struct sge_row *row,
                      const struct node_alloc *alloc)
{
    if (view->each_slot && !alloc && sge_row_has_started(row)) {
        vector_each (each, &row->job->allocation->node_allocs)
            print_line(view, row, each);
    } else {
        print_line(view, row, alloc);
    }
    if (view->with_requests)
        print_requests(view->arena, row);
}

static void print_jobs(const struct qstat_view *view)
{
    if (!view->rows.count)
        return;
    CLEANUP(columns_free) struct columns columns = format_columns(view, view->rows.items);
    int width = printf("%s%-30s %s ja-task-ID \n", columns.titles.data, "queue",
                       view->each_slot ? "master" : "slots");
    show_rule('-', (size_t)width - strlen(" \n"));
    vector_each (row, &view->rows)
        print_row(view, row, NULL);
}

static void print_instance(const struct qstat_view *view, const struct instance *instance)
{
    const struct node *host = instance->host;
    sge_row_vector rows = qstat_rows_in(view, instance);
    if (view->no_empty && !rows.count)
        return;
    show_rule('-', 81);
    printf("%-30s BIP   %-14s %-8s %-13s %s\n", instance->name,
           short_text_printf("0/%u/%u", host->used_cpus, host->hardware.cpus).text,
           host->load ? short_text_printf("%.2f", machine_load_average(host->load)).text : "-NA-",
           sge_host_architecture(view->arena, host), instance->states);
    if (view->explain && host->reason)
        show_line(stdout, "\t%s", host->reason);
    if (view->with_resources) {
        string_vector lines = sge_host_resources(view->arena, view->cluster, host, view->resource_names);
        vector_each (line, &lines)
            show_line(stdout, "\t%s", *line);
    }
    vector_each (row, &rows)
        print_row(view, row, instance_alloc(view->cluster, instance, row->job));
}

static void print_full(const struct qstat_view *view)
{
    puts("queuename                      qtype resv/used/tot. load_avg arch          states");
    vector_each (instance, &view->instances)
        print_instance(view, instance);
    bool begun = false;
    vector_each (row, &view->rows) {
        if (sge_row_has_started(row))
            continue;
        if (!begun) {
            putchar('\n');
            show_rule('#', 76);
            puts(" - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS");
            show_rule('#', 76);
        }
        begun = true;
        print_row(view, row, NULL);
    }
}

static void print_queues(const struct qstat_view *view)
{
    puts("CLUSTER QUEUE                   CQLOAD   USED    RES  AVAIL  TOTAL aoACDS  cdsuE  ");
    show_rule('-', 80);
    for (size_t index = 0; index < view->instances.count;) {
        struct queue_summary queue = qstat_summarize(view, &index);
        printf("%-30s %7.2f %6" PRIu64 "      0 %6" PRIu64 " %6" PRIu64 "      0 %6" PRIu64 " \n", queue.name,
               queue.load / (double)MAX(queue.total, 1), queue.used, queue.available, queue.total,
               queue.unusable);
    }
}

void qstat_print_table(const struct qstat_view *view)
{
    (view->by_queue ? print_queues : view->full ? print_full : print_jobs)(view);
}
