/* submit.h: sending a finished request of Grid Engine or PBS, and waiting for its job. */
#pragma once

#include "cli/qsub/request.h"

/* A job that names no queue, and does not fit the default one, goes to any that it fits. */
const struct submit_reply *qsub_submit(const struct invocation *cmd, struct cluster_cache *cache,
                                       struct qsub_request *request, struct error *err);
/* Waits for the job's end. An interrupt cancels the job, as it does with both originals. */
bool qsub_await(struct cluster_cache *cache, uint64_t id, uint32_t *status, struct error *err);
