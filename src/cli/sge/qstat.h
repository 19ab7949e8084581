/* qstat.h: declares what the files of Grid Engine's qstat share. qstat.c chooses what to list, and
 * qstat_table.c, qstat_xml.c and qstat_job.c print it. */
#pragma once

#include "cli/sge/job_rows.h"
#include "cli/sge/queue_instances.h"

struct qstat_view {
    struct arena *arena;
    bool full, with_requests, extended, no_empty, explain;
    bool by_queue, each_task, each_slot; /* These are -g c, -g d and -g t. */
    bool with_urgency, with_priority;    /* These are -urg and -pri. */
    bool with_resources;
    const char *resource_names;

    sge_row_vector rows;
    /* These two are set only if the listing shows or filters queues. */
    const struct cluster_page *cluster;
    instance_vector instances;
};

struct queue_summary {
    const char *name;
    uint64_t used, available, total, unusable;
    double load; /* The sum of the hosts' load averages. */
};

/* Adds up the instances from *index on that belong to one queue, and moves *index past them. */
struct queue_summary qstat_summarize(const struct qstat_view *view, size_t *index);
/* Returns the rows of the jobs that run in this instance. */
sge_row_vector qstat_rows_in(const struct qstat_view *view, const struct instance *instance);

/* Returns the job's -p on Grid Engine's scale from 0 to 1. */
double qstat_normalized_priority(const struct job *job);

void qstat_print_table(const struct qstat_view *view);
void qstat_print_xml(const struct qstat_view *view);
/* Does the work of qstat -j. If `list` is NULL, says why each job of `uids` waits. Returns the exit
 * status. */
int qstat_describe(const struct invocation *cmd, struct cluster_cache *cache, const char *list,
                   const u32_vector *uids, bool as_xml);
