#include "client/attendance.h"

#include "os/clock.h"

#include <poll.h>

enum {
    /* A controller that returns after a minute cancels the job, which frees it just the same. */
    RELEASE_EXTRA_MS = (60 - OUTAGE_TIMEOUT_S) * 1000,
    MAX_POLL_MS = 3600 * 1000,
};

void attendance_end(struct attendance *attendance)
{
    client_close(attendance->client);
    buffer_free(&attendance->request);
    *attendance = (struct attendance){ 0 };
}

/* A failure is left for the reader to meet. */
static void send_request(struct attendance *attendance)
{
    channel_send_frames(client_channel(attendance->client), buffer_bytes(&attendance->request),
                        &(struct error){ 0 });
}

void attendance_ask(struct attendance *attendance, enum message_kind kind, const void *body)
{
    buffer_resize(&attendance->request, 0);
    message_encode(kind, body, &attendance->request);
    if (!attendance->away && !attendance->is_claiming)
        send_request(attendance);
}

int attendance_fd(const struct attendance *attendance)
{
    return attendance->away ? -1 : client_channel(attendance->client)->fd;
}

int attendance_timeout_ms(const struct attendance *attendance)
{
    return attendance->away ? (int)MAX(attendance->dial_due_ms - clock_steady_ms(), 0)
                            : cluster_link_check_interval_ms(client_link(attendance->client));
}

/* Hanging up on a controller that serves would cancel the job, so after ERR_STORE the connection is kept. */
static void retreat(struct attendance *attendance, const struct error *cause)
{
    if (cause->code != ERR_STORE)
        channel_close(client_channel(attendance->client));
    attendance->away = true;
    attendance->cause = *cause;
    attendance->dial_due_ms = clock_steady_ms() + outage_next_pause_ms(&attendance->outage, cause);
}

/* False if the cluster will never be back. */
static bool come_back(struct attendance *attendance, struct error *err)
{
    struct cluster_link *link = client_link(attendance->client);
    if (link->channel.fd < 0) {
        enum dial_result result = cluster_link_dial(link, err);
        if (result == DIAL_GONE)
            return false;
        if (result != DIAL_CONNECTED) {
            retreat(attendance, err);
            return true;
        }
        attendance->is_claiming = attendance->job;
    }
    attendance->away = false;
    if (attendance->is_claiming)
        channel_send(&link->channel, MSG_AWAIT_START,
                     &(struct start_wait){ attendance->job, .immediate = true }, err);
    else
        send_request(attendance);
    return true;
}

static void *not_yet(struct error *err)
{
    error_fill(err, ERR_TIMEOUT, "the controller has not answered; check it with `rota status`");
    return NULL;
}

void *attendance_take(struct attendance *attendance, enum message_kind reply_kind, struct arena *arena,
                      struct error *err)
{
    struct cluster_link *link = client_link(attendance->client);
    if (attendance->away && clock_steady_ms() >= attendance->dial_due_ms && !come_back(attendance, err))
        return NULL;
    if (attendance->away)
        return not_yet(err);
    struct message reply;
    if (!channel_receive(&link->channel, 0, arena, &reply, err)) {
        if (err->code == ERR_TIMEOUT && !cluster_link_is_superseded(link))
            return NULL;
        if (err->code != ERR_TIMEOUT && err->code != ERR_DISCONNECTED)
            return NULL;
        retreat(attendance, &(struct error){ ERR_DISCONNECTED, "the connection to its controller was lost" });
        return not_yet(err);
    }
    bool is_expected = client_expect(&reply, attendance->is_claiming ? MSG_STARTED : reply_kind, err);
    if (!is_expected && outage_is_cause(err)) {
        retreat(attendance, err);
        return not_yet(err);
    }
    /* If the claim is refused, so is the request that follows it. */
    if (attendance->is_claiming) {
        attendance->is_claiming = false;
        send_request(attendance);
        return not_yet(err);
    }
    attendance->outage = (struct outage){ 0 };
    attendance->cause.code = ERR_NONE;
    return is_expected ? reply.body : NULL;
}

void *attendance_await(struct attendance *attendance, enum message_kind reply_kind, int64_t patience_ms,
                       int wake_fd, struct arena *arena, struct error *err)
{
    int64_t deadline_ms = patience_ms < 0 ? INT64_MAX : clock_steady_ms() + patience_ms;
    for (;;) {
        struct pollfd fds[] = { { attendance_fd(attendance), POLLIN, 0 }, { wake_fd, POLLIN, 0 } };
        int64_t left_ms = MAX(deadline_ms - clock_steady_ms(), 0), due_ms = attendance_timeout_ms(attendance);
        poll(fds, COUNT_OF(fds), (int)MIN(left_ms, due_ms < 0 ? MAX_POLL_MS : due_ms));
        void *reply = attendance_take(attendance, reply_kind, arena, err);
        if (reply || err->code != ERR_TIMEOUT || fds[1].revents || !left_ms)
            return reply;
    }
}

void attendance_announce_outage(struct attendance *attendance)
{
    if (attendance->away && attendance->cause.code != ERR_TRY_LATER)
        outage_announce(&attendance->outage, attendance->cause.text);
}

/* The first connection stays open meanwhile, as its end would cancel the job. */
bool attendance_release(struct attendance *attendance, uint32_t exit_code, uint32_t signal, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *second = client_open_beside(attendance->client);
    client_extend_timeout(second, RELEASE_EXTRA_MS);
    return client_call(second, MSG_RELEASE, &(struct release_request){ attendance->job, exit_code, signal },
                       MSG_DONE, &arena, err);
}
