/* link.h: messages over a stream in an event loop. It never blocks. */
#pragma once

#include "wire/message.h"

struct bufferevent;
struct event_base;
struct link;

/* Either may free the link. */
struct link_handlers {
    /* The message lasts until the handler returns. */
    void (*on_message)(void *context, const struct message *message);
    /* `cause` is NULL if the peer closed between messages. The link is dead, and still to be freed. */
    void (*on_close)(void *context, const struct error *cause);
};

/* For a stream that is more than a socket. */
struct link_transport {
    /* Says why the stream has failed. */
    void (*explain)(struct bufferevent *stream, struct error *err);
    /* Tells the peer that the end which follows is meant. */
    void (*say_goodbye)(struct bufferevent *stream);
    /* Writes what the socket takes at once. Nothing may be sent afterwards. */
    void (*send_last)(struct bufferevent *stream, struct bytes frames);
};

/* Follows the memory that a link holds. */
struct link_meter {
    /* Asked at each message's header, before the body is read. False ends the link, with that cause. */
    bool (*admit)(void *context, size_t body_size, struct error *err);
    /* What was unsent has gone, and no message is arriving. */
    void (*on_drained)(void *context);
};

/* Each takes its stream. `transport` may be NULL. */
struct link *link_new(struct event_base *base, int fd, const struct link_handlers *handlers, void *context);
struct link *link_over(struct bufferevent *stream, const struct link_transport *transport,
                       const struct link_handlers *handlers, void *context);

void link_send(struct link *link, enum message_kind kind, const void *body);
/* Sends it as it came, so that it keeps the fields that this release does not know. */
void link_pass_on(struct link *link, const struct message *message);
void link_send_frames(struct link *link, struct bytes frames);
size_t link_unsent_bytes(const struct link *link);
/* A paused link hands over no messages, but still notices its end. Resuming delivers from the loop. */
void link_pause(struct link *link, bool paused);
/* Closes the link when nothing has come for this long. 0: never. */
void link_set_timeout(struct link *link, int seconds);
/* Closes the link at the header of any larger message. */
void link_set_limit(struct link *link, size_t most_bytes);
void link_set_meter(struct link *link, const struct link_meter *meter, void *context); /* Accepts NULL. */
/* Asks the kernel, which knows before the loop has read as far as the end. */
bool link_has_hung_up(const struct link *link);
/* Ends the link as a failure would: its on_close runs now. Not for use inside its own handlers. */
void link_fail(struct link *link, const struct error *cause);
/* Sends a refusal if that needs no waiting, for a link that is about to be freed. */
void link_refuse(struct link *link, const struct error *why);
/* Has this called, before any message, when a stream that needs a handshake has finished it. */
void link_on_open(struct link *link, void (*on_open)(void *context));
struct bufferevent *link_stream(const struct link *link);
void link_free(struct link *link); /* Drops what is unsent. Accepts NULL. */
/* The same, but a peer that can tell sees a close rather than a failure. */
void link_hang_up(struct link *link);
/* Frees an event loop, once its links and events have been freed. */
void link_free_loop(struct event_base *base);
