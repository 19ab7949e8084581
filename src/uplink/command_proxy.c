#include "uplink/command_proxy.h"

#include "base/list.h"
#include "os/log.h"
#include "wire/connections.h"
#include "wire/listener.h"
#include "wire/request_traits.h"
#include "wire/requests.h"
#include "wire/timer.h"
#include "wire/unix_socket.h"

enum {
    FIRST_REQUEST_TIMEOUT_S = 30,
    DIAL_TIMEOUT_S = 5,
    REDIAL_MS = 250,
};

struct command_proxy {
    struct event_base *base;
    const struct uplink *uplink;
    int timeout_s;
    const struct command_proxy_handlers *handlers;
    void *context;
    struct listener *listener;
    struct timer *redial;
    struct list commands;
    struct connections *connections;
    bool cluster_is_down;
    struct endpoint last_controller; /* This is set together with `cluster_is_down`. */
};

/* A proxied command has two links: one from the command, and one to the controller. */
struct proxied_command {
    struct command_proxy *proxy;
    struct list_link link;
    struct arena arena;
    struct credentials caller;
    struct connection *connection;
    struct link *command, *controller;
    /* The members below are used until the link to the controller exists. */
    struct buffer request;
    bool holds_run;
    struct tcp_dial *dial;
    struct timer *deadline;
};

static void proxied_command_free(struct proxied_command *proxied)
{
    list_remove(&proxied->proxy->commands, &proxied->link);
    connection_remove(proxied->connection);
    link_free(proxied->command);
    link_free(proxied->controller);
    tcp_dial_cancel(proxied->dial);
    timer_free(proxied->deadline);
    buffer_free(&proxied->request);
    arena_free(&proxied->arena);
    free(proxied);
}

static void on_reply(void *context, const struct message *message)
{
    struct proxied_command *proxied = context;
    link_pass_on(proxied->command, message);
    if (connection_end_request(proxied->connection))
        link_pause(proxied->command, false);
    else
        proxied_command_free(proxied);
}

static void on_controller_gone(void *context, const struct error *cause)
{
    (void)cause;
    proxied_command_free(context);
}

static void report_down(struct proxied_command *proxied)
{
    link_send(proxied->command, MSG_REFUSAL,
              &(struct refusal){ ERR_NO_CLUSTER,
                                 "the cluster has been taken down; start it on its controller's host",
                                 .cluster_is_down = true });
    proxied_command_free(proxied);
}

static void on_dial_over(void *context, int fd, int failure)
{
    (void)failure;
    static const struct link_handlers handlers = { on_reply, on_controller_gone };
    struct proxied_command *proxied = context;
    const struct credentials *caller = &proxied->caller;
    proxied->dial = NULL;
    if (fd >= 0)
        proxied->proxy->cluster_is_down = false;
    if (proxied->proxy->cluster_is_down)
        report_down(proxied);
    else if (fd < 0 && proxied->holds_run)
        proxied_command_free(proxied);
    else if (fd < 0)
        timer_in_ms_unless_set(proxied->proxy->redial, REDIAL_MS);
    if (fd < 0)
        return;
    timer_cancel(proxied->deadline);
    proxied->controller =
        tls_link_new(proxied->proxy->base, uplink_tls(proxied->proxy->uplink), fd, &handlers, proxied);
    link_send(proxied->controller, MSG_SPEAK_FOR,
              &(struct user_ids){ caller->uid, caller->gid, caller->groups });
    link_send_frames(proxied->controller, buffer_bytes(&proxied->request));
    buffer_free(&proxied->request);
}

static bool has_controller(const struct command_proxy *proxy)
{
    return proxy->uplink && uplink_is_welcomed(proxy->uplink);
}

static void dial(struct proxied_command *proxied)
{
    const struct command_proxy *proxy = proxied->proxy;
    if (!proxied->request.size || proxied->dial)
        return;
    /* A cluster that was down may be up again before the uplink has noticed. */
    const struct endpoint *controller = proxy->cluster_is_down  ? &proxy->last_controller
                                        : has_controller(proxy) ? uplink_endpoint(proxy->uplink)
                                                                : NULL;
    if (controller)
        proxied->dial = tcp_dial(proxy->base, controller, DIAL_TIMEOUT_S, on_dial_over, proxied);
}

static void on_redial(void *context)
{
    struct command_proxy *proxy = context;
    list_each (link, &proxy->commands)
        dial(CONTAINER_OF(link, struct proxied_command, link));
}

static void on_deadline(void *context)
{
    struct proxied_command *proxied = context;
    struct error why;
    proxied->proxy->handlers->explain_timeout(proxied->proxy->context, &why);
    link_send(proxied->command, MSG_REFUSAL, &(struct refusal){ why.code, why.text });
    proxied_command_free(proxied);
}

