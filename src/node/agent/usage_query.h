/* inquire.h: asking a job's shepherds on this node what it is doing. */
#pragma once

#include "model/run_report.h"
#include "node/common/spool.h"

struct event_base;
struct usage_query;

/* The script first, then each step. They last until the handler returns, when the query frees itself. */
typedef void usage_query_handler(void *context, const usage_snapshot_vector *snapshots);

/* Asks about the whole job, or only `run.step` if that is set. Never blocks. The handler is called once, from
 * the loop, within two seconds. A run that has ended is left out. */
struct usage_query *usage_query_start(struct event_base *base, const struct spool *spool, struct run_id run,
                                      usage_query_handler *handler, void *context);
/* Before the handler is called, which it then never is. */
void usage_query_cancel(struct usage_query *query);

/* For the agent: makes the sockets' folder, and removes those that killed shepherds have left. */
void usage_query_prepare_folder(const struct spool *spool);
