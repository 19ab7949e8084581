/* attachment.h: the connection that keeps an attended job or a step alive, through every outage of the
 * controller. No function here blocks unless its comment says so.
 *
 * An attachment has one request outstanding at a time, and repeats that request on each new connection. */
#pragma once

#include "client/client.h"
#include "wire/step_requests.h"

/* Initialize an attachment as { .client = client }. The attachment takes the client. */
struct attachment {
    struct client *client;
    /* The caller's own attended job, which is claimed again on each new connection. 0 means that there is
     * none. */
    uint64_t job;
    struct buffer request;
    bool away, was_away;
    bool is_claiming; /* The request will be sent once the claim has been answered. */
    struct outage outage;
    struct error cause; /* Why the controller is away. */
    int64_t dial_due_ms;
};

/* Closes the connection. The controller cancels any job or step that was tied to it and has not ended. */
void attachment_end(struct attachment *attachment);

void attachment_ask(struct attachment *attachment, enum message_kind kind, const void *body);
/* Returns the descriptor to poll for POLLIN, or -1 while the controller is away. */
int attachment_fd(const struct attachment *attachment);
/* Returns how soon attachment_take must be called even if there is nothing to read, or -1 for no limit. */
int attachment_timeout_ms(const struct attachment *attachment);
/* Returns the body of the reply, or NULL with ERR_TIMEOUT if the reply has not come yet. */
void *attachment_take(struct attachment *attachment, enum message_kind reply_kind, struct arena *arena,
                      struct error *err);
/* Like attachment_take, but waits until the reply comes, `wake_fd` can be read, or `timeout_ms` has
 * passed. A timeout of -1 never passes. */
void *attachment_await(struct attachment *attachment, enum message_kind reply_kind, int64_t timeout_ms,
                       int wake_fd, struct arena *arena, struct error *err);
/* If the controller is away, says so on the terminal. */
void attachment_announce_outage(struct attachment *attachment);

/* Ends the job as if its script had ended with this exit code or signal. A request may still be
 * outstanding. This function blocks through an outage, as an ordinary command does. */
bool attachment_release(struct attachment *attachment, uint32_t exit_code, uint32_t signal,
                        struct error *err);
