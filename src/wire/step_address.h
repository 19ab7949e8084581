/* step_address.h: the text of machine.step_address, which says where an agent's step port is.
 *
 * The text is "PLACE HOST PORT PATH". A place is one network namespace during one boot of one kernel.
 * Processes in the same place use the Unix socket at PATH. Other processes use TCP, which is impossible if
 * HOST is "-". */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "wire/tcp_socket.h"

#include <stdint.h>

/* The port is fixed, so that a firewall rule can name it. */
#define STEP_DEFAULT_PORT (TCP_DEFAULT_PORT + 1)

struct step_address {
    bool is_here;
    const char *host; /* NULL means that the agent listens on no network. */
    uint16_t port;
    const char *path;
};

const char *step_address_format(struct arena *arena, const char *host, uint16_t port, const char *path);
bool step_address_parse(struct arena *arena, const char *text, struct step_address *address,
                        struct error *err);
/* Connects to the Unix socket, provided that root or this user listens there. Returns a blocking descriptor,
 * or -1. */
int step_address_connect_here(const struct step_address *address, struct error *err);
