/* sacct_options.h: defines sacct's options, and the struct that they fill. */
#pragma once

#include "cli/slurm/listing/listing.h"
#include "cli/slurm/listing/steps.h"
#include "cli/slurm/listing/window.h"

struct span {
    int64_t min, max;
};

struct sacct {
    struct listing_options shared;
    struct job_filter filter;
    step_ref_vector refs;
    string_vector users, groups, constraints, reasons, fields;
    const char *since, *until;
    uint32_t states;
    struct span nodes, cpus;
    struct maybe min_limit_s, max_limit_s;
    char unit;
    struct maybe whole_het_jobs; /* 1 for --whole-hetjob, and 0 for --whole-hetjob=no. */
    bool all_users, no_steps, duplicates, truncate, unfold, script, environment;
    bool help_fields, help_states, help_reasons;

    struct window window;
    struct layout layout;
};

extern const struct option_table sacct_options;

/* These are the `describe` and `prepare` functions of sacct's listing_command. The target is a struct
 * sacct. */
bool sacct_describe(const void *target);
bool sacct_prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err);
void sacct_report_window(const void *target, const struct invocation *cmd);