static void on_command_gone(void *context, const struct error *cause)
{
    struct proxied_command *proxied = context;
    /* The command will reconnect, so the controller must see a broken link, and not a command that has
     * ended. */
    if (cause && cause->code == ERR_TRY_LATER) {
        link_refuse(proxied->command, cause);
        proxied_command_free(proxied);
        return;
    }
    if (cause && cause->code != ERR_DISCONNECTED)
        log_warning("turned away user %u: %s", proxied->caller.uid, cause->text);
    /* A deliberate close tells the controller that the command itself has ended, and not just the link to
     * it. */
    link_hang_up(proxied->controller);
    proxied->controller = NULL;
    proxied_command_free(proxied);
}

/* A command may have only one request at a time, and must read each reply, so that it cannot make messages
 * pile up. */
static void on_request(void *context, const struct message *message)
{
    static const struct error unread_reply = { ERR_PROTOCOL, "it asks again without reading the reply" };
    struct proxied_command *proxied = context;
    const struct command_proxy *proxy = proxied->proxy;
    if (link_unsent_bytes(proxied->command)) {
        on_command_gone(proxied, &unread_reply);
        return;
    }
    if (message->kind == MSG_SUBMIT && link_has_hung_up(proxied->command)) {
        on_command_gone(proxied, NULL);
        return;
    }
    link_set_timeout(proxied->command, 0);
    if (proxy->handlers->answer(proxy->context, proxied->command, proxied->caller.uid, message))
        return;
    struct error err;
    if (!connection_begin_request(proxied->connection, message->kind, &err)) {
        on_command_gone(proxied, &err);
        return;
    }
    link_pause(proxied->command, true);
    if (proxied->controller) {
        link_pass_on(proxied->controller, message);
        return;
    }
    /* srun and salloc have tasks to look after, and cannot wait here. They take a closed connection to mean
     * "try later". */
    proxied->holds_run = request_traits_of(message->kind)->wait == WAIT_HOLDING_RUN;
    if (proxied->holds_run && !has_controller(proxy) && !proxy->cluster_is_down) {
        proxied_command_free(proxied);
        return;
    }
    message_wrap(message->kind, message->encoded, &proxied->request);
    timer_in_ms(proxied->deadline, INT64_C(1000) * proxy->timeout_s);
    dial(proxied);
}

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    (void)from;
    static const struct link_handlers handlers = { on_request, on_command_gone };
    struct command_proxy *proxy = context;
    /* Each command takes two descriptors, and half of all descriptors are left for the daemon's own work. */
    connections_free_descriptor(proxy->connections, 4 * connections_count(proxy->connections));
    struct proxied_command *proxied = xmalloc(sizeof *proxied);
    *proxied = (struct proxied_command){ .proxy = proxy,
                                         .command = link_new(proxy->base, fd, &handlers, proxied),
                                         .deadline = timer_new(proxy->base, on_deadline, proxied) };
    list_append(&proxy->commands, &proxied->link);
    link_set_timeout(proxied->command, FIRST_REQUEST_TIMEOUT_S);
    struct error err;
    if (unix_socket_peer(fd, &proxied->arena, &proxied->caller, &err)) {
        proxied->connection = connections_add(proxy->connections, proxied->command, proxied->caller.uid);
        return;
    }
    link_refuse(proxied->command, &err);
    proxied_command_free(proxied);
}

struct command_proxy *command_proxy_open(struct event_base *base, int fd, const struct uplink *uplink,
                                         int timeout_s, const struct command_proxy_handlers *handlers,
                                         void *context)
{
    struct command_proxy *proxy = xmalloc(sizeof *proxy);
    *proxy = (struct command_proxy){ base,     uplink,  timeout_s,
                                     handlers, context, listener_new(base, fd, on_accept, proxy) };
    proxy->connections = connections_new();
    proxy->redial = timer_new(base, on_redial, proxy);
    return proxy;
}

void command_proxy_note_cluster_down(struct command_proxy *proxy)
{
    if (!proxy)
        return;
    proxy->cluster_is_down = true;
    proxy->last_controller = *uplink_endpoint(proxy->uplink);
}

void command_proxy_resume(struct command_proxy *proxy)
{
    proxy->cluster_is_down = false;
    list_each (link, &proxy->commands) {
        struct proxied_command *proxied = CONTAINER_OF(link, struct proxied_command, link);
        /* A dial that is under way may be to the previous leader. */
        tcp_dial_cancel(proxied->dial);
        proxied->dial = NULL;
        dial(proxied);
    }
}

void command_proxy_cut_off(struct command_proxy *proxy)
{
    list_each (link, &proxy->commands) {
        struct proxied_command *proxied = CONTAINER_OF(link, struct proxied_command, link);
        if (proxied->controller)
            proxied_command_free(proxied);
    }
}

void command_proxy_close(struct command_proxy *proxy)
{
    if (!proxy)
        return;
    listener_free(proxy->listener);
    timer_free(proxy->redial);
    list_each (link, &proxy->commands) {
        struct proxied_command *proxied = CONTAINER_OF(link, struct proxied_command, link);
        if (proxied->request.size && !proxied->holds_run)
            link_send(proxied->command, MSG_ASK_AGAIN, NULL);
        proxied_command_free(proxied);
    }
    connections_free(proxy->connections);
    free(proxy);
}
