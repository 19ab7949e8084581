/* step_port.h: where steps hello at an agent. It checks each hello's key, hands the connection to the job's
 * shepherd or to a new relay, and then has no more to do with it. */
#pragma once

#include "node/common/spool.h"

struct event_base;
struct step_port;

struct step_port_handlers {
    /* NULL if the job has not come yet. Its key is empty once it can have no more steps. */
    const struct run_assignment *(*find)(void *context, struct run_id job);
    /* Gives a copy of `fd` to the job's shepherd. False if that must wait. */
    bool (*hand_over)(void *context, struct run_id job, const struct step_admission *admission, int fd);
    /* Whether the job's gid is among its unlisted groups, which no lookup in the user database takes away. */
    bool (*is_gid_granted)(void *context, struct run_id job);
};

/* `spool` must outlive the port. */
struct step_port *step_port_new(struct event_base *base, const struct spool *spool,
                                const struct step_port_handlers *handlers, void *context);
/* As runs_listen. */
const char *step_port_listen(struct step_port *port, const char *host, struct error *err);
/* A hello can come before its job's launch. Call this after each, so that it waits no longer than it must. */
void step_port_retry(struct step_port *port);
void step_port_free(struct step_port *port);
