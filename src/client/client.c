#include "client/client.h"

#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "os/clock.h"
#include "wire/receipt.h"

#include <endian.h>
#include <sys/random.h>

enum {
    /* The longest wait for a reply from a controller that answers probes meanwhile. */
    REPLY_TIMEOUT_MS = 120 * 1000,
    /* The longest wait for a controller that shows no sign of life. It is longer than a proxy holds a
     * request, so that the proxy's more exact error arrives first. */
    SILENCE_TIMEOUT_MS = (OUTAGE_TIMEOUT_S + 3) * 1000,
    /* The wait for a reply that the daemon on this host gives by itself. */
    LOCAL_TIMEOUT_MS = 5000,
    PROBE_INTERVAL_MS = 1000,
    /* After an outage, agents take this long to find the controller again. */
    AGENT_RECONNECT_MS = 4000,
};

/* The client's one outstanding request. */
struct request {
    enum message_kind kind;
    struct buffer frame;
    struct submit_request *submission; /* This is set during client_submit. */
    bool is_sent, is_open_ended;
    bool in_doubt; /* The controller may have acted on a copy of the request. */
    struct outage outage;
};

struct client {
    struct cluster_link link;
    enum outage_policy policy;
    bool examines_daemons; /* The command is `rota status` or its like, so no error may refer the user there.
                            */
    int extra_ms;
    struct request request;
    struct maybe outage_end_ms;
};

static bool may_dial_again(enum dial_result result, enum outage_policy policy)
{
    return result == DIAL_AWAY || (result == DIAL_DOWN && policy == OUTAGE_FOLLOW);
}

static enum dial_result dial(struct client *client, struct outage *outage, struct error *err)
{
    enum dial_result result;
    while (may_dial_again(result = cluster_link_dial(&client->link, err), outage->policy) &&
           outage_pause(outage, err))
        continue;
    if (outage->pause_ms)
        client->outage_end_ms = maybe_of(clock_steady_ms());
    return result;
}

/* Tries each folder where a cluster may be. A cluster that is restarting is waited for before the next
 * folder is tried, because otherwise the user's jobs would go to the wrong cluster. */
static struct client *open_with(const char *dir, enum outage_policy policy, bool may_use_proxy,
                                struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector dirs = dir ? (string_vector){ .items = &dir, .count = 1 } : cluster_dir_candidates(&arena);
    const char *why_away = NULL;
    vector_each (candidate, &dirs) {
        struct client *client = xmalloc(sizeof *client);
        *client = (struct client){ cluster_link_open(*candidate, may_use_proxy), policy,
                                   .examines_daemons = policy == OUTAGE_FAIL };
        enum dial_result result = dial(client, &(struct outage){ policy, clock_steady_ms() }, err);
        if (result == DIAL_CONNECTED)
            return client;
        client_close(client);
        if (result == DIAL_REFUSED)
            return NULL;
        if (result == DIAL_AWAY && !why_away)
            why_away = arena_strdup(&arena, err->text);
    }
    if (why_away)
        error_fill(err, ERR_NO_CLUSTER, "%s", why_away);
    else
        cluster_link_explain_absence(&dirs, dir, err);
    return NULL;
}

struct client *client_open(const char *dir, struct error *err)
{
    return open_with(dir, outage_default_policy(), true, err);
}

struct client *client_open_now(const char *dir, struct error *err)
{
    return open_with(dir, OUTAGE_FAIL, false, err);
}

struct client *client_open_to_examine(const char *dir, struct error *err)
{
    struct client *client = open_with(dir, OUTAGE_FAIL, true, err);
    if (client)
        client->policy = OUTAGE_WAIT_SHORT;
    return client;
}

struct client *client_open_to_follow(const char *dir, struct error *err)
{
    return open_with(dir, OUTAGE_WAIT, true, err);
}

struct client *client_open_beside(const struct client *client)
{
    struct client *second = xmalloc(sizeof *second);
    *second = (struct client){ cluster_link_copy(&client->link), client->policy };
    return second;
}

void client_extend_timeout(struct client *client, int extra_ms)
{
    client->extra_ms = extra_ms;
}

void client_set_policy(struct client *client, enum outage_policy policy)
{
    client->policy = policy;
}

const char *client_dir(const struct client *client)
{
    return client->link.dir;
}

struct cluster_link *client_link(struct client *client)
{
    return &client->link;
}

struct blocking_link *client_blocking_link(struct client *client)
{
    return &client->link.link;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    cluster_link_close(&client->link);
    buffer_free(&client->request.frame);
    free(client);
}

