#include "node/agent/step_port.h"

#include "base/list.h"
#include "base/map.h"
#include "model/limits.h"
#include "node/agent/relay_launcher.h"
#include "node/common/step_keys.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "tls/certificate.h"
#include "wire/listener.h"
#include "wire/polled_link.h"
#include "wire/step_address.h"
#include "wire/tcp_socket.h"
#include "wire/unix_socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/event.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 10 * 1000,
    RETRY_MS = 10,
    /* Local and network callers each have this limit, so that a flood from a network does not affect local
     * users. */
    MAX_CALLERS = 1024,
    /* Callers get only this fraction of the descriptor limit, because jobs need most of a small limit. */
    DESCRIPTORS_PER_CALLER = 8,
    MAX_NETWORK_HELLO_BYTES = 1024,
    MAX_HELD_BYTES = 4 * LIMIT_MESSAGE_BYTES,
    READ_BYTES = 64 * 1024,
};

struct load {
    size_t count, held_bytes;
};

/* A source is a user on the Unix socket, or a host on the network. When a limit is reached, the source that
 * holds the most loses its oldest connection. */
struct source {
    struct endpoint_text name;
    struct list callers; /* The oldest caller is first. */
    struct load load;
};

struct queue {
    struct map sources; /* The sources by name. Each source has at least one caller. */
    struct load load;
};

struct caller {
    struct list_link peers;
    struct step_port *port;
    struct queue *queue;
    struct source *source;
    int fd;
    uint32_t uid; /* Set only for a caller on the Unix socket. */
    struct event *wake;
    int64_t deadline_ms;
    struct buffer frame;
    struct arena arena;
    /* Set once the whole hello has been read. Its `run` and `digest` are then filled in for local callers
     * too. */
    struct step_hello *hello;
};

struct step_port {
    struct arena arena;
    struct event_base *base;
    const struct spool *spool;
    const struct step_port_handlers *handlers;
    void *context;
    struct listener *local, *network;
    const char *host, *address;
    struct queue local_queue, network_queue;
    size_t max_callers; /* The limit for each of the two queues. */
    struct relay_launcher relays;
};

enum progress {
    PROGRESS_DONE,
    PROGRESS_LATER,
    PROGRESS_REFUSED,
};

#define refuse(err, ...) (error_fill(err, __VA_ARGS__), PROGRESS_REFUSED)

static bool is_local(const struct caller *caller)
{
    return caller->queue == &caller->port->local_queue;
}

static void caller_free(struct caller *caller)
{
    struct source *source = caller->source;
    list_remove(&source->callers, &caller->peers);
    caller->queue->load.count--;
    caller->queue->load.held_bytes -= caller->frame.size;
    source->load.held_bytes -= caller->frame.size;
    if (!--source->load.count) {
        map_put_text(&caller->queue->sources, source->name.text, NULL);
        free(source);
    }
    event_free(caller->wake);
    fd_close(&caller->fd);
    buffer_free(&caller->frame);
    arena_free(&caller->arena);
    free(caller);
}

static void reject(struct caller *caller, struct error *cause)
{
    log_warning("turned away a step's connection from %s: %s", caller->source->name.text, cause->text);
    error_prefix(cause, "%s turned the step away", caller->port->spool->node);
    polled_link_refuse(caller->fd, cause);
    caller_free(caller);
}

static struct caller *oldest_caller(const struct source *source)
{
    return CONTAINER_OF(source->callers.first, struct caller, peers);
}

/* Of two sources with equally many callers, the source whose caller has waited longer counts as larger. */
static bool has_more_callers(const struct source *a, const struct source *b)
{
    return a->load.count != b->load.count ? a->load.count > b->load.count
                                          : oldest_caller(a)->deadline_ms < oldest_caller(b)->deadline_ms;
}

