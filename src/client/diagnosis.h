/* diagnosis.h: fetches a job's findings, usage and logs, in the same way for the commands and the web
 * server. Results are allocated in the caller's arena. */
#pragma once

#include "client/client.h"
#include "wire/diagnosis_requests.h"

/* Like client_list_jobs, but keeps only each job's latest attempt, and cuts each block of waiting array
 * tasks down to the tasks that the query names. */
bool client_list_latest(struct client *client, const struct job_query *query, struct arena *arena,
                        struct job_listing *listing, struct error *err);
/* Sets ERR_NO_JOB, and returns false. */
bool client_no_such_job(const struct job_ref *ref, struct error *err);
/* Lists the latest attempt of the job, or of each array task named, whether live or ended. Fails with
 * ERR_NO_JOB if nothing matches. */
bool client_find_jobs(struct client *client, const struct job_ref *ref, struct arena *arena,
                      struct job_listing *listing, struct error *err);

struct task_item {
    uint32_t task;
    const char *line;
};

/* The explanation of one job, or of all the tasks of an array that are in the same state for the same
 * reason. One of those tasks stands for the rest. */
struct explanation_group {
    const char *tasks; /* The indices, written as in ranges.h. NULL for a job that is not in an array. */
    uint32_t task_count;
    struct explanation explanation;
    bool has_mixed_errors; /* The tasks' errors differ or were not read, so no finding rests on them. */
    bool array_is_whole;   /* The groups together hold every task of the array. */
    /* The lines of --each of the tasks that went wrong, if the caller may read them. */
    VECTOR(struct task_item) items;
};

typedef VECTOR(struct explanation_group) explanation_group_vector;

/* Explains the job or array that `ref` names. Appends at least one group. */
bool client_explain(struct client *client, const struct job_ref *ref, struct arena *arena,
                    explanation_group_vector *explanations, struct error *err);
/* Like client_explain, for jobs that are listed already. The listing holds one job, or tasks of one array.
 * Less time is given to telling an array's tasks apart, because the caller may have many arrays. */
bool client_explain_listed(struct client *client, const struct job_listing *listing, struct arena *arena,
                           explanation_group_vector *explanations, struct error *err);

/* Fetches a job's usage. If the job is running, the controller asks the job's nodes for fresh figures. */
struct usage_report *client_get_usage(struct client *client, const struct usage_request *request,
                                      struct arena *arena, struct error *err);
/* Reads part of a job's output from the node that ran the script. Only the job's owner or an operator may
 * do so. */
struct log_piece *client_read_log(struct client *client, const struct log_request *request,
                                  struct arena *arena, struct error *err);

/* Returns whether the group's jobs have ended without doing their work, so that they are worth running again.
 */
bool explanation_group_went_wrong(const struct explanation_group *group);
