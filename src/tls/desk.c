#include "tls/desk.h"

#include "base/list.h"
#include "os/log.h"
#include "wire/connections.h"
#include "wire/listener.h"
#include "wire/requests.h"
#include "wire/unix_socket.h"

#include <event2/event.h>

enum {
    FIRST_WORD_PATIENCE_S = 30,
    DIAL_PATIENCE_S = 5,
    REDIAL_MS = 250,
};

struct desk {
    struct event_base *base;
    const struct uplink *uplink;
    int patience_s;
    const struct desk_handlers *handlers;
    void *context;
    struct listener *listener;
    struct event *redial;
    struct list errands;
    struct connections *connections;
    bool cluster_is_down;
    struct endpoint last_controller; /* Set with that. */
};

/* One command's connection, and its counterpart to the controller. */
struct errand {
    struct desk *desk;
    struct list_link link;
    struct arena arena;
    struct credentials who;
    struct connection *connection;
    struct link *command, *controller;
    /* Until there is a counterpart: */
    struct buffer request;
    bool is_attending;
    struct tcp_dial *dial;
    struct event *deadline;
};

static void errand_free(struct errand *errand)
{
    list_remove(&errand->desk->errands, &errand->link);
    connection_remove(errand->connection);
    link_free(errand->command);
    link_free(errand->controller);
    tcp_dial_cancel(errand->dial);
    event_free(errand->deadline);
    buffer_free(&errand->request);
    arena_free(&errand->arena);
    free(errand);
}

static void on_reply(void *context, const struct message *message)
{
    struct errand *errand = context;
    link_pass_on(errand->command, message);
    if (connection_end_request(errand->connection))
        link_pause(errand->command, false);
    else
        errand_free(errand);
}

static void on_controller_gone(void *context, const struct error *cause)
{
    (void)cause;
    errand_free(context);
}

static void report_down(struct errand *errand)
{
    link_send(errand->command, MSG_REFUSAL,
              &(struct refusal){ ERR_NO_CLUSTER,
                                 "the cluster has been taken down; start it on its controller's host",
                                 .cluster_is_down = true });
    errand_free(errand);
}

static void on_dial_over(void *context, int fd, int failure)
{
    (void)failure;
    static const struct link_handlers handlers = { on_reply, on_controller_gone };
    struct errand *errand = context;
    const struct credentials *who = &errand->who;
    errand->dial = NULL;
    if (fd >= 0)
        errand->desk->cluster_is_down = false;
    if (errand->desk->cluster_is_down)
        report_down(errand);
    else if (fd < 0 && errand->is_attending)
        errand_free(errand);
    else if (fd < 0 && !evtimer_pending(errand->desk->redial, NULL))
        evtimer_add(errand->desk->redial, &(struct timeval){ .tv_usec = REDIAL_MS * 1000L });
    if (fd < 0)
        return;
    evtimer_del(errand->deadline);
    errand->controller =
        tls_link_new(errand->desk->base, uplink_tls(errand->desk->uplink), fd, &handlers, errand);
    link_send(errand->controller, MSG_SPEAK_FOR, &(struct user_ids){ who->uid, who->gid, who->groups });
    link_send_frames(errand->controller, buffer_bytes(&errand->request));
    buffer_free(&errand->request);
}

static bool has_controller(const struct desk *desk)
{
    return desk->uplink && uplink_is_welcomed(desk->uplink);
}

static void dial(struct errand *errand)
{
    const struct desk *desk = errand->desk;
    if (!errand->request.size || errand->dial)
        return;
    /* A cluster that was down may be up again before the uplink has found that out. */
    const struct endpoint *controller = desk->cluster_is_down  ? &desk->last_controller
                                        : has_controller(desk) ? uplink_endpoint(desk->uplink)
                                                               : NULL;
    if (controller)
        errand->dial = tcp_dial(desk->base, controller, DIAL_PATIENCE_S, on_dial_over, errand);
}

static void on_redial(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct desk *desk = context;
    list_each (link, &desk->errands)
        dial(CONTAINER_OF(link, struct errand, link));
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct errand *errand = context;
    struct error why;
    errand->desk->handlers->excuse(errand->desk->context, &why);
    link_send(errand->command, MSG_REFUSAL, &(struct refusal){ why.code, why.text });
    errand_free(errand);
}

