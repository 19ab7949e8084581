/* interactive.h: runs interactive jobs, for qrsh, qlogin and qsub -I. Each is an attended job with one
 * step. */
#pragma once

#include "cli/qsub/request.h"

struct interactive_session {
    string_vector command; /* If this is empty, the user's login shell is run. */
    bool with_terminal;    /* Give the command a terminal, provided that stdin is a terminal. */
    bool at_once;          /* Give up if the job cannot start at once. */
    /* Tells the user that the job has started. May be NULL. */
    void (*announce)(const struct job *job);
};

const char *interactive_user_shell(struct arena *arena);
/* Waits for the job that qsub_submit has just made, runs the command in the job, and releases the job.
 * Returns false if the job never started, with ERR_BUSY if the job could not start at once. Later failures
 * are printed, and set *status. */
bool interactive_run(const struct invocation *cmd, struct cluster_cache *cache,
                     const struct qsub_request *request, uint64_t id,
                     const struct interactive_session *session, int *status, struct error *err);
