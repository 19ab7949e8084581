/* template.h: holds the attributes of a job template. A value is checked when it is set. */
#pragma once

#include "drmaa/results.h"

/* An attribute that is not set is NULL or empty. */
struct attributes {
    const char *command, *name, *state, *category, *native;
    const char *work_dir, *input, *output, *errors, *join;
    const char *start_time, *deadline;
    const char *wall_limit, *run_limit, *soft_wall_limit, *soft_run_limit;
    const char *block_email;
    string_vector arguments, variables, addresses;
};

drmaa_job_template_t *template_new(void);
/* Returns a copy, so that another thread may change the template meanwhile. */
struct attributes template_read(const drmaa_job_template_t *jt, struct arena *arena);
