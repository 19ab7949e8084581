/* use_report.h: use and waste over a period, from the attempts that have ended. */
#pragma once

#include "base/map.h"
#include "client/client.h"

enum use_key {
    USE_BY_USER,
    USE_BY_ACCOUNT,
    USE_BY_PARTITION,
    USE_BY_NAME,
    USE_BY_JOB,
};

#define USE_KEY_COUNT (USE_BY_JOB + 1)

/* In CPU, GiB or GPU hours. What could not be measured was allocated, and is neither used nor wasted. */
struct use_amount {
    double allocated, used, wasted;
};

struct use_row {
    const char *key; /* "" for jobs that have none. */
    uint64_t jobs;   /* Each task of an array counts, and each attempt. */
    uint64_t failed; /* Neither completed, cancelled nor made to run again. */
    double wait_s;   /* In line, added up. */
    struct use_amount cpu, memory,
        gpu;     /* Memory counts as used up to the job's peak, where it was reserved. */
    double cost; /* On the nodes of pools that have a price. */
};

struct use_report {
    enum use_key by;
    int64_t since_ms, until_ms;
    VECTOR(struct use_row *) rows; /* The most CPU hours first. */
    struct use_row total;
};

const char *use_key_name(enum use_key key); /* "user" */
bool use_key_parse(const char *text, enum use_key *key, struct error *err);
/* Adds the part of an ended attempt that lies in the period, taking its use to have been even. */
void use_row_add(struct use_row *row, const struct job *job, int64_t since_ms, int64_t until_ms);

/* Fills in a report whose first three members are set. It holds one page of jobs at a time. */
bool client_report_use(struct client *client, const struct job_filter *filter, struct arena *arena,
                       struct use_report *report, struct error *err);