static struct source *largest_source(const struct queue *queue, bool by_bytes)
{
    struct source *largest = NULL;
    map_each (entry, &queue->sources) {
        struct source *source = entry->value;
        if (!largest || (by_bytes ? source->load.held_bytes > largest->load.held_bytes
                                  : has_more_callers(source, largest)))
            largest = source;
    }
    return largest;
}

static void enforce_limits(const struct step_port *port, struct queue *queue)
{
    while (queue->load.count > port->max_callers || queue->load.held_bytes > MAX_HELD_BYTES)
        reject(oldest_caller(largest_source(queue, queue->load.held_bytes > MAX_HELD_BYTES)),
               &(struct error){ ERR_BUSY, "too many of your connections wait there; try again" });
}

static enum progress decode_hello(struct caller *caller, struct error *err)
{
    struct bytes body = { caller->frame.data + FRAME_HEADER_BYTES, caller->frame.size - FRAME_HEADER_BYTES };
    struct message message;
    if (!message_decode(MSG_STEP_HELLO, body, &caller->arena, &message, err))
        return PROGRESS_REFUSED;
    struct step_hello *hello = caller->hello = message.body;
    if (!is_local(caller))
        return PROGRESS_DONE;
    hello->digest = tls_digest(&caller->arena, hello->grant.ticket);
    /* The caller's word on the job is enough, since the ticket's key fits no other job. */
    if (hello->run.job)
        return PROGRESS_DONE;
    AUTO_ARENA struct arena scratch = { 0 }; /* A ticket can decode to many times its size. */
    const struct step_ticket *ticket = codec_decode(&step_ticket_codec, hello->grant.ticket, &scratch, NULL);
    if (!ticket)
        return refuse(err, ERR_PROTOCOL, "its ticket is malformed");
    hello->run = (struct run_id){ ticket->step.job, ticket->step.attempt };
    return PROGRESS_DONE;
}

/* This function reads exactly the hello, because the bytes that follow are for the process that gets the
 * connection. */
static enum progress read_hello(struct caller *caller, struct error *err)
{
    for (struct buffer *frame = &caller->frame;;) {
        struct frame_header header = { 0, MSG_STEP_HELLO };
        if (frame->size >= FRAME_HEADER_BYTES && !message_read_header(frame->data, &header, err))
            return PROGRESS_REFUSED;
        if (header.kind != MSG_STEP_HELLO)
            return refuse(err, ERR_PROTOCOL, "it does not speak rota's protocol for steps");
        if (!is_local(caller) && header.body_size > MAX_NETWORK_HELLO_BYTES)
            return refuse(err, ERR_TOO_LARGE, "its first message, of %u bytes, is too large",
                          header.body_size);
        size_t wanted = MIN(FRAME_HEADER_BYTES + header.body_size - frame->size, READ_BYTES);
        if (!wanted)
            return decode_hello(caller, err);
        if (caller->queue->load.held_bytes > MAX_HELD_BYTES)
            return PROGRESS_LATER; /* Reading goes on after enforce_limits has freed some memory. */
        ssize_t got = recv(caller->fd, buffer_reserve(frame, wanted), wanted, MSG_DONTWAIT);
        if (got < 0 && errno == EAGAIN)
            return PROGRESS_LATER;
        if (got <= 0)
            return refuse(err, ERR_DISCONNECTED, "it closed before the end of its first message");
        buffer_resize(frame, frame->size + (size_t)got);
        caller->queue->load.held_bytes += (size_t)got;
        caller->source->load.held_bytes += (size_t)got;
    }
}

