/* job_waiters.h: the peers whose requests wait for news of a job. A peer waits for one job at a time. */
#pragma once

#include "controller/loop/peer.h"

/* A handler gets the waiting request and an effect about its job. It returns true if it has answered the
 * peer, whose wait then ends. It must not close any peer. */
typedef bool job_news_handler(struct peer *peer, const void *request, const struct effect *news);

void job_waiters_open(struct controller *controller);
void job_waiters_close(struct controller *controller);
/* Has `handler` called for each effect of the `awaited` kind about the job. `request` is copied, and may be
 * NULL. */
void job_waiters_add(struct peer *peer, uint64_t job, enum effect_kind awaited, job_news_handler *handler,
                     const struct message *request);
/* As job_waiters_add, for a request that waits in line behind those of the job's that have the same `key`.
 * Such requests must be alike in that none could be answered while the first cannot. */
void job_waiters_add_in_line(struct peer *peer, uint64_t id, struct bytes key, enum effect_kind awaited,
                             job_news_handler *handler, const struct message *request);
/* Tells the job's waiters of the effect, in the order in which they began to wait. */
void job_waiters_tell(struct controller *controller, uint64_t id, const struct effect *news);
void job_waiters_forget_peer(struct peer *peer);
