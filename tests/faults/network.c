/* Connections as TCP makes them: in order, of any slowness, and losing messages only by ending. */
#include "world.h"

#include <errno.h>
#include <event2/event.h>

enum {
    RESEND_MS = 700
};

struct tcp_dial {
    struct sim_node *node;
    tcp_dial_handler *handler; /* NULL once it is cancelled. */
    void *context;
    int64_t deadline_ms;
};

/* Some frames, or with none, the end of the stream. */
struct packet {
    struct link *to;
    struct bytes frames;
};

static bool is_cut_off(const struct sim_node *node)
{
    return world.now_ms < node->cut_off_until_ms;
}

static int64_t latency_ms(void)
{
    return has_fault(FAULT_DELAY) && !draw(40) ? draw(INT64_C(2000) * LEASE_S) : draw(20);
}

void network_abandon(struct link *link)
{
    link->handlers = NULL;
    event_del(link->timeout);
}

static void report_end(struct link *link, const struct error *cause)
{
    const struct link_handlers *handlers = link->handlers;
    if (handlers)
        handlers->on_close(link->context, cause);
}

static void on_silence(evutil_socket_t fd, short what, void *link)
{
    (void)fd, (void)what;
    report_end(link, &(struct error){ ERR_TIMEOUT, "it is silent" });
}

void link_set_timeout(struct link *link, int seconds)
{
    link->timeout_s = seconds;
    if (seconds)
        event_add(link->timeout, &(struct timeval){ .tv_sec = seconds });
}

static void arrive(void *context)
{
    const struct packet *packet = context;
    struct link *link = packet->to;
    if (!link->handlers)
        return;
    if (is_cut_off(link->node)) {
        /* All that follows is held up for the same time or longer, and so stays in order. */
        after_ms(link->node->cut_off_until_ms - world.now_ms, arrive, context);
        link->last_arrival_ms = MAX(link->last_arrival_ms, link->node->cut_off_until_ms + RESEND_MS);
        return;
    }
    if (!packet->frames.size) {
        report_end(link, NULL);
        return;
    }
    AUTO_ARENA struct arena arena = { 0 };
    struct frame_header header;
    struct message message;
    struct error err;
    if (!message_read_header(packet->frames.data, &header, &err) ||
        !message_decode(header.kind,
                        (struct bytes){ packet->frames.data + FRAME_HEADER_BYTES, header.body_size }, &arena,
                        &message, &err))
        rules_fail("%s", err.text);
    link_set_timeout(link, link->timeout_s);
    trace("message %u %s %s", message.kind, link->context == link ? "from" : "to", link->node->name);
    for (int copies = has_fault(FAULT_REPEAT) && !draw(4) ? 2 : 1; copies && link->handlers; copies--)
        link->handlers->on_message(link->context, &message);
}

static void post(struct link *to, struct bytes frames)
{
    struct packet packet = {
        to, { arena_copy(&world.arena, frames.size ? frames.data : "", frames.size), frames.size }
    };
    int64_t arrival_ms = MAX(world.now_ms, to->node->cut_off_until_ms + 1) + latency_ms();
    to->last_arrival_ms = MAX(to->last_arrival_ms, arrival_ms);
    after_ms(to->last_arrival_ms - world.now_ms, arrive, arena_copy(&world.arena, &packet, sizeof packet));
}

void network_send(struct link *link, struct bytes frames)
{
    struct frame_header header;
    for (size_t done = 0; link->handlers && done < frames.size;
         done += FRAME_HEADER_BYTES + header.body_size) {
        message_read_header(frames.data + done, &header, &(struct error){ 0 });
        post(link->other, (struct bytes){ frames.data + done, FRAME_HEADER_BYTES + header.body_size });
    }
}

void link_send(struct link *link, enum message_kind kind, const void *body)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, body, &frame);
    network_send(link, buffer_bytes(&frame));
}

void link_hang_up(struct link *link)
{
    if (!link || !link->handlers)
        return;
    network_abandon(link);
    post(link->other, (struct bytes){ 0 });
}

void network_break(struct link *link)
{
    report_end(draw(2) ? link : link->other, &(struct error){ ERR_DISCONNECTED, "it was reset" });
}

static struct link *new_end(struct sim_node *node)
{
    struct link *link = arena_new(&world.arena, struct link);
    link->node = node;
    link->timeout = evtimer_new(NULL, on_silence, link);
    return link;
}

/* An agent's event loop is no more than its node. */
struct link *tls_link_new(struct event_base *base, const struct tls *tls, int fd,
                          const struct link_handlers *handlers, void *context)
{
    (void)tls, (void)fd;
    struct link *link = new_end((struct sim_node *)base);
    link->handlers = handlers;
    link->context = context;
    link->other = new_end(link->node);
    link->other->other = link;
    controller_accept(link->other);
    return link;
}

static void try_dial(void *context)
{
    struct tcp_dial *dial = context;
    if (!dial->handler)
        return;
    if (!is_cut_off(dial->node))
        dial->handler(dial->context, world.core ? 0 : -1, ECONNREFUSED);
    else if (world.now_ms >= dial->deadline_ms)
        dial->handler(dial->context, -1, ETIMEDOUT);
    else
        after_ms(RESEND_MS, try_dial, dial);
}

struct tcp_dial *tcp_dial(struct event_base *base, const struct endpoint *endpoint, int timeout_s,
                          tcp_dial_handler *handler, void *context)
{
    (void)endpoint;
    struct tcp_dial *dial = arena_new(&world.arena, struct tcp_dial);
    *dial = (struct tcp_dial){ (struct sim_node *)base, handler, context,
                               world.now_ms + INT64_C(1000) * timeout_s };
    after_ms(1 + draw(20), try_dial, dial);
    return dial;
}

void tcp_dial_cancel(struct tcp_dial *dial)
{
    if (dial)
        dial->handler = NULL;
}

struct endpoint tcp_own_end(int fd)
{
    (void)fd;
    return (struct endpoint){ .v4.sin_family = AF_INET };
}

bool tcp_resolve(struct arena *arena, const char *address, endpoint_vector *endpoints, struct error *err)
{
    (void)address, (void)err;
    arena_push(arena, endpoints, tcp_own_end(-1));
    return true;
}