static enum progress answer_hello(struct caller *caller, struct error *err)
{
    struct step_port *port = caller->port;
    const struct step_hello *hello = caller->hello;
    const struct run_assignment *job = port->handlers->find(port->context, hello->run);
    if (!job)
        return PROGRESS_LATER;
    if (!job->key.size)
        return refuse(err, ERR_JOB_ENDED, "job %" PRIu64 " has ended there", hello->run.job);
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes key = step_key_of_ticket(&arena, job->key, hello->digest);
    bool has_key = is_local(caller)
                       ? tls_bytes_equal(hello->grant.key, key)
                       : tls_bytes_equal(hello->proof, step_key_for(&arena, key, STEP_KEY_HELLO));
    if (!has_key)
        return refuse(err, ERR_PERMISSION, "its key is not one of job %" PRIu64, hello->run.job);
    if (is_local(caller) && caller->uid && caller->uid != job->uid)
        return refuse(err, ERR_PERMISSION, "job %" PRIu64 " is another user's", hello->run.job);
    if (is_local(caller) && !hello->wants_relay) {
        struct step_admission admission = { hello->grant.ticket };
        return port->handlers->hand_over(port->context, hello->run, &admission, caller->fd) ? PROGRESS_DONE
                                                                                            : PROGRESS_LATER;
    }
    struct relay_setup setup = { port->spool->node, job->uid, job->gid };
    setup.gid_is_granted = job->uid != geteuid() && port->handlers->is_gid_granted(port->context, hello->run);
    if (!is_local(caller))
        setup.tls_key = step_key_for(&arena, key, STEP_KEY_TLS);
    if (relay_launcher_start(&port->relays, &setup, caller->fd, err))
        return PROGRESS_DONE;
    return err->code == ERR_BUSY ? PROGRESS_LATER : PROGRESS_REFUSED;
}

static void on_wake(evutil_socket_t fd, short what, void *context);

static void schedule_wake(struct caller *caller)
{
    int64_t wait_ms = caller->hello ? RETRY_MS : caller->deadline_ms - clock_steady_ms();
    wait_ms = MAX(wait_ms, 1);
    event_del(caller->wake);
    event_assign(caller->wake, caller->port->base, caller->fd, caller->hello ? 0 : EV_READ, on_wake, caller);
    event_add(caller->wake, &(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 });
}

static void serve_caller(struct caller *caller)
{
    struct error err;
    enum progress progress = caller->hello ? PROGRESS_DONE : read_hello(caller, &err);
    if (progress == PROGRESS_DONE)
        progress = answer_hello(caller, &err);
    if (progress == PROGRESS_LATER && clock_steady_ms() >= caller->deadline_ms)
        progress = caller->hello ? refuse(&err, ERR_NO_JOB, "job %" PRIu64 " does not run there",
                                          caller->hello->run.job)
                                 : refuse(&err, ERR_TIMEOUT, "it was silent for too long");
    if (progress == PROGRESS_DONE)
        caller_free(caller);
    else if (progress == PROGRESS_REFUSED)
        reject(caller, &err);
    else
        schedule_wake(caller);
}

static void serve_and_enforce_limits(struct caller *caller)
{
    const struct step_port *port = caller->port;
    struct queue *queue = caller->queue;
    serve_caller(caller);
    enforce_limits(port, queue);
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    serve_and_enforce_limits(context);
}

static void join_source(struct caller *caller, const struct endpoint_text *name)
{
    struct source *source = map_get_text(&caller->queue->sources, name->text);
    if (!source) {
        source = xmalloc(sizeof *source);
        *source = (struct source){ *name };
        map_put_text(&caller->queue->sources, name->text, source);
    }
    caller->source = source;
    list_append(&source->callers, &caller->peers);
    source->load.count++;
    caller->queue->load.count++;
}

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    struct step_port *port = context;
    struct caller *caller = xmalloc(sizeof *caller);
    *caller =
        (struct caller){ .port = port,
                         .queue = from->sa_family == AF_UNIX ? &port->local_queue : &port->network_queue,
                         .fd = fd,
                         .wake = evtimer_new(port->base, on_wake, caller),
                         .deadline_ms = clock_steady_ms() + TIMEOUT_MS };
    struct endpoint_text name;
    if (is_local(caller)) {
        struct credentials peer = { .uid = UINT32_MAX };
        unix_socket_peer(fd, NULL, &peer, &(struct error){ 0 });
        caller->uid = peer.uid;
        snprintf(name.text, sizeof name.text, "uid %u", peer.uid);
    } else {
        name = endpoint_host((const struct endpoint *)from);
        tcp_tune(fd);
    }
    join_source(caller, &name);
    serve_and_enforce_limits(caller);
}

