#include "client/attachment.h"

#include "os/clock.h"

#include <poll.h>

enum {
    /* A release waits a minute in all. A controller that returns later cancels the job, and that frees the
     * job's nodes just the same. */
    RELEASE_EXTRA_MS = (60 - OUTAGE_TIMEOUT_S) * 1000,
    MAX_POLL_MS = 3600 * 1000,
};

void attachment_end(struct attachment *attachment)
{
    client_close(attachment->client);
    buffer_free(&attachment->request);
    *attachment = (struct attachment){ 0 };
}

/* A failure to send is ignored here, because the next read of the connection reports it. */
static void send_request(struct attachment *attachment)
{
    blocking_link_send_frames(client_blocking_link(attachment->client), buffer_bytes(&attachment->request),
                              &(struct error){ 0 });
}

void attachment_ask(struct attachment *attachment, enum message_kind kind, const void *body)
{
    buffer_resize(&attachment->request, 0);
    message_encode(kind, body, &attachment->request);
    if (!attachment->away && !attachment->is_claiming)
        send_request(attachment);
}

int attachment_fd(const struct attachment *attachment)
{
    return attachment->away ? -1 : client_blocking_link(attachment->client)->fd;
}

int attachment_timeout_ms(const struct attachment *attachment)
{
    return attachment->away ? (int)MAX(attachment->dial_due_ms - clock_steady_ms(), 0)
                            : cluster_link_check_interval_ms(client_link(attachment->client));
}

/* Closing the connection to a running controller would cancel the job, so the connection is kept after
 * ERR_STORE. */
static void schedule_redial(struct attachment *attachment, const struct error *cause)
{
    if (cause->code != ERR_STORE)
        blocking_link_close(client_blocking_link(attachment->client));
    attachment->away = attachment->was_away = true;
    attachment->cause = *cause;
    attachment->dial_due_ms = clock_steady_ms() + outage_next_pause_ms(&attachment->outage, cause);
}

/* Returns false if the cluster has been removed, and so will never be back. */
static bool redial(struct attachment *attachment, struct error *err)
{
    struct cluster_link *link = client_link(attachment->client);
    if (link->link.fd < 0) {
        enum dial_result result = cluster_link_dial(link, err);
        if (result == DIAL_GONE)
            return false;
        if (result != DIAL_CONNECTED) {
            schedule_redial(attachment, err);
            return true;
        }
        attachment->is_claiming = attachment->job;
    }
    attachment->away = false;
    if (attachment->is_claiming)
        blocking_link_send(&link->link, MSG_AWAIT_START,
                           &(struct await_start_request){ attachment->job, .immediate = true }, err);
    else
        send_request(attachment);
    return true;
}

static void *no_reply_yet(struct error *err)
{
    error_fill(err, ERR_TIMEOUT, "the controller has not answered; check it with `rota status`");
    return NULL;
}

void *attachment_take(struct attachment *attachment, enum message_kind reply_kind, struct arena *arena,
                      struct error *err)
{
    struct cluster_link *link = client_link(attachment->client);
    if (attachment->away && clock_steady_ms() >= attachment->dial_due_ms && !redial(attachment, err))
        return NULL;
    if (attachment->away)
        return no_reply_yet(err);
    struct message reply;
    if (!blocking_link_receive(&link->link, 0, arena, &reply, err)) {
        if (err->code == ERR_TIMEOUT && !cluster_link_is_superseded(link))
            return NULL;
        if (err->code != ERR_TIMEOUT && err->code != ERR_DISCONNECTED)
            return NULL;
        schedule_redial(attachment,
                        &(struct error){ ERR_DISCONNECTED, "the connection to its controller was lost" });
        return no_reply_yet(err);
    }
    bool is_expected = client_expect(&reply, attachment->is_claiming ? MSG_STARTED : reply_kind, err);
    if (!is_expected && outage_is_cause(err)) {
        schedule_redial(attachment, err);
        return no_reply_yet(err);
    }
    /* A refused claim needs no handling here, because the request that follows the claim is refused too. */
    if (attachment->is_claiming) {
        attachment->is_claiming = false;
        send_request(attachment);
        return no_reply_yet(err);
    }
    attachment->outage = (struct outage){ 0 };
    attachment->cause.code = ERR_NONE;
    return is_expected ? reply.body : NULL;
}

void *attachment_await(struct attachment *attachment, enum message_kind reply_kind, int64_t timeout_ms,
                       int wake_fd, struct arena *arena, struct error *err)
{
    int64_t deadline_ms = timeout_ms < 0 ? INT64_MAX : clock_steady_ms() + timeout_ms;
    for (;;) {
        struct pollfd fds[] = { { attachment_fd(attachment), POLLIN, 0 }, { wake_fd, POLLIN, 0 } };
        int64_t left_ms = MAX(deadline_ms - clock_steady_ms(), 0), due_ms = attachment_timeout_ms(attachment);
        poll(fds, COUNT_OF(fds), (int)MIN(left_ms, due_ms < 0 ? MAX_POLL_MS : due_ms));
        void *reply = attachment_take(attachment, reply_kind, arena, err);
        if (reply || err->code != ERR_TIMEOUT || fds[1].revents || !left_ms)
            return reply;
    }
}

void attachment_announce_outage(struct attachment *attachment)
{
    if (attachment->away && attachment->cause.code != ERR_TRY_LATER)
        outage_announce(&attachment->outage, attachment->cause.text);
}

/* The release goes over a second connection, because closing the first one would cancel the job. */
bool attachment_release(struct attachment *attachment, uint32_t exit_code, uint32_t signal, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *second = client_open_beside(attachment->client);
    client_extend_timeout(second, RELEASE_EXTRA_MS);
    return client_call(second, MSG_RELEASE, &(struct release_request){ attachment->job, exit_code, signal },
                       MSG_DONE, &arena, err);
}
