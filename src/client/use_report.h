/* use_report.h: adds up use and waste over a period, from the attempts that have ended or still run. */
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

/* Amounts are in CPU hours, GiB hours or GPU hours. An amount that could not be measured counts as
 * allocated, but as neither used nor wasted. */
struct use_amount {
    double allocated, used, wasted;
};

struct use_row {
    const char *key;                    /* This is "" for jobs that have no value for the key. */
    uint64_t jobs;                      /* Each task of an array counts, and so does each attempt. */
    uint64_t failed;                    /* These were neither completed, cancelled nor requeued. */
    double wait_s;                      /* The total time that the jobs were eligible and waited. */
    struct use_amount cpu, memory, gpu; /* Reserved memory counts as used up to the job's peak. */
    double cost;                        /* The cost of the time on nodes of pools that have a price. */
    double size; /* The row's part of the report's CPU hours or of its GPU hours, whichever is greater. */
    double gpu_kwh;
    uint64_t gpu_activity_ms, gpu_sm_ms, gpu_tensor_ms; /* These are as in `struct gpu_use`. */
    /* Only a report by job has these two. */
    const char *job_name;
    uint32_t uid;
};

struct use_report {
    enum use_key by;
    int64_t since_ms, until_ms;
    VECTOR(struct use_row *) rows; /* The largest row comes first. */
    struct use_row total;
    /* The caller may supply zeroed rows here. Each gets the total of one equal part of the period. */
    VECTOR(struct use_row) intervals;
};

const char *use_key_name(enum use_key key); /* Returns a name such as "user". */
bool use_key_parse(const char *text, enum use_key *key, struct error *err);
/* Adds the part of an attempt that lies in the period. The `end_ms` of a running attempt must be the
 * present. The attempt's use is assumed to be spread evenly over its time. */
void use_row_add(struct use_row *row, const struct job *job, int64_t since_ms, int64_t until_ms);

/* Fills in a report whose first three members are set. Only one page of jobs is in memory at a time. */
bool client_report_use(struct client *client, const struct job_filter *filter, struct arena *arena,
                       struct use_report *report, struct error *err);
