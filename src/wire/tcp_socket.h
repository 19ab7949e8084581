/* tcp_socket.h: network addresses, and TCP sockets that never block. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <netinet/in.h>

#define TCP_DEFAULT_PORT 7682 /* "rota" on a telephone's keys. */

struct event_base;
struct tcp_dial;

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
};

typedef VECTOR(struct endpoint) endpoint_vector;

struct endpoint_text {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
};

/* Reads HOST, HOST:PORT, :PORT or [IPV6]:PORT. The host may come out empty. */
bool tcp_address_parse(struct arena *arena, const char *address, const char **host, uint16_t *port,
                       struct error *err);
/* Appends each of a comma-separated list, which may be NULL, as HOST:PORT. */
bool tcp_address_parse_list(struct arena *arena, const char *list, string_vector *addresses,
                            struct error *err);
const char *tcp_address_format(struct arena *arena, const char *host, uint16_t port);
/* Appends what the address stands for; no host means every interface. It may wait on a name server. */
bool tcp_resolve(struct arena *arena, const char *address, endpoint_vector *endpoints, struct error *err);

struct endpoint endpoint_of(const struct sockaddr *address);
struct endpoint_text endpoint_host(const struct endpoint *endpoint);
struct endpoint_text endpoint_address(const struct endpoint *endpoint);
uint16_t endpoint_port(const struct endpoint *endpoint);
bool tcp_host_is_loopback(const char *numeric_host);
bool endpoint_is_wildcard(const struct endpoint *endpoint);
struct endpoint tcp_own_end(int fd);
/* The numeric addresses of this machine's interfaces in that family. Loopback only if there is no other. */
string_vector tcp_interface_hosts(struct arena *arena, sa_family_t family);

int tcp_listen(const struct endpoint *endpoint, struct error *err); /* A descriptor, or -1. */
int tcp_begin_connect(const struct endpoint *endpoint); /* The same. It is writable once it is over. */
/* Sends small messages at once, and notices within a few minutes that the other host has gone. */
void tcp_tune(int fd);

/* Called once, from the loop, when the dial is over and freed. It gets a tuned socket, or -1 and an errno. */
typedef void tcp_dial_handler(void *context, int fd, int failure);
struct tcp_dial *tcp_dial(struct event_base *base, const struct endpoint *endpoint, int timeout_s,
                          tcp_dial_handler *handler, void *context);
void tcp_dial_cancel(struct tcp_dial *dial); /* Accepts NULL. */
