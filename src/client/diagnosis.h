/* diagnosis.h: a job's findings, use and logs, the same for every front end. Results are in the arena. */
#pragma once

#include "client/client.h"
#include "wire/diagnosis_requests.h"

/* As client_list_jobs, but with only each job's latest attempt, and with blocks cut to the tasks named. */
bool client_list_latest(struct client *client, const struct job_query *query, struct arena *arena,
                        struct job_listing *listing, struct error *err);
/* Sets ERR_NO_JOB, and returns false. */
bool client_no_such_job(const struct job_ref *ref, struct error *err);
/* The latest attempt of the job, or of each task named, live or ended. None is ERR_NO_JOB. */
bool client_find_jobs(struct client *client, const struct job_ref *ref, struct arena *arena,
                      struct job_listing *listing, struct error *err);

/* One job; or the tasks of an array that are in one state for one reason, told through one of them. */
struct explanation_group {
    const char *tasks; /* As in ranges.h. NULL for a job that is in no array. */
    uint32_t task_count;
    struct explanation explanation;
};

typedef VECTOR(struct explanation_group) explanation_group_vector;

/* Appends at least one group of explanations. */
bool client_explain(struct client *client, const struct job_ref *ref, struct arena *arena,
                    explanation_group_vector *explanations, struct error *err);
/* The same for jobs that are listed already: a single job, or tasks of one array. */
bool client_explain_listed(struct client *client, const struct job_listing *listing, struct arena *arena,
                           explanation_group_vector *explanations, struct error *err);

/* For a job that runs, its nodes are asked at once. */
struct usage_report *client_get_usage(struct client *client, const struct usage_request *request,
                                      struct arena *arena, struct error *err);
/* From the node that ran the script, for the job's owner or an operator. */
struct log_piece *client_read_log(struct client *client, const struct log_request *request,
                                  struct arena *arena, struct error *err);
