/* pool.h: an agent's shepherds: starting them, finding those of an earlier agent, and learning their fate.
 *
 * A shepherd whose run is over takes another, so a stream of short jobs costs one fork each and no files. */
#pragma once

#include "node/spool.h"

struct event_base;
struct pool;
struct shepherd;

struct pool_handlers {
    /* From pool_open: an earlier agent left this run. */
    void (*on_found)(void *context, struct run_id run, struct shepherd *shepherd);
    /* None of the run's processes is left. Release the shepherd once the exit may be forgotten. */
    void (*on_end)(void *context, const struct run_progress *end);
    /* The shepherd has died without starting the run, and is released. */
    void (*on_unstarted)(void *context, struct run_id run);
};

/* `spool` and `boot_id` must outlive the pool. */
struct pool *pool_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                       const struct pool_handlers *handlers, void *context, struct error *err);
/* Gives every shepherd, now and later, this encoded agent_welcome. */
void pool_configure(struct pool *pool, struct bytes welcome);
/* Records that a shepherd has the run. Follow with the launch. NULL if the machine has no room just now. */
struct shepherd *pool_assign(struct pool *pool, const struct run_wish *wish, struct error *err);
/* The frames are kept while the shepherd is out of touch. */
void pool_send(struct shepherd *shepherd, struct bytes frames);
void pool_release(struct shepherd *shepherd);
/* Leaves runs as they are. Accepts NULL. */
void pool_close(struct pool *pool);