typedef VECTOR(struct caller *) caller_vector;

static void list_callers(const struct queue *queue, struct arena *arena, caller_vector *callers)
{
    map_each (entry, &queue->sources) {
        list_each (link, &((const struct source *)entry->value)->callers)
            arena_push(arena, callers, CONTAINER_OF(link, struct caller, peers));
    }
}

/* `act` may free its caller, and the caller's source with it, so the callers are listed first. */
static void each_caller(struct step_port *port, void (*act)(struct caller *))
{
    AUTO_ARENA struct arena arena = { 0 };
    caller_vector callers = { 0 };
    list_callers(&port->local_queue, &arena, &callers);
    list_callers(&port->network_queue, &arena, &callers);
    vector_each (caller, &callers)
        act(*caller);
}

static void serve_if_hello_is_read(struct caller *caller)
{
    if (caller->hello)
        serve_caller(caller);
}

void step_port_retry(struct step_port *port)
{
    if (port->local_queue.load.count || port->network_queue.load.count)
        each_caller(port, serve_if_hello_is_read);
}

struct step_port *step_port_new(struct event_base *base, const struct spool *spool,
                                const struct step_port_handlers *handlers, void *context)
{
    struct step_port *port = xmalloc(sizeof *port);
    *port = (struct step_port){
        .base = base, .spool = spool, .handlers = handlers, .context = context, .relays.server.fd = -1
    };
    struct rlimit files = { RLIM_INFINITY };
    getrlimit(RLIMIT_NOFILE, &files);
    port->max_callers = MIN(MAX_CALLERS, files.rlim_cur / DESCRIPTORS_PER_CALLER);
    return port;
}

static int listen_at(const char *host, uint16_t number, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct in6_addr parsed;
    bool is_numeric = inet_pton(AF_INET, host, &parsed) > 0 || inet_pton(AF_INET6, host, &parsed) > 0;
    endpoint_vector endpoints = { 0 };
    int fd = -1;
    tcp_resolve(&arena, tcp_address_format(&arena, is_numeric ? host : "", STEP_DEFAULT_PORT), &endpoints,
                err);
    for (size_t i = 0; fd < 0 && i < endpoints.count; i++) {
        /* The port is at the same offset in an IPv6 address. */
        endpoints.items[i].v4.sin_port = htons(number);
        fd = tcp_listen(&endpoints.items[i], err);
    }
    return fd;
}

const char *step_port_listen(struct step_port *port, const char *host, struct error *err)
{
    if (port->address && text_equal(host, port->host))
        return port->address;
    const char *path = arena_printf(&port->arena, "%s/steps.sock", port->spool->path);
    if (!port->local) {
        int fd = unix_socket_listen(path, 0666, err);
        if (fd < 0)
            return NULL;
        port->local = listener_new(port->base, fd, on_accept, port);
    }
    listener_free(port->network);
    port->network = NULL;
    port->address = NULL;
    uint16_t number = 0;
    if (host) {
        int fd = listen_at(host, STEP_DEFAULT_PORT, err);
        if (fd < 0 && (fd = listen_at(host, 0, err)) < 0)
            return NULL;
        struct endpoint own = tcp_own_end(fd);
        number = endpoint_port(&own);
        port->network = listener_new(port->base, fd, on_accept, port);
    }
    port->relays.expects_tls = host;
    port->host = arena_strdup(&port->arena, host);
    port->address = step_address_format(&port->arena, host, number, path);
    return port->address;
}

void step_port_free(struct step_port *port)
{
    each_caller(port, caller_free);
    map_free(&port->local_queue.sources, NULL);
    map_free(&port->network_queue.sources, NULL);
    listener_free(port->local);
    listener_free(port->network);
    relay_launcher_close(&port->relays);
    arena_free(&port->arena);
    free(port);
}
