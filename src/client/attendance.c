#include "client/attendance.h"

#include "os/clock.h"
#include "wire/channel.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    /* A controller that returns later than this cancels the job, which frees it just the same. */
    RELEASE_PATIENCE_MS = 60 * 1000
};

void attendance_end(struct attendance *attendance)
{
    client_close(attendance->client);
    buffer_free(&attendance->request);
    *attendance = (struct attendance){ 0 };
}

static void send_request(struct attendance *attendance)
{
    attendance->away = !channel_send_frames(client_channel(attendance->client),
                                            buffer_bytes(&attendance->request), &(struct error){ 0 });
}

void attendance_ask(struct attendance *attendance, enum message_kind kind, const void *body)
{
    buffer_resize(&attendance->request, 0);
    message_encode(kind, body, &attendance->request);
    if (!attendance->away)
        send_request(attendance);
}

int attendance_fd(const struct attendance *attendance)
{
    return attendance->away ? -1 : client_channel(attendance->client)->fd;
}

static bool cluster_is_gone(const struct attendance *attendance)
{
    return access(client_dir(attendance->client), F_OK) < 0 && errno == ENOENT;
}

static void come_back(struct attendance *attendance)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    struct client *client = client_open(client_dir(attendance->client), &ignored);
    if (!client)
        return;
    client_close(attendance->client);
    attendance->client = client;
    /* If this is refused or lost, so is the request that follows it. */
    if (attendance->job)
        client_call(client, MSG_AWAIT_START, &(struct start_wait){ attendance->job, .immediate = true },
                    MSG_STARTED, &arena, &ignored);
    send_request(attendance);
}

void *attendance_take(struct attendance *attendance, enum message_kind reply_kind, struct arena *arena,
                      struct error *err)
{
    if (attendance->away)
        come_back(attendance);
    struct message reply;
    if (!attendance->away) {
        if (channel_receive(client_channel(attendance->client), 0, arena, &reply, err))
            return message_expect(&reply, reply_kind, err) ? reply.body : NULL;
        if (err->code != ERR_DISCONNECTED)
            return NULL;
        attendance->away = true;
    }
    if (cluster_is_gone(attendance))
        error_fill(err, ERR_NO_CLUSTER, "the cluster in %s has been removed", client_dir(attendance->client));
    else
        error_fill(err, ERR_TIMEOUT, "the controller is away; check it with `rota status`");
    return NULL;
}

void *attendance_await(struct attendance *attendance, enum message_kind reply_kind, int64_t patience_ms,
                       int wake_fd, struct arena *arena, struct error *err)
{
    enum {
        LONGEST_POLL_MS = 3600 * 1000
    };
    int64_t deadline_ms = patience_ms < 0 ? INT64_MAX : clock_steady_ms() + patience_ms;
    for (;;) {
        struct pollfd fds[] = { { attendance_fd(attendance), POLLIN, 0 }, { wake_fd, POLLIN, 0 } };
        int64_t left_ms = MAX(deadline_ms - clock_steady_ms(), 0);
        poll(fds, COUNT_OF(fds), (int)MIN(left_ms, attendance->away ? ATTENDANCE_RETRY_MS : LONGEST_POLL_MS));
        void *reply = attendance_take(attendance, reply_kind, arena, err);
        if (reply || err->code != ERR_TIMEOUT || fds[1].revents || !left_ms)
            return reply;
    }
}

bool attendance_release(struct attendance *attendance, uint32_t exit_code, uint32_t signal, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct release_request request = { attendance->job, exit_code, signal };
    for (int64_t deadline_ms = clock_steady_ms() + RELEASE_PATIENCE_MS;;
         clock_pause_ms(ATTENDANCE_RETRY_MS)) {
        AUTO_CLIENT struct client *client = client_open(client_dir(attendance->client), err);
        if (client && client_call(client, MSG_RELEASE, &request, MSG_DONE, &arena, err))
            return true;
        bool away = err->code == ERR_NO_CLUSTER || err->code == ERR_DISCONNECTED;
        if (!away || cluster_is_gone(attendance) || clock_steady_ms() >= deadline_ms)
            return false;
    }
}
