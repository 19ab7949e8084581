/* step_address.h: machine.step_address, which says where an agent's step port is.
 *
 * It is "PLACE HOST PORT PATH". Processes in the same place, which is one boot of one kernel and one network
 * namespace, use the Unix socket at PATH. Others need TCP, unless HOST is "-". */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "wire/tcp_socket.h"

#include <stdint.h>

#define STEP_DEFAULT_PORT (TCP_DEFAULT_PORT + 1) /* So that a firewall can name it. */

struct step_address {
    bool is_here;
    const char *host; /* NULL: it listens on no network. */
    uint16_t port;
    const char *path;
};

const char *step_address_format(struct arena *arena, const char *host, uint16_t port, const char *path);
bool step_address_parse(struct arena *arena, const char *text, struct step_address *address,
                        struct error *err);
/* Connects to the Unix socket, if root or this user listens there. A blocking descriptor, or -1. */
int step_address_connect_here(const struct step_address *address, struct error *err);
