/* explain_case.h: checks one row of a table, which describes a job that ran on one node and the findings that
 * it should get. */
#pragma once

#include "core/explain/explain.h"
#include "unit.h"

#define MAX_PHRASES 4

struct explain_case {
    const char *name;
    enum job_state state;
    int64_t elapsed_s;
    uint32_t cpus;
    uint64_t memory_bytes;
    int64_t limit_s; /* 0 means no time limit. */
    struct usage usage;
    struct usage_series series;
    bool partial;
    struct outcome outcome;
    struct ceiling ceiling;
    struct high_water siblings;
    const struct job_step *step;
    const char *errors, *warning;

    const char *codes; /* The codes of all the findings, in order, separated by spaces. */
    const char *says[MAX_PHRASES];
};

void explain_case_check(const struct explain_case *row);
void expect_findings(const char *name, const finding_vector *findings, const char *codes,
                     const char *const says[MAX_PHRASES]);
