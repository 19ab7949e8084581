#include "node/liaison/desk.h"

#include "base/list.h"
#include "os/log.h"
#include "wire/cluster_dir.h"
#include "wire/listener.h"
#include "wire/requests.h"
#include "wire/unix_socket.h"

#include <event2/event.h>

enum {
    FIRST_WORD_PATIENCE_S = 30,
    /* Long enough to ride through a restart of the controller. */
    CONTROLLER_PATIENCE_S = 5,
};

struct desk {
    struct event_base *base;
    const struct membership *membership;
    const struct uplink *uplink;
    desk_handler *handler;
    void *context;
    struct listener *listener;
    struct list errands;
};

/* One command's connection, and its counterpart to the controller. */
struct errand {
    struct desk *desk;
    struct list_link link;
    struct arena arena;
    struct credentials who;
    struct link *command, *controller;
    /* Until there is a counterpart: */
    struct buffer request;
    struct tcp_dial *dial;
    struct event *deadline;
};

static void errand_free(struct errand *errand)
{
    list_remove(&errand->desk->errands, &errand->link);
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
    const struct errand *errand = context;
    link_pass_on(errand->command, message);
    link_pause(errand->command, false);
}

static void on_controller_gone(void *context, const struct error *cause)
{
    (void)cause;
    errand_free(context);
}

static void on_dial_over(void *context, int fd, int failure)
{
    (void)failure;
    static const struct link_handlers handlers = { on_reply, on_controller_gone };
    struct errand *errand = context;
    const struct credentials *who = &errand->who;
    errand->dial = NULL;
    if (fd < 0)
        return;
    evtimer_del(errand->deadline);
    errand->controller =
        tls_link_new(errand->desk->base, errand->desk->membership->tls, fd, &handlers, errand);
    link_send(errand->controller, MSG_SPEAK_FOR, &(struct user_ids){ who->uid, who->gid, who->groups });
    link_send_frames(errand->controller, buffer_bytes(&errand->request));
    buffer_free(&errand->request);
}

static void dial(struct errand *errand)
{
    const struct desk *desk = errand->desk;
    if (errand->request.size && !errand->dial && uplink_is_welcomed(desk->uplink))
        errand->dial =
            tcp_dial(desk->base, uplink_endpoint(desk->uplink), CONTROLLER_PATIENCE_S, on_dial_over, errand);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct errand *errand = context;
    struct error why;
    error_fill(&why, ERR_DISCONNECTED,
               "this node cannot reach the controller at %s; check it with `rota status`",
               uplink_address(errand->desk->uplink));
    link_send(errand->command, MSG_REFUSAL, &(struct refusal){ why.code, why.text });
    errand_free(errand);
}

static void on_command_gone(void *context, const struct error *cause)
{
    struct errand *errand = context;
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
    link_set_patience(errand->command, 0);
    if (desk->handler(desk->context, errand->command, errand->who.uid, message))
        return;
    link_pause(errand->command, true);
    if (errand->controller) {
        link_pass_on(errand->controller, message);
        return;
    }
    message_wrap(message->kind, message->encoded, &errand->request);
    evtimer_add(errand->deadline, &(struct timeval){ .tv_sec = CONTROLLER_PATIENCE_S });
    dial(errand);
}

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    (void)from;
    static const struct link_handlers handlers = { on_request, on_command_gone };
    struct desk *desk = context;
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){ .desk = desk,
                               .command = link_new(desk->base, fd, &handlers, errand),
                               .deadline = evtimer_new(desk->base, on_deadline, errand) };
    list_append(&desk->errands, &errand->link);
    link_set_patience(errand->command, FIRST_WORD_PATIENCE_S);
    struct error err;
    if (!unix_socket_peer(fd, &errand->arena, &errand->who, &err)) {
        log_warning("%s", err.text);
        errand_free(errand);
    }
}

struct desk *desk_open(struct event_base *base, const struct membership *membership,
                       const struct uplink *uplink, desk_handler *handler, void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    int fd = unix_socket_listen(cluster_socket_path(&arena, membership->dir), 0666, err);
    if (fd < 0)
        return NULL;
    struct desk *desk = xmalloc(sizeof *desk);
    *desk =
        (struct desk){ base, membership, uplink, handler, context, listener_new(base, fd, on_accept, desk) };
    return desk;
}

void desk_resume(struct desk *desk)
{
    list_each (link, &desk->errands)
        dial(CONTAINER_OF(link, struct errand, link));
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
    list_each (link, &desk->errands)
        errand_free(CONTAINER_OF(link, struct errand, link));
    free(desk);
}
