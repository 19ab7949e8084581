/* submit.h: submits a finished request of Grid Engine or PBS, and waits for its job. */
#pragma once

#include "cli/qsub/request.h"

/* If the job names no queue, and does not fit the default queue, the job goes to any queue that it fits. */
const struct submit_reply *qsub_submit(const struct invocation *cmd, struct cluster_cache *cache,
                                       struct qsub_request *request, struct error *err);
/* Does the same, and prints nothing. */
const struct submit_reply *qsub_send(struct cluster_cache *cache, struct qsub_request *request,
                                     struct error *err);
/* Waits for the job's end. An interrupt cancels the job, as it does in both Grid Engine and PBS. */
bool qsub_await(struct cluster_cache *cache, uint64_t id, uint32_t *status, struct error *err);
