/* logs.h: reading a job's output from the node that ran its script. */
#pragma once

#include "controller/requests/explain/node_query.h"

/* Asks the job's first node for a piece of the output. The job must have run a script. If `task` is not NULL,
 * asks the task's node for a piece of the task's own file instead. */
void logs_ask(struct node_query *query, const struct job *job, const struct failed_task *task,
              const struct log_request *request);
void logs_handle(struct peer *peer, const struct message *message);
