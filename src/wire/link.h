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
void link_set_patience(struct link *link, int seconds);
/* Closes the link at the header of any larger message. */
void link_set_limit(struct link *link, size_t most_bytes);
/* Has this called, before any message, when a stream that needs a handshake has finished it. */
void link_on_open(struct link *link, void (*on_open)(void *context));
struct bufferevent *link_stream(const struct link *link);
void link_free(struct link *link); /* Drops what is unsent. Accepts NULL. */
/* The same, but a peer that can tell sees a close rather than a failure. */
void link_hang_up(struct link *link);
/* Frees an event loop, once its links and events have been freed. */
void link_free_loop(struct event_base *base);