void client_close_indirect(struct client **client)
{
    client_close(*client);
}

/* A retry key starts with the time, so that the keys of one commit share a page of the store's index. */
static bool make_key(struct arena *arena, struct bytes *key, struct error *err)
{
    uint64_t *words = arena_alloc(arena, RETRY_KEY_BYTES);
    size_t random_bytes = RETRY_KEY_BYTES - sizeof *words;
    words[0] = htobe64((uint64_t)clock_wall_ms());
    *key = (struct bytes){ (const char *)words, RETRY_KEY_BYTES };
    return getrandom(words + 1, random_bytes, 0) == (ssize_t)random_bytes ||
           error_errno(err, "cannot get random bytes");
}

static bool encode(enum message_kind kind, const void *body, struct buffer *frame, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer inner = { 0 };
    buffer_resize(frame, 0);
    if (receipt_is_needed(kind)) {
        codec_encode(message_codec(kind), body, &inner);
        struct keyed_request keyed = { .kind = kind, .body = buffer_bytes(&inner) };
        if (!make_key(&arena, &keyed.key, err))
            return false;
        message_encode(MSG_KEYED_REQUEST, &keyed, frame);
    } else {
        message_encode(kind, body, frame);
    }
    return message_read_header(frame->data, &(struct frame_header){ 0 }, err);
}

/* A failure to send is left for the next read to report, because a daemon that refuses a connection first
 * sends its reason. */
static void send_request(struct client *client)
{
    struct request *request = &client->request;
    struct blocking_link *link = client_blocking_link(client);
    struct error err;
    request->is_sent =
        blocking_link_send_within(link, buffer_bytes(&request->frame), SILENCE_TIMEOUT_MS, &err);
    if (!request->is_sent && err.code == ERR_TIMEOUT)
        blocking_link_close(link);
}

bool client_send(struct client *client, enum message_kind kind, const void *body, struct error *err)
{
    struct request *request = &client->request;
    *request = (struct request){ kind, request->frame,
                                 .outage = { client->policy, clock_steady_ms(), client->extra_ms } };
    /* `rota top` owns the terminal, and shows failures on its own screen. */
    request->outage.announced = client->policy == OUTAGE_FAIL && !client->examines_daemons;
    if (!encode(kind, body, &request->frame, err) ||
        (client_blocking_link(client)->fd < 0 && dial(client, &request->outage, err) != DIAL_CONNECTED))
        return false;
    send_request(client);
    return true;
}

/* Asks for the status on a second connection, to tell a hung controller from a request that merely takes
 * long. Returns true if the controller has answered. */
static bool probe(struct cluster_link *second, struct outage *outage)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    if (second->link.fd < 0) {
        if (cluster_link_dial(second, &err) == DIAL_CONNECTED)
            blocking_link_send(&second->link, MSG_GET_STATUS, NULL, &err);
        else
            outage_announce(outage, err.text);
        return false;
    }
    struct message reply;
    bool answered = blocking_link_receive(&second->link, 0, &arena, &reply, &err);
    if (!answered && err.code == ERR_TIMEOUT) {
        outage_announce(outage, "its controller does not answer");
        return false;
    }
    blocking_link_close(&second->link);
    return answered && (message_expect(&reply, MSG_STATUS, &err) || err.code != ERR_NO_CLUSTER);
}

static bool fail_as_superseded(struct error *err)
{
    return error_set(err, ERR_DISCONNECTED, "another controller has taken its place");
}

static bool await_open_ended(struct client *client, struct arena *arena, struct message *reply,
                             struct error *err)
{
    struct cluster_link *link = &client->link;
    struct outage *outage = &client->request.outage;
    for (int timeout_ms = PROBE_INTERVAL_MS;
         !blocking_link_receive(&link->link, timeout_ms, arena, reply, err);
         timeout_ms = cluster_link_check_interval_ms(link)) {
        if (err->code != ERR_TIMEOUT)
            return false;
        if (cluster_link_is_superseded(link))
            return fail_as_superseded(err);
        /* The controller has accepted the request and is holding it, so a later failure is a new outage. */
        outage->pause_ms = 0;
    }
    return true;
}

/* How long the daemons may show no sign of life before the request is given up. */
static int64_t silence_timeout_ms(const struct client *client)
{
    /* Where a standby may take the place of this host's controller, the takeover needs the longer time. */
    bool is_local = client->request.kind == MSG_GET_AGENT_STATUS &&
                    cluster_link_check_interval_ms(&client->link) == BLOCKING_LINK_NO_TIMEOUT;
    return is_local ? LOCAL_TIMEOUT_MS : SILENCE_TIMEOUT_MS;
}

