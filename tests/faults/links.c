/* Connections as TCP makes them: messages arrive in order, after any delay, and are lost only when a
 * connection ends. */
#include "world.h"

#include <event2/event.h>

/* One frame or, if that is empty, the end of the stream. */
struct packet {
    struct link *to;
    struct bytes frame;
};

bool links_node_is_cut_off(const struct sim_node *node)
{
    return node && world.now_ms < node->cut_off_until_ms;
}

static int64_t latency_ms(const struct link *link)
{
    return link->node && has_fault(FAULT_DELAY) && !draw(40) ? draw(INT64_C(2000) * LEASE_S) : draw(20);
}

static void report_end(struct link *link, const struct error *cause)
{
    world.host = link->host;
    if (link->handlers)
        link->handlers->on_close(link->context, cause);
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
    else
        event_del(link->timeout);
}

static void hand_over(struct link *link, struct bytes frame)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct frame_header header;
    struct message message;
    struct error err;
    if (!message_read_header(frame.data, &header, &err) ||
        !message_decode(header.kind, (struct bytes){ frame.data + FRAME_HEADER_BYTES, header.body_size },
                        &arena, &message, &err))
        rules_fail("%s", err.text);
    link_set_timeout(link, link->timeout_s);
    trace("message %u %s %s", message.kind, link->host == CONTROLLER_HOST ? "from" : "to",
          link->node ? link->node->name : "a user");
    world.host = link->host;
    for (int copies = link->node && has_fault(FAULT_REPEAT) && !draw(4) ? 2 : 1; copies && link->handlers;
         copies--)
        link->handlers->on_message(link->context, &message);
}

static void arrive(void *context)
{
    const struct packet *packet = context;
    struct link *link = packet->to;
    if (!link->handlers)
        return;
    if (links_node_is_cut_off(link->node)) {
        /* Every later packet is held up for the same time or longer, so the order is kept. */
        after_ms(link->node->cut_off_until_ms - world.now_ms, arrive, context);
        link->last_arrival_ms = MAX(link->last_arrival_ms, link->node->cut_off_until_ms + RESEND_MS);
    } else if (packet->frame.size) {
        hand_over(link, packet->frame);
    } else {
        report_end(link, NULL);
    }
}

static void post(struct link *to, struct bytes frame)
{
    struct packet packet = {
        to, { arena_copy(&world.arena, frame.size ? frame.data : "", frame.size), frame.size }
    };
    int64_t arrival_ms = MAX(world.now_ms, to->node ? to->node->cut_off_until_ms + 1 : 0) + latency_ms(to);
    to->last_arrival_ms = MAX(to->last_arrival_ms, arrival_ms);
    after_ms(to->last_arrival_ms - world.now_ms, arrive, arena_copy(&world.arena, &packet, sizeof packet));
}

void link_send_frames(struct link *link, struct bytes frames)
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
    link_send_frames(link, buffer_bytes(&frame));
}

void link_pass_on(struct link *link, const struct message *message)
{
    link_send(link, message->kind, message->body);
}

void link_refuse(struct link *link, const struct error *why)
{
    link_send(link, MSG_REFUSAL, &(struct refusal){ why->code, why->text });
}

void link_free(struct link *link)
{
    if (!link || !link->handlers)
        return;
    link->handlers = NULL;
    event_del(link->timeout);
    post(link->other, (struct bytes){ 0 });
}

void link_hang_up(struct link *link)
{
    link_free(link);
}

void links_break(struct link *link)
{
    report_end(draw(2) ? link : link->other, &(struct error){ ERR_DISCONNECTED, "it was reset" });
}

static struct link *new_end(struct event_base *host, struct sim_node *node)
{
    struct link *link = arena_new(&world.arena, struct link);
    *link = (struct link){ .host = host, .node = node, .timeout = evtimer_new(host, on_silence, link) };
    return link;
}

struct link *links_new_pair(struct event_base *host, struct sim_node *node)
{
    struct link *link = new_end(host, node);
    link->other = new_end(CONTROLLER_HOST, node);
    link->other->other = link;
    return link;
}
