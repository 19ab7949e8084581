#include "wire/tcp_socket.h"

#include "base/number.h"
#include "base/text.h"
#include "os/files.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

bool tcp_address_parse(struct arena *arena, const char *address, const char **host, uint16_t *port,
                       struct error *err)
{
    static const char host_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";
    bool bracketed = *address == '[', bare_v6 = !bracketed && strchr(address, ':') != strrchr(address, ':');
    const char *start = address + bracketed;
    size_t length = strcspn(start, bracketed ? "]" : bare_v6 ? "" : ":");
    const char *rest = bracketed ? text_after(start + length, "]") : start + length;
    uint32_t number = TCP_DEFAULT_PORT;
    if (!*address || !rest || strspn(start, host_bytes) < length ||
        (*rest && (*rest != ':' || !number_parse_u32(rest + 1, &number) || !number || number > UINT16_MAX)))
        return error_set(err, ERR_SYNTAX,
                         "\"%.80s\" is not an address; write HOST, HOST:PORT, :PORT or [IPV6]:PORT", address);
    *host = arena_copy(arena, start, length);
    *port = (uint16_t)number;
    return true;
}

const char *tcp_address_format(struct arena *arena, const char *host, uint16_t port)
{
    return arena_printf(arena, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

bool tcp_address_parse_list(struct arena *arena, const char *list, string_vector *addresses,
                            struct error *err)
{
    string_vector items = text_split(arena, list, ",");
    vector_each (item, &items) {
        const char *host;
        uint16_t port;
        if (!tcp_address_parse(arena, *item, &host, &port, err))
            return false;
        if (!*host)
            return error_set(err, ERR_SYNTAX, "\"%.80s\" names no host; write HOST:PORT", *item);
        arena_push(arena, addresses, tcp_address_format(arena, host, port));
    }
    return true;
}

static socklen_t size_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
}

struct endpoint endpoint_of(const struct sockaddr *address)
{
    struct endpoint endpoint = { .v6 = { 0 } };
    memcpy(&endpoint, address, size_of(address));
    return endpoint;
}

bool tcp_resolve(struct arena *arena, const char *address, endpoint_vector *endpoints, struct error *err)
{
    const char *host;
    uint16_t port;
    if (!tcp_address_parse(arena, address, &host, &port, err))
        return false;
    struct addrinfo *found;
    int failure =
        getaddrinfo(*host ? host : "0.0.0.0", short_text_printf("%u", port).text,
                    &(struct addrinfo){ .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM }, &found);
    if (failure)
        return error_set(err, ERR_SYSTEM, "cannot find the host %.80s: %s", host, gai_strerror(failure));
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        arena_push(arena, endpoints, endpoint_of(each->ai_addr));
    freeaddrinfo(found);
    return true;
}

struct endpoint_text endpoint_host(const struct endpoint *endpoint)
{
    struct endpoint_text host = { "" };
    bool v6 = endpoint->any.sa_family == AF_INET6;
    inet_ntop(endpoint->any.sa_family, v6 ? (const void *)&endpoint->v6.sin6_addr : &endpoint->v4.sin_addr,
              host.text, sizeof host.text);
    return host;
}

struct endpoint_text endpoint_address(const struct endpoint *endpoint)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct endpoint_text address;
    snprintf(address.text, sizeof address.text, "%s",
             tcp_address_format(&arena, endpoint_host(endpoint).text, endpoint_port(endpoint)));
    return address;
}

uint16_t endpoint_port(const struct endpoint *endpoint)
{
    return ntohs(endpoint->any.sa_family == AF_INET6 ? endpoint->v6.sin6_port : endpoint->v4.sin_port);
}

bool tcp_host_is_loopback(const char *numeric_host)
{
    return text_after(numeric_host, "127.") || text_after(numeric_host, "::ffff:127.") ||
           text_equal(numeric_host, "::1");
}

bool endpoint_is_wildcard(const struct endpoint *endpoint)
{
    return endpoint->any.sa_family == AF_INET6 ? IN6_IS_ADDR_UNSPECIFIED(&endpoint->v6.sin6_addr)
                                               : endpoint->v4.sin_addr.s_addr == INADDR_ANY;
}

struct endpoint tcp_own_end(int fd)
{
    struct endpoint endpoint = { .v6 = { 0 } };
    getsockname(fd, &endpoint.any, &(socklen_t){ sizeof endpoint });
    return endpoint;
}

string_vector tcp_interface_hosts(struct arena *arena, sa_family_t family)
{
    string_vector hosts = { 0 };
    struct ifaddrs *interfaces = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != family ||
            (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        struct endpoint endpoint = endpoint_of(each->ifa_addr);
        if (family != AF_INET6 || !IN6_IS_ADDR_LINKLOCAL(&endpoint.v6.sin6_addr))
            arena_push(arena, &hosts, arena_strdup(arena, endpoint_host(&endpoint).text));
    }
    freeifaddrs(interfaces);
    if (!hosts.count)
        arena_push(arena, &hosts, family == AF_INET6 ? "::1" : "127.0.0.1");
    return hosts;
}

static int open_socket(const struct endpoint *endpoint)
{
    return socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

int tcp_listen(const struct endpoint *endpoint, struct error *err)
{
    int fd = open_socket(endpoint);
    if (fd >= 0)
        set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (fd < 0 || bind(fd, &endpoint->any, size_of(&endpoint->any)) < 0 || listen(fd, SOMAXCONN) < 0) {
        error_fill_errno(err, "cannot listen on %s", endpoint_address(endpoint).text);
        fd_close(&fd);
    }
    return fd;
}

void tcp_tune(int fd)
{
    enum {
        IDLE_S = 60,
        PROBE_INTERVAL_S = 15,
        PROBES = 4
    };
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, IDLE_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_INTERVAL_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, PROBES);
}

int tcp_begin_connect(const struct endpoint *endpoint)
{
    int fd = open_socket(endpoint);
    if (fd >= 0 && connect(fd, &endpoint->any, size_of(&endpoint->any)) < 0 && errno != EINPROGRESS)
        fd_close(&fd);
    return fd;
}
