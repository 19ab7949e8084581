/* attachment.h: a connection that keeps an attended job or a step alive, through every outage of the
 * controller. Nothing here waits unless it says so.
 *
 * It has one request out at a time, and asks it again on each new connection. */
#pragma once

#include "client/client.h"
#include "wire/step_requests.h"

/* Start one as { .client = client }, which it takes. */
struct attachment {
    struct client *client;
    uint64_t job; /* An attended job of the caller's own, to claim on each new connection. 0: none. */
    struct buffer request;
    bool away, was_away;
    bool is_claiming; /* The request goes once the claim has been answered. */
    struct outage outage;
    struct error cause; /* Of its being away. */
    int64_t dial_due_ms;
};

/* Whatever was tied to the connection and has not ended is cancelled. */
void attachment_end(struct attachment *attachment);

void attachment_ask(struct attachment *attachment, enum message_kind kind, const void *body);
/* What to poll for POLLIN. -1 while the controller is away. */
int attachment_fd(const struct attachment *attachment);
/* How soon to call attachment_take even if there is nothing to read. -1: never. */
int attachment_timeout_ms(const struct attachment *attachment);
/* The reply. NULL with ERR_TIMEOUT if it has not come yet. */
void *attachment_take(struct attachment *attachment, enum message_kind reply_kind, struct arena *arena,
                      struct error *err);
/* The same, but waits up to `timeout_ms` (-1: for ever), or until `wake_fd` can be read. */
void *attachment_await(struct attachment *attachment, enum message_kind reply_kind, int64_t timeout_ms,
                       int wake_fd, struct arena *arena, struct error *err);
/* Tells a terminal why the wait is long, if that is because of an outage. */
void attachment_announce_outage(struct attachment *attachment);

/* Ends the job as if its script had ended so. A request may still be out. It waits as commands do. */
bool attachment_release(struct attachment *attachment, uint32_t exit_code, uint32_t signal,
                        struct error *err);
