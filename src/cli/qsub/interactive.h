/* attend.h: interactive jobs, for qrsh, qlogin and qsub -I. Each is an attended job with one step. */
#pragma once

#include "cli/qsub/request.h"

struct interactive_session {
    string_vector command; /* Empty: the user's login shell. */
    bool with_terminal;    /* Only if stdin is one. */
    bool at_once;          /* Give up rather than wait. */
    /* Tells the user that the job has started. May be NULL. */
    void (*announce)(const struct job *job);
};

const char *interactive_user_shell(struct arena *arena);
/* Waits for the job that qsub_submit has just made, runs the command there, and gives the job back. False if
 * the job never started, with ERR_BUSY if it could not at once. Later failures are reported, and set *status.
 */
bool interactive_run(const struct invocation *cmd, struct cluster_cache *cache,
                     const struct qsub_request *request, uint64_t id,
                     const struct interactive_session *session, int *status, struct error *err);
