/* usage_query.h: asks a job's shepherds on this node what the job is using now. */
#pragma once

#include "model/run_report.h"
#include "node/common/spool.h"

struct event_base;
struct usage_query;

/* The script's snapshot comes first, and then each step's. The snapshots last until the handler returns, when
 * the query frees itself. */
typedef void usage_query_handler(void *context, const usage_snapshot_vector *snapshots);

/* Asks about the whole job, or only about `run.step` if that is set. This function never blocks. The handler
 * is called once, from the event loop, within two seconds. A run that has ended is left out. */
struct usage_query *usage_query_start(struct event_base *base, const struct spool *spool, struct run_id run,
                                      usage_query_handler *handler, void *context);
/* Call this function only before the handler has been called. The handler is then never called. */
void usage_query_cancel(struct usage_query *query);

/* Makes the folder for the shepherds' sockets, and removes the sockets that killed shepherds have left. */
void usage_query_prepare_folder(const struct spool *spool);