static void on_command_gone(void *context, const struct error *cause)
{
    struct errand *errand = context;
    /* The command will be back, so the controller is to see only the way to it end. */
    if (cause && cause->code == ERR_TRY_LATER) {
        link_refuse(errand->command, cause);
        errand_free(errand);
        return;
    }
    if (cause && cause->code != ERR_DISCONNECTED)
        log_warning("turned away user %u: %s", errand->who.uid, cause->text);
    /* A proper close tells the controller that the command has ended, rather than the way to it. */
    link_hang_up(errand->controller);
    errand->controller = NULL;
    errand_free(errand);
}

/* A command has one request at a time, and reads each reply, so that it can make nothing pile up. */
static void on_request(void *context, const struct message *message)
{
    static const struct error impatient = { ERR_PROTOCOL, "it asks again without reading the reply" };
    struct errand *errand = context;
    const struct desk *desk = errand->desk;
    if (link_unsent_bytes(errand->command)) {
        on_command_gone(errand, &impatient);
        return;
    }
    if (message->kind == MSG_SUBMIT && link_has_hung_up(errand->command)) {
        on_command_gone(errand, NULL);
        return;
    }
    link_set_patience(errand->command, 0);
    if (desk->handlers->answer(desk->context, errand->command, errand->who.uid, message))
        return;
    struct error err;
    if (!connection_begin_request(errand->connection, message->kind, &err)) {
        on_command_gone(errand, &err);
        return;
    }
    link_pause(errand->command, true);
    if (errand->controller) {
        link_pass_on(errand->controller, message);
        return;
    }
    /* srun and salloc have tasks to look after meanwhile. They take a closed connection to mean "try later".
     */
    errand->is_attending =
        message->kind == MSG_AWAIT_START || message->kind == MSG_MAKE_STEP || message->kind == MSG_ATTEND;
    if (errand->is_attending && !has_controller(desk) && !desk->cluster_is_down) {
        errand_free(errand);
        return;
    }
    message_wrap(message->kind, message->encoded, &errand->request);
    evtimer_add(errand->deadline, &(struct timeval){ .tv_sec = desk->patience_s });
    dial(errand);
}

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    (void)from;
    static const struct link_handlers handlers = { on_request, on_command_gone };
    struct desk *desk = context;
    /* Each takes two, and half are left for the daemon's own work. */
    connections_make_room(desk->connections, 4 * connections_count(desk->connections));
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){ .desk = desk,
                               .command = link_new(desk->base, fd, &handlers, errand),
                               .deadline = evtimer_new(desk->base, on_deadline, errand) };
    list_append(&desk->errands, &errand->link);
    link_set_patience(errand->command, FIRST_WORD_PATIENCE_S);
    struct error err;
    if (unix_socket_peer(fd, &errand->arena, &errand->who, &err)) {
        errand->connection = connections_add(desk->connections, errand->command, errand->who.uid);
        return;
    }
    link_refuse(errand->command, &err);
    errand_free(errand);
}

struct desk *desk_open(struct event_base *base, int fd, const struct uplink *uplink, int patience_s,
                       const struct desk_handlers *handlers, void *context)
{
    struct desk *desk = xmalloc(sizeof *desk);
    *desk =
        (struct desk){ base, uplink, patience_s, handlers, context, listener_new(base, fd, on_accept, desk) };
    desk->connections = connections_new();
    desk->redial = evtimer_new(base, on_redial, desk);
    return desk;
}

void desk_note_cluster_down(struct desk *desk)
{
    if (!desk)
        return;
    desk->cluster_is_down = true;
    desk->last_controller = *uplink_endpoint(desk->uplink);
}

void desk_resume(struct desk *desk)
{
    desk->cluster_is_down = false;
    list_each (link, &desk->errands) {
        struct errand *errand = CONTAINER_OF(link, struct errand, link);
        /* A dial that is under way may be to the last leader. */
        tcp_dial_cancel(errand->dial);
        errand->dial = NULL;
        dial(errand);
    }
}

void desk_cut_off(struct desk *desk)
{
    list_each (link, &desk->errands) {
        struct errand *errand = CONTAINER_OF(link, struct errand, link);
        if (errand->controller)
            errand_free(errand);
    }
}

void desk_close(struct desk *desk)
{
    if (!desk)
        return;
    listener_free(desk->listener);
    event_free(desk->redial);
    list_each (link, &desk->errands) {
        struct errand *errand = CONTAINER_OF(link, struct errand, link);
        if (errand->request.size && !errand->is_attending)
            link_send(errand->command, MSG_ASK_AGAIN, NULL);
        errand_free(errand);
    }
    connections_free(desk->connections);
    free(desk);
}
