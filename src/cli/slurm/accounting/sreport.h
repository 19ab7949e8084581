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

enum resource {
    RESOURCE_CPU,
    RESOURCE_MEMORY,
    RESOURCE_NODE,
    RESOURCE_GPU,
    RESOURCE_COUNT,
};

extern const char *const resource_names[RESOURCE_COUNT];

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
    u32_vector resources;
    struct window window;
    struct job_filter filter;
    const char *format;
    uint32_t top_count;
    bool tree, grouped, counts_jobs;
    u32_vector size_bounds;
};

struct report_data {
    const struct account_listing *accounts;
    const struct cluster_page *cluster;
    job_vector jobs;
};

/* sreport_tables.c */

bool sreport_print(const struct sreport *asked, const struct report_data *data, struct view *view,
                   struct error *err);
