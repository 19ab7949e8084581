#include "node/relay/dial.h"

#include "os/clock.h"
#include "wire/step_address.h"
#include "wire/tcp_socket.h"
#include "wire/timer.h"

#include <errno.h>

enum {
    TIMEOUT_S = 10,
    RETRY_MS = 50,
    LATE_RETRY_MS = 500,
};

struct dial {
    struct arena arena;
    struct event_base *base;
    dial_handler *handler;
    void *context;
    struct timer *timer;
    int64_t deadline_ms;
    const char *text;
    struct step_address address;
    endpoint_vector endpoints;
    size_t tries;
    struct tcp_dial *tcp;
    struct error failure;
    /* In the latest try, the host said that nothing listens at the address where the agent will listen. */
    bool agent_is_away;
};

static void conclude(struct dial *dial, int fd, bool is_network)
{
    struct dial last = *dial;
    dial_cancel(dial);
    last.handler(last.context, fd, is_network, fd < 0 ? &last.failure : NULL);
}

/* The relay waits for a restarting agent until the controller gives the node up, which makes srun hang up. */
static void try_later(struct dial *dial)
{
    bool is_late = clock_steady_ms() >= dial->deadline_ms;
    if (dial->agent_is_away || (dial->failure.code == ERR_SYSTEM && !is_late))
        timer_in_ms(dial->timer, is_late ? LATE_RETRY_MS : RETRY_MS);
    else
        conclude(dial, -1, false);
}

static const struct endpoint *endpoint_in_turn(const struct dial *dial)
{
    return &dial->endpoints.items[dial->tries % dial->endpoints.count];
}

static void on_dialled(void *context, int fd, int failure)
{
    struct dial *dial = context;
    dial->tcp = NULL;
    if (fd >= 0) {
        conclude(dial, fd, true);
        return;
    }
    dial->agent_is_away |= failure == ECONNREFUSED && dial->address.port == STEP_DEFAULT_PORT;
    errno = failure;
    error_fill_errno(&dial->failure, "%s", endpoint_address(endpoint_in_turn(dial)).text);
    dial->tries++;
    try_later(dial);
}

static bool resolve(struct dial *dial)
{
    const struct step_address *address = &dial->address;
    if (!address->host)
        return !address->is_here &&
               error_set(&dial->failure, ERR_INVALID,
                         "it listens on no network; restart its cluster with `rota up --listen`");
    return dial->endpoints.count ||
           tcp_resolve(&dial->arena, tcp_address_format(&dial->arena, address->host, address->port),
                       &dial->endpoints, &dial->failure);
}

static int connect_here(struct dial *dial)
{
    int fd = step_address_connect_here(&dial->address, &dial->failure);
    dial->agent_is_away = fd < 0 && dial->failure.code == ERR_SYSTEM && errno == ECONNREFUSED;
    return fd;
}

static void on_timer(void *context)
{
    struct dial *dial = context;
    int fd = -1;
    dial->agent_is_away = false;
    if (!dial->address.path && !step_address_parse(&dial->arena, dial->text, &dial->address, &dial->failure))
        conclude(dial, -1, false);
    else if (dial->address.is_here && (fd = connect_here(dial)) >= 0)
        conclude(dial, fd, false);
    else if (resolve(dial))
        dial->tcp = tcp_dial(dial->base, endpoint_in_turn(dial), TIMEOUT_S, on_dialled, dial);
    else
        try_later(dial);
}

struct dial *dial_start(struct event_base *base, const char *address, dial_handler *handler, void *context)
{
    struct dial *dial = xmalloc(sizeof *dial);
    *dial = (struct dial){ .base = base,
                           .handler = handler,
                           .context = context,
                           .timer = timer_new(base, on_timer, dial),
                           .deadline_ms = clock_steady_ms() + TIMEOUT_S * INT64_C(1000) };
    dial->text = arena_strdup(&dial->arena, address);
    timer_now(dial->timer);
    return dial;
}

void dial_cancel(struct dial *dial)
{
    if (!dial)
        return;
    tcp_dial_cancel(dial->tcp);
    timer_free(dial->timer);
    arena_free(&dial->arena);
    free(dial);
}
