/* qstat.h: the parts of Grid Engine's qstat. */
#pragma once

#include "cli/sge/job_rows.h"
#include "cli/sge/queue_instances.h"

struct qstat_view {
    struct arena *arena;
    bool full, with_requests, extended, no_empty, explain;
    bool by_queue, each_task, each_slot; /* -g c, d and t */
    bool with_resources;
    const char *resource_names;

    sge_row_vector rows;
    /* Only for `full` and `by_queue`. */
    const struct cluster_page *cluster;
    instance_vector instances;
};

struct queue_summary {
    const char *name;
    uint64_t used, available, total, unusable;
};

/* Adds up the instances from *index on that have one queue, and moves past them. */
struct queue_summary qstat_summarize(const struct qstat_view *view, size_t *index);
/* The rows that run in an instance. */
sge_row_vector qstat_rows_in(const struct qstat_view *view, const struct instance *instance);

void qstat_print_table(const struct qstat_view *view);
void qstat_print_xml(const struct qstat_view *view);
/* qstat -j. With a NULL list, says why each job of `uids` waits. Returns the exit status. */
int qstat_describe(const struct invocation *cmd, struct cluster_cache *cache, const char *list,
                   const u32_vector *uids, bool as_xml);
