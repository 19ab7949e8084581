#include "cli/pbs/queues.h"

#include "base/duration.h"
#include "cli/common/show.h"
#include "cli/pbs/job_rows.h"

#include <string.h>

struct counts {
    uint32_t total, queued, running, held, waiting, exiting;
};

/* If `queue` is NULL, the jobs of all queues are counted. */
static struct counts count_jobs(struct cluster_cache *cache, const pbs_row_vector *rows, const char *queue)
{
    struct counts counts = { 0 };
    vector_each (row, rows) {
        if (queue && cache->cluster->partitions.count > 1 && !text_equal(queue, pbs_row_queue(cache, row)))
            continue;
        counts.total++;
        ++*(row->state == 'Q'   ? &counts.queued
            : row->state == 'H' ? &counts.held
            : row->state == 'W' ? &counts.waiting
            : row->state == 'E' ? &counts.exiting
                                : &counts.running);
    }
    return counts;
}

static void add_counts(struct counts counts, struct attributes *attributes)
{
    attributes_add_number(attributes, "total_jobs", counts.total);
    attributes_add(attributes, "state_count",
                   arena_printf(attributes->arena,
                                "Transit:0 Queued:%u Held:%u Waiting:%u Running:%u Exiting:%u Begun:0",
                                counts.queued, counts.held, counts.waiting, counts.running, counts.exiting));
}

static void print_queue(struct cluster_cache *cache, const struct partition *queue, struct counts counts,
                        enum queue_layout layout, struct report *report)
{
    bool enabled = queue->state == PARTITION_UP || queue->state == PARTITION_DOWN;
    bool started = queue->state == PARTITION_UP || queue->state == PARTITION_DRAIN;
    int64_t limit_s = maybe_or(queue->max_time_s, DURATION_UNLIMITED);
    const char *limit =
        limit_s < DURATION_UNLIMITED ? arena_strdup(cache->arena, show_clock(limit_s).text) : NULL;
    const char *nodes =
        queue->max_nodes.set ? arena_printf(cache->arena, "%" PRId64, queue->max_nodes.value) : NULL;
    if (report) {
        struct attributes attributes = { cache->arena };
        attributes_add(&attributes, "queue_type", "Execution");
        add_counts(counts, &attributes);
        attributes_add(&attributes, "resources_max.walltime", limit);
        attributes_add(&attributes, "resources_max.nodect", nodes);
        attributes_add(&attributes, "enabled", enabled ? "True" : "False");
        attributes_add(&attributes, "started", started ? "True" : "False");
        report_add(report, queue->name, &attributes);
    } else if (layout == QUEUES_LIMITS) {
        printf("%-16s   --      --    %8s %4s %5u %5u   --   %c %c\n", queue->name, text_or(limit, "--   "),
               text_or(nodes, "-- "), counts.running + counts.exiting,
               counts.total - counts.running - counts.exiting, enabled ? 'E' : 'D', started ? 'R' : 'S');
    } else {
        printf("%-16s %5u %5u %3s %3s %5u %5u %5u %5u %5u %5u Exec\n", queue->name, 0U, counts.total,
               enabled ? "yes" : "no", started ? "yes" : "no", counts.queued, counts.running, counts.held,
               counts.waiting, 0U, counts.exiting);
    }
}

static void print_server(struct cluster_cache *cache, struct counts counts, struct report *report)
{
    if (!report) {
        puts("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
             "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------");
        printf("%-16s %5u %5u %5u %5u %5u %5u %5u %5u Active\n", pbs_server(cache), 0U, counts.total,
               counts.queued, counts.running, counts.held, counts.waiting, 0U, counts.exiting);
        return;
    }
    struct attributes attributes = { cache->arena };
    attributes_add(&attributes, "server_state", "Active");
    attributes_add(&attributes, "scheduling", "True");
    add_counts(counts, &attributes);
    vector_each (queue, &cache->cluster->partitions)
        attributes_add(&attributes, "default_queue", queue->is_default ? queue->name : NULL);
    attributes_add(&attributes, "job_history_enable", "True");
    attributes_add(&attributes, "max_array_size", cluster_cache_setting(cache, "MaxArraySize"));
    attributes_add(&attributes, "pbs_version", PBS_VERSION);
    report_add(report, pbs_server(cache), &attributes);
}

bool pbs_check_queue(struct cluster_cache *cache, const char *name, struct error *err)
{
    const struct cluster_page *cluster = cluster_cache_cluster(cache, err);
    if (!cluster)
        return false;
    vector_each (queue, &cluster->partitions) {
        if (text_equal(queue->name, name))
            return true;
    }
    return cluster_cache_accepts_any_name(cache) ||
           error_set(err, ERR_NO_PARTITION, "%.60s; `qstat -Q` lists them", name);
}

bool pbs_print_queues(struct cluster_cache *cache, enum queue_layout layout, const string_vector *names,
                      struct report *report, struct error *err)
{
    pbs_row_vector rows = { 0 };
    if (!cluster_cache_cluster(cache, err) ||
        !pbs_rows_list(cache, (struct job_filter){ 0 }, false, false, &rows, err))
        return false;
    if (layout == QUEUES_SERVER) {
        print_server(cache, count_jobs(cache, &rows, NULL), report);
        return true;
    }
    vector_each (name, names) {
        if (!pbs_check_queue(cache, *name, err))
            return false;
    }
    if (!report && layout == QUEUES_LIMITS)
        printf("\nserver: %s\n\nQueue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
               "---------------- ------ -------- -------- ---- ----- ----- ----  -----\n",
               pbs_server(cache));
    else if (!report)
        puts("Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
             "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----");
    vector_each (queue, &cache->cluster->partitions) {
        if (!names->count || strings_contain(names, queue->name) || cluster_cache_accepts_any_name(cache))
            print_queue(cache, queue, count_jobs(cache, &rows, queue->name), layout, report);
    }
    return true;
}
