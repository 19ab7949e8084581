/* step_port.h: the sockets at which srun and relays connect to an agent. The port checks the key in each
 * hello, hands the connection to the job's shepherd or to a new relay, and takes no further part. */
#pragma once

#include "node/common/spool.h"

struct event_base;
struct step_port;

struct step_port_handlers {
    /* Returns NULL if the job's launch has not arrived yet. The assignment's key is empty once the job can
     * have no more steps. */
    const struct run_assignment *(*find)(void *context, struct run_id job);
    /* Gives a copy of `fd` to the job's shepherd. Returns false if the shepherd cannot take it yet. */
    bool (*hand_over)(void *context, struct run_id job, const struct step_admission *admission, int fd);
    /* Whether the job's gid is among its unlisted groups, which no lookup in the user database takes away. */
    bool (*is_gid_granted)(void *context, struct run_id job);
};

/* `spool` must outlive the port. */
struct step_port *step_port_new(struct event_base *base, const struct spool *spool,
                                const struct step_port_handlers *handlers, void *context);
/* runs_listen describes the arguments and the result. */
const char *step_port_listen(struct step_port *port, const char *host, struct error *err);
/* A hello can arrive before its job's launch. Call this function after each launch, so that such a hello is
 * answered at once. */
void step_port_retry(struct step_port *port);
void step_port_free(struct step_port *port);
