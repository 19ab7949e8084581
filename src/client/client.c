#include "client/client.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/files.h"
#include "wire/channel.h"
#include "wire/cluster_dir.h"
#include "wire/unix_socket.h"

#include <endian.h>
#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REPLY_PATIENCE_MS = 120 * 1000,
    /* The controller keeps retry keys for much longer than this. */
    RESUBMIT_PATIENCE_MS = 60 * 1000,
    RETRY_KEY_BYTES = 16,
    LONGEST_PAUSE_MS = 500,
};

struct client {
    struct channel channel;
    char *dir;
    struct buffer request; /* The last one, in case it must be sent again. */
};

/* A request holds the user's environment, so it goes only to root's controller or the user's own. */
static bool check_owner(int fd, const char *dir, struct error *err)
{
    struct credentials server;
    if (!unix_socket_peer(fd, NULL, &server, err))
        return false;
    return server.uid == 0 || server.uid == geteuid() ||
           error_set(err, ERR_PERMISSION,
                     "the cluster in %s serves user %u alone; start your own with `rota up`", dir,
                     server.uid);
}

static int dial(const char *dir, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    int fd = unix_socket_connect(cluster_socket_path(&arena, dir), err);
    if (fd < 0 && (errno == ENOENT || errno == ECONNREFUSED || errno == ENOTDIR))
        err->code = ERR_NO_CLUSTER;
    else if (fd < 0 && errno == EACCES)
        error_fill(err, ERR_PERMISSION, "the cluster in %s is not open to you; start your own with `rota up`",
                   dir);
    if (fd >= 0 && !check_owner(fd, dir, err))
        fd_close(&fd);
    return fd;
}

struct client *client_open(const char *dir, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector dirs = dir ? (string_vector){ .items = &dir, .count = 1 } : cluster_dir_candidates(&arena);
    vector_each (candidate, &dirs) {
        int fd = dial(*candidate, err);
        if (fd < 0 && err->code != ERR_NO_CLUSTER)
            return NULL;
        if (fd < 0)
            continue;
        struct client *client = xmalloc(sizeof *client);
        *client = (struct client){ .channel.fd = fd, .dir = xstrdup(*candidate) };
        return client;
    }
    error_fill(err, ERR_NO_CLUSTER, "no cluster is running in %s; start one with `rota up%s%s`",
               text_join(&arena, &dirs, " or "), dir ? " --dir " : "", text_or(dir, ""));
    return NULL;
}

struct client *client_open_now(const char *dir, struct error *err)
{
    return client_open(dir, err);
}

const char *client_dir(const struct client *client)
{
    return client->dir;
}

struct channel *client_channel(struct client *client)
{
    return &client->channel;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    channel_close(&client->channel);
    buffer_free(&client->request);
    free(client->dir);
    free(client);
}

void client_close_indirect(struct client **client)
{
    client_close(*client);
}

/* Gives up at the deadline, or when the cluster's folder is gone. */
static bool redial(struct client *client, int64_t deadline_ms)
{
    channel_close(&client->channel);
    struct error ignored;
    for (int64_t pause_ms = 5; clock_steady_ms() < deadline_ms;
         pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        clock_pause_ms(pause_ms);
        client->channel.fd = dial(client->dir, &ignored);
        if (client->channel.fd >= 0)
            return true;
        if (access(client->dir, F_OK) < 0 && errno == ENOENT)
            break;
    }
    return false;
}

static bool explain_silence(const struct client *client, struct error *err)
{
    if (err->code == ERR_DISCONNECTED || err->code == ERR_TIMEOUT)
        error_fill(err, err->code, "the controller in %s gave no answer (%s); check it with `rota status`",
                   client->dir, err->text);
    return false;
}

/* A daemon that turns a connection away says why before it closes, so that is left for the reader to find. */
static bool send_request(struct client *client, struct error *err)
{
    return channel_send_frames(&client->channel, buffer_bytes(&client->request), err) ||
           (err->code == ERR_DISCONNECTED && client->channel.fd >= 0) || explain_silence(client, err);
}

