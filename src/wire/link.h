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

/* Each takes its stream. */
struct link *link_new(struct event_base *base, int fd, const struct link_handlers *handlers, void *context);
struct link *link_over(struct bufferevent *stream, const struct link_handlers *handlers, void *context);

void link_send(struct link *link, enum message_kind kind, const void *body);
void link_send_frames(struct link *link, struct bytes frames);
size_t link_unsent_bytes(const struct link *link);
/* A paused link hands over no messages, but still notices its end. Resuming delivers from the loop. */
void link_pause(struct link *link, bool paused);
/* Closes the link when nothing has come for this long. 0: never. */
void link_set_patience(struct link *link, int seconds);
void link_free(struct link *link); /* Drops what is unsent. Accepts NULL. */