static bool await_with_timeout(struct client *client, struct arena *arena, struct message *reply,
                               struct error *err)
{
    struct outage *outage = &client->request.outage;
    CLEANUP(cluster_link_close) struct cluster_link second = { .link.fd = -1, .folder_fd = -1 };
    /* While the controller makes a backup it answers nobody, so probes would go unanswered. */
    bool probes = client->request.kind != MSG_BACK_UP;
    /* The controller confirms a shutdown only when the last job has ended, however long that takes. */
    bool has_deadline = client->request.kind != MSG_SHUTDOWN;
    /* A command that has just waited out a hung controller does not wait all over again. */
    bool is_known_hung = probes && outage_was_just_given_up();
    int64_t sent_ms = clock_steady_ms(), heard_ms = sent_ms;
    while (!blocking_link_receive(client_blocking_link(client), PROBE_INTERVAL_MS, arena, reply, err)) {
        if (err->code != ERR_TIMEOUT)
            return false;
        if (cluster_link_is_superseded(&client->link))
            return fail_as_superseded(err);
        if (probes && !second.dir)
            second = cluster_link_copy(&client->link);
        int64_t now_ms = clock_steady_ms();
        if (!probes || probe(&second, outage)) {
            heard_ms = outage->since_ms = now_ms;
            is_known_hung = false;
        }
        if (outage->policy >= OUTAGE_WAIT)
            continue;
        if (is_known_hung && now_ms - heard_ms >= outage->extra_ms)
            return error_set(err, ERR_TIMEOUT, "it is hung");
        if (now_ms - heard_ms >= silence_timeout_ms(client) + outage->extra_ms ||
            (has_deadline && now_ms - sent_ms >= REPLY_TIMEOUT_MS))
            return error_set(err, ERR_TIMEOUT, "nothing came for %" PRId64 " s", (now_ms - sent_ms) / 1000);
    }
    return true;
}

/* Turns the bare cause of a missing reply into a sentence that says what to do next. */
static void explain_no_answer(const struct client *client, struct error *err)
{
    if (err->code == ERR_TIMEOUT && client->request.kind == MSG_GET_AGENT_STATUS)
        cluster_link_explain_silence(&client->link, err);
    else if (client->examines_daemons)
        error_fill(err, err->code, "the controller of %s gave no answer (%s); see controller.log on its host",
                   client_dir(client), err->text);
    else
        error_fill(err, err->code, "the controller in %s gave no answer (%s); check it with `rota status`",
                   client_dir(client), err->text);
}

static struct bytes *copy_bytes(struct arena *arena, struct bytes bytes)
{
    struct bytes *copy = arena_new(arena, struct bytes);
    *copy = (struct bytes){ arena_copy(arena, bytes.data, bytes.size), bytes.size };
    return copy;
}

/* Waits for the reply to one copy of the request. Sets *is_final if sending the request again would be of
 * no use. */
static void *receive_once(struct client *client, enum message_kind reply_kind, struct arena *arena,
                          bool *is_final, struct error *err)
{
    struct request *request = &client->request;
    struct message reply;
    error_fill(err, ERR_DISCONNECTED, "the request could not be sent");
    if (client_blocking_link(client)->fd < 0 ||
        !(request->is_open_ended ? await_open_ended : await_with_timeout)(client, arena, &reply, err)) {
        request->in_doubt |= request->is_sent;
        *is_final = err->code != ERR_DISCONNECTED;
        if (err->code == ERR_DISCONNECTED || err->code == ERR_TIMEOUT)
            explain_no_answer(client, err);
        blocking_link_close(client_blocking_link(client));
        return NULL;
    }
    if (client_expect(&reply, reply_kind, err))
        return client_blocking_link(client)->undecoded_kind ? copy_bytes(arena, reply.encoded) : reply.body;
    request->in_doubt |= err->code == ERR_UNCONFIRMED;
    bool is_down = reply.kind == MSG_REFUSAL && ((const struct refusal *)reply.body)->cluster_is_down;
    /* When a backup fails with ERR_STORE, the fault is as likely in the backup's own file, so a backup is
     * not retried. */
    *is_final = !outage_is_cause(err) || (is_down && request->outage.policy != OUTAGE_FOLLOW) ||
                (err->code == ERR_STORE && request->kind == MSG_BACK_UP);
    return NULL;
}

