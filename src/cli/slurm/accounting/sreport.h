/* sreport.h: connects the parts of sreport. Every report is a sum over the history of jobs, up to the present
 * moment. */
#pragma once

#include "cli/slurm/accounting/sacct_style.h"
#include "cli/slurm/listing/window.h"

enum report_kind {
    REPORT_UTILIZATION,
    REPORT_ACCOUNT_BY_USER,
    REPORT_USER_BY_ACCOUNT,
    REPORT_TOP_USERS,
    REPORT_JOB_SIZES,
};

struct resource {
    enum tres_kind kind;
    const char *gpu_type; /* May be NULL. */
};

struct time_unit {
    const char *name, *title;
    int64_t seconds; /* 0 if only the percentage is shown. */
    bool with_percentage;
};

struct sreport {
    struct listing_options shared;
    const char *unit_name, *tres;

    enum report_kind kind;
    const struct time_unit *unit;
    VECTOR(struct resource) resources;
    struct window window;
    struct job_filter filter;
    const char *format;
    uint32_t top_count;
    bool tree, grouped, counts_jobs;
    u32_vector size_bounds;
};

/* A span of time in which a node could start no job. */
struct down_time {
    const char *node;
    int64_t since_ms, until_ms;
    bool is_planned;
};

struct report_data {
    const struct account_listing *accounts;
    const struct cluster_page *cluster;
    bool bills_largest;                  /* The cluster has PriorityFlags=MAX_TRES. */
    VECTOR(struct down_time) down_times; /* Those of one node do not overlap. */
};

/* sreport_tables.c */

/* `width` is that of the columns of amounts. */
struct field_table sreport_fields(struct arena *arena, int width, bool as_tree);
/* Adds up the jobs as they arrive from the controller, and prints the report. */
bool sreport_print(const struct sreport *asked, const struct report_data *data, struct client *client,
                   struct view *view, struct error *err);