bool client_send(struct client *client, enum message_kind kind, const void *request, struct error *err)
{
    buffer_resize(&client->request, 0);
    message_encode(kind, request, &client->request);
    return message_read_header(client->request.data, &(struct frame_header){ 0 }, err) &&
           send_request(client, err);
}

static void *receive(struct client *client, enum message_kind reply_kind, int patience_ms,
                     struct arena *arena, struct error *err)
{
    struct message reply;
    while (channel_receive(&client->channel, patience_ms, arena, &reply, err)) {
        if (reply.kind != MSG_ASK_AGAIN)
            return message_expect(&reply, reply_kind, err) ? reply.body : NULL;
        error_fill(err, ERR_DISCONNECTED, "it has stopped");
        if (!redial(client, clock_steady_ms() + LONGEST_PAUSE_MS))
            break;
        if (!send_request(client, err))
            return NULL;
    }
    explain_silence(client, err);
    return NULL;
}

void *client_receive(struct client *client, enum message_kind reply_kind, struct arena *arena,
                     struct error *err)
{
    return receive(client, reply_kind, REPLY_PATIENCE_MS, arena, err);
}

static void *exchange(struct client *client, enum message_kind kind, const void *request,
                      enum message_kind reply_kind, int patience_ms, struct arena *arena, struct error *err)
{
    return client_send(client, kind, request, err) ? receive(client, reply_kind, patience_ms, arena, err)
                                                   : NULL;
}

void *client_call(struct client *client, enum message_kind kind, const void *request,
                  enum message_kind reply_kind, struct arena *arena, struct error *err)
{
    return exchange(client, kind, request, reply_kind, REPLY_PATIENCE_MS, arena, err);
}

struct submit_reply *client_submit(struct client *client, struct submit_request *request, struct arena *arena,
                                   struct error *err)
{
    /* The time comes first, so that the keys of one commit share a page of the store's index. */
    struct retry_key {
        uint64_t big_endian_ms;
        char random[RETRY_KEY_BYTES];
    } *key = arena_new(arena, struct retry_key);
    key->big_endian_ms = htobe64((uint64_t)clock_wall_ms());
    if (getrandom(key->random, RETRY_KEY_BYTES, 0) != RETRY_KEY_BYTES) {
        error_fill_errno(err, "cannot get random bytes");
        return NULL;
    }
    request->retry_key = (struct bytes){ (const char *)key, sizeof *key };
    request->repeated = false;
    for (int64_t deadline_ms = clock_steady_ms() + RESUBMIT_PATIENCE_MS;; request->repeated = true) {
        struct submit_reply *reply = client_call(client, MSG_SUBMIT, request, MSG_SUBMITTED, arena, err);
        /* ERR_NO_CLUSTER says that this try went nowhere, which leaves an earlier one in doubt. */
        bool in_doubt = !reply && (err->code == ERR_DISCONNECTED || err->code == ERR_TIMEOUT ||
                                   (err->code == ERR_NO_CLUSTER && request->repeated));
        if (!in_doubt)
            return reply;
        if (err->code == ERR_TIMEOUT || !redial(client, deadline_ms)) {
            error_prefix(err,
                         "the job may or may not be queued, so look in squeue before you submit it again");
            return NULL;
        }
    }
}

bool client_wait(struct client *client, uint64_t id, uint32_t *status, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct wait_reply *reply;
    while (!(reply = exchange(client, MSG_WAIT, &(struct wait_request){ id }, MSG_ENDED, CHANNEL_NO_TIMEOUT,
                              &arena, err))) {
        /* A store in trouble says nothing about the job, which goes on. */
        bool passing = err->code == ERR_DISCONNECTED || err->code == ERR_STORE || err->code == ERR_NO_CLUSTER;
        if (!passing || !redial(client, INT64_MAX))
            return false;
    }
    *status = reply->status;
    return true;
}