bool client_expect(const struct message *reply, enum message_kind kind, struct error *err)
{
    return reply->kind == MSG_ASK_AGAIN ? error_set(err, ERR_TRY_LATER, "the daemon is changing its role")
                                        : message_expect(reply, kind, err);
}

static bool awaits_agent(const struct client *client, const struct error *err)
{
    enum message_kind kind = client->request.kind;
    return err->code == ERR_NODE_STATE && (kind == MSG_READ_LOG || kind == MSG_GET_USAGE) &&
           client->outage_end_ms.set && clock_steady_ms() - client->outage_end_ms.value < AGENT_RECONNECT_MS;
}

/* Reconnects and repeats the request. Returns false if it is time to give up. */
static bool send_again(struct client *client, struct error *err)
{
    struct request *request = &client->request;
    struct outage *outage = &request->outage;
    /* A second copy of a request to stop would stop whichever daemon has taken over. */
    if (request->in_doubt && (request->kind == MSG_SHUTDOWN || request->kind == MSG_STOP_AGENT))
        return false;
    blocking_link_close(client_blocking_link(client));
    /* The first lost connection is always retried, so that a new leader gets the request however long the
     * old leader held it. */
    bool is_first_loss = err->code == ERR_DISCONNECTED && !outage->pause_ms && outage->policy != OUTAGE_FAIL;
    if ((!outage_pause(outage, err) && !is_first_loss) || dial(client, outage, err) != DIAL_CONNECTED)
        return false;
    if (request->submission && !request->submission->repeated) {
        request->submission->repeated = true;
        if (!encode(MSG_SUBMIT, request->submission, &request->frame, err))
            return false;
    }
    send_request(client);
    return true;
}

static void warn_if_in_doubt(const struct request *request, struct error *err)
{
    if (err->code == ERR_TIMEOUT)
        outage_give_up();
    if (!request->in_doubt)
        return;
    if (request->submission && !request->submission->test_only)
        error_prefix(err, "the job may or may not be queued, so look in squeue before you submit it again");
    else if (receipt_is_needed(request->kind))
        error_prefix(err, "this may or may not have been done, so check before you repeat it");
}

void *client_receive(struct client *client, enum message_kind reply_kind, struct arena *arena,
                     struct error *err)
{
    for (;;) {
        bool is_final = false;
        void *reply = receive_once(client, reply_kind, arena, &is_final, err);
        if (reply) {
            outage_end();
            return reply;
        }
        if (awaits_agent(client, err)) {
            clock_pause_ms(PROBE_INTERVAL_MS / 10);
            send_request(client);
        } else if (is_final || !send_again(client, err)) {
            /* Any other refusal leaves no doubt, because it comes from a controller that would have
             * recognized an earlier copy of the request. */
            if (!is_final || outage_is_cause(err) || err->code == ERR_TIMEOUT)
                warn_if_in_doubt(&client->request, err);
            return NULL;
        }
    }
}

const struct bytes *client_receive_encoded(struct client *client, enum message_kind reply_kind,
                                           struct arena *arena, struct error *err)
{
    client_blocking_link(client)->undecoded_kind = reply_kind;
    const struct bytes *encoded = client_receive(client, reply_kind, arena, err);
    client_blocking_link(client)->undecoded_kind = 0;
    return encoded;
}

void *client_call(struct client *client, enum message_kind kind, const void *request,
                  enum message_kind reply_kind, struct arena *arena, struct error *err)
{
    return client_send(client, kind, request, err) ? client_receive(client, reply_kind, arena, err) : NULL;
}

void *client_await(struct client *client, enum message_kind kind, const void *request,
                   enum message_kind reply_kind, struct arena *arena, struct error *err)
{
    client->policy = OUTAGE_FOLLOW;
    if (!client_send(client, kind, request, err))
        return NULL;
    client->request.is_open_ended = true;
    return client_receive(client, reply_kind, arena, err);
}

struct submit_reply *client_submit(struct client *client, struct submit_request *request, struct arena *arena,
                                   struct error *err)
{
    request->repeated = false;
    if (!make_key(arena, &request->retry_key, err) || !client_send(client, MSG_SUBMIT, request, err))
        return NULL;
    client->request.submission = request;
    return client_receive(client, MSG_SUBMITTED, arena, err);
}

bool client_wait(struct client *client, uint64_t id, uint32_t *status, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct wait_reply *reply =
        client_await(client, MSG_WAIT, &(struct wait_request){ id }, MSG_ENDED, &arena, err);
    if (reply)
        *status = reply->status;
    return reply;
}
