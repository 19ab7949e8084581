/* shepherds.h: starts the agent's shepherds, finds the shepherds of an earlier agent, and learns how their
 * runs ended.
 *
 * A shepherd whose run is over takes another run, so each of many short jobs costs one fork and no new
 * files. */
#pragma once

#include "model/memory_use.h"
#include "node/common/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct shepherds;
struct shepherd;

struct shepherds_handlers {
    /* shepherds_open calls this handler for each run that an earlier agent left. */
    void (*on_found)(void *context, const struct run_assignment *assignment, struct shepherd *shepherd);
    /* None of the run's processes is left. Release the shepherd once the exit may be forgotten. The ends of
     * the run's steps come first, and may come more than once. */
    void (*on_end)(void *context, const struct run_progress *end);
    /* The shepherd has died without starting the run, and is released. */
    void (*on_unstarted)(void *context, struct run_id run);
    void (*on_memory_use)(void *context, const struct memory_use *use);
    void (*on_idle_gpus)(void *context, const struct idle_gpus *report);
    /* A shepherd has closed its link unasked, so it may have died. */
    void (*on_disconnected)(void *context);
};

/* `spool` and `boot_id` must outlive the result. */
struct shepherds *shepherds_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                                 const struct shepherds_handlers *handlers, void *context, struct error *err);
/* Sends this encoded agent_welcome to every shepherd, including those that start later. */
void shepherds_configure(struct shepherds *shepherds, struct bytes welcome);
/* Sends this lease to every shepherd, including those that start later. */
void shepherds_renew(struct shepherds *shepherds, const struct lease *lease);
/* Gives the run to a shepherd, records that in the spool, and keeps `launch`, which is a frame without the
 * script and the context. Send the shepherd the whole launch next. Returns NULL if the machine is short of
 * disk space or processes just now. */
struct shepherd *shepherds_assign(struct shepherds *shepherds, const struct run_assignment *run,
                                  struct bytes launch, struct error *err);
/* Returns NULL if no launch was kept. */
const struct launch *shepherds_read_launch(const struct shepherd *shepherd, struct arena *arena);
/* The frames are queued while the shepherd has no link. */
void shepherds_send(struct shepherd *shepherd, struct bytes frames);
/* Sends the admission with a copy of `fd`. Returns false if the shepherd has no link, or has yet to read
 * earlier messages. */
bool shepherds_admit(struct shepherd *shepherd, const struct step_admission *admission, int fd);
void shepherds_release(struct shepherd *shepherd);
/* The runs go on undisturbed. Accepts NULL. */
void shepherds_close(struct shepherds *shepherds);
