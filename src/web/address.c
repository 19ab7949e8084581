#include "web/address.h"

#include "base/text.h"
#include "wire/tcp_socket.h"

#include <errno.h>
#include <limits.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

static bool is_loopback(const struct endpoint *endpoint)
{
    return endpoint->any.sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&endpoint->v6.sin6_addr)
               : ntohl(endpoint->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Like tcp_address_parse, but the default port is this server's, and port 0 asks for any free port. */
static bool parse(const char *text, struct arena *arena, const char **host, uint16_t *port, struct error *err)
{
    const char *colon = strrchr(text, ':');
    bool has_port = colon && (colon == strchr(text, ':') || colon[-1] == ']');
    bool any_port = has_port && text_equal(colon, ":0");
    if (!tcp_address_parse(arena, any_port ? arena_printf(arena, "%s1", text) : text, host, port, err))
        return false;
    *port = any_port ? 0 : has_port ? *port : WEB_DEFAULT_PORT;
    return true;
}

static int listen_at(struct endpoint *endpoint, uint16_t port, struct error *err)
{
    *(endpoint->any.sa_family == AF_INET6 ? &endpoint->v6.sin6_port : &endpoint->v4.sin_port) = htons(port);
    return tcp_listen(endpoint, err);
}

static bool listen_at_all(const struct web_settings *settings, endpoint_vector *endpoints, uint16_t *port,
                          struct arena *arena, struct web_address *address, struct error *err)
{
    vector_each (endpoint, endpoints) {
        if (!is_loopback(endpoint) && !settings->certificate && !settings->insecure)
            return error_set(
                err, ERR_INVALID,
                "%s is not loopback, so tokens would cross the network in the clear; give --cert "
                "and --key, or --insecure",
                endpoint_host(endpoint).text);
    }
    vector_each (endpoint, endpoints) {
        int fd = listen_at(endpoint, *port, err);
        if (fd < 0 && errno == EADDRINUSE && !settings->listen)
            fd = listen_at(endpoint, 0, err);
        if (fd < 0)
            continue;
        struct endpoint bound = tcp_own_end(fd);
        *port = endpoint_port(&bound);
        arena_push(arena, &address->listeners, fd);
    }
    return address->listeners.count;
}

static bool load_tls(const struct web_settings *settings, SSL_CTX **tls, struct error *err)
{
    *tls = SSL_CTX_new(TLS_server_method());
    if (*tls && SSL_CTX_set_min_proto_version(*tls, TLS1_2_VERSION) &&
        SSL_CTX_use_certificate_chain_file(*tls, settings->certificate) &&
        SSL_CTX_use_PrivateKey_file(*tls, settings->key, SSL_FILETYPE_PEM) &&
        SSL_CTX_check_private_key(*tls)) {
        SSL_CTX_set_options(*tls, SSL_OP_NO_RENEGOTIATION);
        return true;
    }
    unsigned long cause = ERR_get_error();
    return error_set(err, ERR_CONFIG, "cannot use %s with the key in %s (%s); give a matching pair in PEM",
                     settings->certificate, settings->key,
                     ERR_GET_LIB(cause) == ERR_LIB_SYS
                         ? strerror(ERR_GET_REASON(cause))
                         : text_or(ERR_reason_error_string(cause), "no cause is given"));
}

bool web_address_open(struct web_settings *settings, struct arena *arena, struct web_address *address,
                      struct error *err)
{
    const char *host;
    uint16_t port;
    endpoint_vector endpoints = { 0 };
    *address = (struct web_address){ 0 };
    if (!parse(text_or(settings->listen, "127.0.0.1"), arena, &host, &port, err) ||
        !tcp_resolve(arena, tcp_address_format(arena, host, WEB_DEFAULT_PORT), &endpoints, err) ||
        (settings->certificate && !load_tls(settings, &address->tls, err)) ||
        !listen_at_all(settings, &endpoints, &port, arena, address, err)) {
        web_address_close(address);
        return false;
    }
    if (endpoint_is_wildcard(&endpoints.items[0])) {
        char *own_name = arena_alloc(arena, HOST_NAME_MAX + 1);
        gethostname(own_name, HOST_NAME_MAX);
        host = settings->hosts.count ? settings->hosts.items[0] : own_name;
        arena_push(arena, &settings->hosts, own_name);
    }
    arena_push(arena, &settings->hosts, host);
    address->url =
        arena_printf(arena, "http%s://%s/", address->tls ? "s" : "", tcp_address_format(arena, host, port));
    return true;
}

void web_address_close(struct web_address *address)
{
    vector_each (fd, &address->listeners)
        close(*fd);
    address->listeners.count = 0;
    SSL_CTX_free(address->tls);
    address->tls = NULL;
}
