/* shepherds.h: an agent's shepherds: starting them, finding those of an earlier agent, and learning their
 * fate.
 *
 * A shepherd whose run is over takes another, so a stream of short jobs costs one fork each and no files. */
#pragma once

#include "model/memory_use.h"
#include "node/common/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct shepherds;
struct shepherd;

struct shepherds_handlers {
    /* From shepherds_open: an earlier agent left this run. */
    void (*on_found)(void *context, const struct run_assignment *assignment, struct shepherd *shepherd);
    /* None of the run's processes is left. Release the shepherd once the exit may be forgotten.
     * The ends of its steps come first, and may come more than once. */
    void (*on_end)(void *context, const struct run_progress *end);
    /* The shepherd has died without starting the run, and is released. */
    void (*on_unstarted)(void *context, struct run_id run);
    void (*on_memory_use)(void *context, const struct memory_use *use);
};

/* `spool` and `boot_id` must outlive the set of shepherds. */
struct shepherds *shepherds_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                                 const struct shepherds_handlers *handlers, void *context, struct error *err);
/* Gives every shepherd, now and later, this encoded agent_welcome. */
void shepherds_configure(struct shepherds *shepherds, struct bytes welcome);
/* Gives every shepherd, now and later, this lease. */
void shepherds_renew(struct shepherds *shepherds, const struct lease *lease);
/* Records that a shepherd has the run, and keeps `launch`, a frame without the script and the context. Follow
 * with the whole launch. NULL if the machine has no room just now. */
struct shepherd *shepherds_assign(struct shepherds *shepherds, const struct run_assignment *run,
                                  struct bytes launch, struct error *err);
const struct launch *shepherds_read_launch(const struct shepherd *shepherd,
                                           struct arena *arena); /* Or NULL. */
/* The frames are kept while the shepherd is out of touch. */
void shepherds_send(struct shepherd *shepherd, struct bytes frames);
/* Sends a copy of `fd` with the message. False if the shepherd is out of touch, or behind with its reading.
 */
bool shepherds_admit(struct shepherd *shepherd, const struct step_admission *admission, int fd);
void shepherds_release(struct shepherd *shepherd);
/* Leaves runs as they are. Accepts NULL. */
void shepherds_close(struct shepherds *shepherds);
