/* usage.h: what an attempt has used. The store knows the runs that have ended, and the job's nodes know the
 * rest. */
#pragma once

#include "controller/requests/explain/node_query.h"

/* Asks each node on which the job still runs for its present usage. */
void job_usage_ask(struct node_query *query, bool with_processes);
struct usage_report job_usage_collect(struct node_query *query);
void job_usage_handle(struct peer *peer, const struct message *message);
