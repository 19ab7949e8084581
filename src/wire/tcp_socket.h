/* tcp_socket.h: network addresses, and TCP sockets that never block. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <netinet/in.h>

#define TCP_DEFAULT_PORT 7682 /* The port spells "rota" on a telephone's keys. */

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

/* Reads HOST, HOST:PORT, :PORT or [IPV6]:PORT. *host is empty if the address has no host. */
bool tcp_address_parse(struct arena *arena, const char *address, const char **host, uint16_t *port,
                       struct error *err);
/* Appends each address of a comma-separated list, written as HOST:PORT. The list may be NULL. */
bool tcp_address_parse_list(struct arena *arena, const char *list, string_vector *addresses,
                            struct error *err);
const char *tcp_address_format(struct arena *arena, const char *host, uint16_t port);
/* Appends the endpoints that the address resolves to. An address with no host means every interface. This
 * call may wait for a name server. */
bool tcp_resolve(struct arena *arena, const char *address, endpoint_vector *endpoints, struct error *err);

struct endpoint endpoint_of(const struct sockaddr *address);
struct endpoint_text endpoint_host(const struct endpoint *endpoint);
struct endpoint_text endpoint_address(const struct endpoint *endpoint);
uint16_t endpoint_port(const struct endpoint *endpoint);
bool tcp_host_is_loopback(const char *numeric_host);
bool endpoint_is_wildcard(const struct endpoint *endpoint);
struct endpoint tcp_own_end(int fd);
/* Returns the numeric addresses of this machine's interfaces in that family. Loopback is listed only if there
 * is no other address. */
string_vector tcp_interface_hosts(struct arena *arena, sa_family_t family);

int tcp_listen(const struct endpoint *endpoint, struct error *err); /* Returns a descriptor, or -1. */
/* Returns a descriptor, or -1. The descriptor becomes writable when the attempt to connect is over. */
int tcp_begin_connect(const struct endpoint *endpoint);
/* Sets a socket to send small messages at once, and to notice within a few minutes that the other host has
 * gone. */
void tcp_tune(int fd);

/* The handler is called once, from the loop, after the dial has ended and been freed. It gets a tuned socket,
 * or else -1 and an errno in `failure`. */
typedef void tcp_dial_handler(void *context, int fd, int failure);
struct tcp_dial *tcp_dial(struct event_base *base, const struct endpoint *endpoint, int timeout_s,
                          tcp_dial_handler *handler, void *context);
void tcp_dial_cancel(struct tcp_dial *dial); /* Accepts NULL. */
