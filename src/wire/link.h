/* link.h: messages over a stream, for programs that have a libevent loop. No call blocks. */
#pragma once

#include "wire/message.h"

struct bufferevent;
struct event_base;
struct link;

/* Either handler may free the link. */
struct link_handlers {
    /* The message lasts until the handler returns. */
    void (*on_message)(void *context, const struct message *message);
    /* `cause` is NULL if the peer closed the stream between two messages. The link is dead, but its owner
     * must still free it. */
    void (*on_close)(void *context, const struct error *cause);
};

/* A transport handles a stream that is more than a plain socket, such as one under TLS. */
struct link_transport {
    /* Says why the stream has failed. */
    void (*explain)(struct bufferevent *stream, struct error *err);
    /* Tells the peer that the stream is being closed on purpose. */
    void (*shut_down)(struct bufferevent *stream);
    /* Writes as much as the socket accepts without waiting. Nothing may be sent afterwards. */
    void (*send_last)(struct bufferevent *stream, struct bytes frames);
};

/* A meter tracks the memory that a link holds. */
struct link_meter {
    /* This is called at each message's header, before the body is read. Returning false ends the link, with
     * `err` as the cause. */
    bool (*admit)(void *context, size_t body_size, struct error *err);
    /* This is called when all output has been sent and no message is arriving. */
    void (*on_drained)(void *context);
};

/* These two take ownership of the socket or the stream. `transport` may be NULL. */
struct link *link_new(struct event_base *base, int fd, const struct link_handlers *handlers, void *context);
struct link *link_over(struct bufferevent *stream, const struct link_transport *transport,
                       const struct link_handlers *handlers, void *context);

void link_send(struct link *link, enum message_kind kind, const void *body);
/* Sends a received message byte for byte, so that it keeps any fields that this release does not know. */
void link_pass_on(struct link *link, const struct message *message);
void link_send_frames(struct link *link, struct bytes frames);
size_t link_unsent_bytes(const struct link *link);
/* A paused link delivers no messages, but still notices when it is closed. After the link is resumed, waiting
 * messages are delivered from the loop, not from inside this call. */
void link_pause(struct link *link, bool paused);
/* Makes the link fail when nothing has arrived for this long. 0 means never. */
void link_set_timeout(struct link *link, int seconds);
/* Makes the link fail at the header of any message whose body is larger than `max_bytes`. */
void link_set_limit(struct link *link, size_t max_bytes);
/* `meter` may be NULL. */
void link_set_meter(struct link *link, const struct link_meter *meter, void *context);
/* Whether the peer has hung up. This asks the kernel, which knows before the loop has read to the end of the
 * stream. */
bool link_has_hung_up(const struct link *link);
/* Ends the link as a failure would, and calls its on_close at once. Do not call this from the link's own
 * handlers. */
void link_fail(struct link *link, const struct error *cause);
/* Sends a refusal on a link that is about to be freed, if that can be done without waiting. */
void link_refuse(struct link *link, const struct error *why);
/* For a stream that needs a handshake, has `on_open` called when the handshake ends, before any message is
 * delivered. */
void link_on_open(struct link *link, void (*on_open)(void *context));
struct bufferevent *link_stream(const struct link *link);
void link_free(struct link *link); /* Drops any unsent output. Accepts NULL. */
/* As link_free, but a peer on a TLS link sees a deliberate close and not a failure. */
void link_hang_up(struct link *link);
/* Frees an event loop, once its links and events have been freed. */
void link_free_loop(struct event_base *base);
