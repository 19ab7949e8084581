#include "client/step_session.h"

#include "base/text.h"
#include "model/container_guard.h"
#include "model/step_layout.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/spawn.h"
#include "wire/polled_link.h"
#include "wire/relay_start.h"
#include "wire/step_address.h"

#include <limits.h>
#include <linux/sockios.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

struct step_session {
    struct arena arena, event_arena;
    const struct step_ticket *ticket;
    uint64_t task_count;
    struct polled_link root;
    pid_t gateway;
    /* Everything that was sent on a direct connection, kept until the node answers, so that a gateway can
     * send it all again. */
    struct buffer replay;
    /* Why the direct connection failed. This is kept until the gateway's first answer. */
    const char *first_failure;
    uint64_t input_sent_bytes, input_taken_bytes;
    bool kill_on_bad_exit, has_parts;
    uint32_t wait_s;
    struct maybe wait_over_ms;
    bool bad_exit_is_due, is_stopping, has_reported_stop, has_fault, end_is_due, has_ended;
};

static const char *node_name(const struct step_session *session, uint32_t node)
{
    const struct job_step *step = &session->ticket->step;
    return node < step->node_allocs.count ? step->node_allocs.items[node].node : "?";
}

static void send_down(struct step_session *session, enum message_kind kind, const void *body)
{
    if (session->replay.size)
        message_encode(kind, body, &session->replay);
    polled_link_send(&session->root, kind, body);
}

static bool needs_relay(const struct step_ticket *ticket, enum mpi_mode mpi)
{
    if (ticket->step.node_allocs.count > 1)
        return true;
    if (ticket->attach_only || mpi == MPI_MODE_NONE)
        return false;
    return mpi != MPI_MODE_AUTO || step_task_count(&ticket->step) > 1;
}

/* This program links no TLS, so it starts a relay of its own, the gateway, to dial for it. The gateway
 * also waits for an agent that is restarting. */
static bool start_gateway(struct step_session *session, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot prepare for a relay");
    session->root.fd = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    return relay_start(&(struct relay_setup){ 0 }, far_end, &session->gateway, err);
}

/* If `parts` is not NULL, it is sent in place of the launch. */
static bool reach_first_node(struct step_session *session, const struct step_grant *grant,
                             const struct step_launch *launch, const struct step_parts *parts,
                             struct error *err)
{
    struct step_address address;
    if (!step_address_parse(&session->arena, session->ticket->addresses.items[0], &address, err))
        return error_wrap(err, "cannot reach %s", node_name(session, 0));
    /* A step that was launched with others numbers its ranks on from theirs. */
    session->task_count =
        session->ticket->attach_only ? STEP_MAX_TASKS : step_task_count(&session->ticket->step);
    bool has_relay = true;
    session->root.fd = address.is_here ? step_address_connect_here(&address, err) : -1;
    if (session->root.fd >= 0) {
        has_relay = needs_relay(session->ticket, launch->mpi);
        message_encode(MSG_STEP_HELLO, &(struct step_hello){ has_relay, *grant }, &session->root.output);
    } else if (!start_gateway(session, err)) {
        return false;
    }
    if (has_relay)
        message_encode(MSG_STEP_GRANT, grant, &session->root.output);
    size_t start = session->root.output.size;
    struct frame_header header;
    AUTO_ARENA struct arena arena = { 0 };
    struct step_launch guarded = container_guard_add(&arena, launch);
    if (parts)
        message_encode(MSG_STEP_PARTS, parts, &session->root.output);
    else
        message_encode(MSG_STEP_LAUNCH, &guarded, &session->root.output);
    if (!message_read_header(session->root.output.data + start, &header, err))
        return false;
    if (!session->gateway) {
        message_encode(MSG_STEP_GRANT, grant, &session->replay);
        buffer_append(&session->replay, session->root.output.data + start, session->root.output.size - start);
    }
    polled_link_flush(&session->root);
    return true;
}

static struct step_session *session_new(const struct step_launch *launch)
{
    struct step_session *session = xmalloc(sizeof *session);
    *session = (struct step_session){ .root.fd = -1,
                                      .kill_on_bad_exit = launch->kill_on_bad_exit,
                                      .wait_s = launch->wait_s };
    return session;
}

struct step_session *step_session_launch_parts(const struct step_parts *parts, struct error *err)
{
    const struct step_part *first = parts->parts.items;
    struct step_session *session = session_new(&first->launch);
    struct joined_step *joined = arena_new(&session->arena, struct joined_step);
    session->ticket = &joined->ticket;
    session->has_parts = true;
    if (step_parts_join(&session->arena, parts, joined, err) &&
        reach_first_node(session, &first->grant, &first->launch, parts, err))
        return session;
    step_session_close(session);
    return NULL;
}

struct step_session *step_session_launch(const struct step_grant *grant, const struct step_launch *launch,
                                         struct error *err)
{
    struct step_session *session = session_new(launch);
    const struct step_ticket *ticket = codec_decode(&step_ticket_codec, grant->ticket, &session->arena, NULL);
    session->ticket = ticket;
    if (!ticket || !ticket->addresses.count)
        error_fill(err, ERR_PROTOCOL, "the controller sent a malformed ticket for the step");
    else if (reach_first_node(session, grant, launch, NULL, err))
        return session;
    step_session_close(session);
    return NULL;
}

struct step_session *step_session_attach(const struct step_grant *grant, struct error *err)
{
    return step_session_launch(grant, &(struct step_launch){ 0 }, err);
}

void step_session_close(struct step_session *session)
{
    if (!session)
        return;
    polled_link_close(&session->root);
    /* The gateway has nothing left to carry, and may be hung, so it is killed. The nodes learn as much
     * from its closed connections as from a goodbye. */
    if (session->gateway)
        spawn_kill(session->gateway, NULL);
    buffer_free(&session->replay);
    arena_free(&session->event_arena);
    arena_free(&session->arena);
    free(session);
}

struct pollfd step_session_pollfd(const struct step_session *session)
{
    return polled_link_pollfd(&session->root);
}

void step_session_flush(struct step_session *session)
{
    polled_link_flush(&session->root);
}

bool step_session_has_unread(const struct step_session *session)
{
    int queued = 0;
    return polled_link_unsent_bytes(&session->root) ||
           (ioctl(session->root.fd, SIOCOUTQ, &queued) == 0 && queued);
}

int step_session_timeout_ms(const struct step_session *session)
{
    if (!session->wait_over_ms.set || session->is_stopping)
        return -1;
    int64_t left_ms = session->wait_over_ms.value - clock_steady_ms();
    return (int)MAX(MIN(left_ms, INT_MAX), 0);
}

static void take_exit(struct step_session *session, const struct task_exit *exit, struct step_event *event)
{
    int status = exit->wait_status;
    *event = (struct step_event){
        STEP_EVENT_TASK_EXIT,
        exit->rank,
        node_name(session, exit->node),
        .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .out_of_memory = exit->out_of_memory,
    };
    if (status && session->kill_on_bad_exit && !session->is_stopping) {
        step_session_stop(session, false);
        session->bad_exit_is_due = true;
    }
    if (session->wait_s && !session->wait_over_ms.set)
        session->wait_over_ms = maybe_of(clock_steady_ms() + session->wait_s * INT64_C(1000));
}

/* One fault brings others after it. Only the first fault is the cause, so only the first becomes an event. */
static bool take_fault(struct step_session *session, const char *text, uint32_t exit_code,
                       struct step_event *event)
{
    bool is_first = !session->has_fault;
    session->has_fault = session->is_stopping = true;
    AUTO_BUFFER struct buffer printable = { 0 };
    text_append_printable(&printable, text_or(text, "the step failed"));
    *event = (struct step_event){ STEP_EVENT_FAULT, .exit_code = exit_code,
                                  .text = arena_strdup(&session->event_arena, buffer_text(&printable)) };
    return is_first;
}

/* The agent may have died before it passed the launch on. Sending the launch again is safe, because a node
 * runs a step only once. */
static bool start_over(struct step_session *session, const struct error *cause)
{
    if (!session->replay.size || session->is_stopping || !start_gateway(session, &(struct error){ 0 }))
        return false;
    session->first_failure = arena_strdup(&session->arena, cause->text);
    session->root.output = session->replay;
    session->replay = (struct buffer){ 0 };
    polled_link_flush(&session->root);
    return true;
}

static bool take_disconnect(struct step_session *session, struct error *cause, struct step_event *event)
{
    error_prefix(cause, "lost the step's link to %s", node_name(session, 0));
    if (start_over(session, cause))
        return false;
    session->end_is_due = true;
    return take_fault(session, cause->text, EXIT_FAILURE, event);
}

/* Returns false if the message makes no event. */
static bool take_message(struct step_session *session, const struct message *message,
                         struct step_event *event)
{
    /* If the repeated launch is refused, the first launch had got through, so the loss of the first
     * connection is the fault to report. */
    const char *first_failure = session->first_failure;
    session->first_failure = NULL;
    buffer_free(&session->replay);
    if (message->kind == MSG_TASK_OUTPUT) {
        const struct task_output *output = message->body;
        *event = (struct step_event){ STEP_EVENT_OUTPUT, output->rank, .data = output->data,
                                      .stream = output->stream == STREAM_ERR ? STREAM_ERR : STREAM_OUT };
        return output->data.size && output->rank < session->task_count;
    }
    if (message->kind == MSG_TASK_EXIT) {
        take_exit(session, message->body, event);
        return event->rank < session->task_count;
    }
    if (message->kind == MSG_STEP_STOPPING && !session->has_reported_stop) {
        const struct step_stopping *stopping = message->body;
        *event = (struct step_event){ STEP_EVENT_STOPPING, .node = node_name(session, stopping->node),
                                      .stop = stopping->cause };
        /* The other parts' nodes may know nothing of the stop. After a lost node, the relays tell them. */
        if (session->has_parts && !session->is_stopping && stopping->cause != STOP_NODE_LOST)
            step_session_stop(session, false);
        session->has_reported_stop = session->is_stopping = true;
        return true;
    }
    if (message->kind == MSG_STEP_FAULT) {
        const struct step_fault *fault = message->body;
        return take_fault(session, text_or(first_failure, fault->text), fault->exit_code, event);
    }
    if (message->kind == MSG_REFUSAL) {
        struct error refusal;
        message_expect(message, MSG_BRANCH_END, &refusal);
        session->end_is_due = true;
        return take_fault(session, refusal.text, EXIT_FAILURE, event);
    }
    if (message->kind == MSG_INPUT_TAKEN)
        session->input_taken_bytes = ((const struct input_taken *)message->body)->total_bytes;
    session->end_is_due = message->kind == MSG_BRANCH_END;
    return false;
}

bool step_session_next(struct step_session *session, struct step_event *event)
{
    if (session->bad_exit_is_due) {
        session->bad_exit_is_due = false;
        *event = (struct step_event){ STEP_EVENT_BAD_EXIT };
        return true;
    }
    if (step_session_timeout_ms(session) == 0) {
        step_session_stop(session, false);
        *event = (struct step_event){ STEP_EVENT_WAIT_OVER };
        return true;
    }
    while (!session->end_is_due) {
        arena_free(&session->event_arena);
        struct message message;
        struct error err;
        enum polled_link_result news =
            polled_link_receive(&session->root, &session->event_arena, &message, &err);
        if (news == POLLED_LINK_QUIET)
            return false;
        if (news == POLLED_LINK_ENDED ? take_disconnect(session, &err, event)
                                      : take_message(session, &message, event))
            return true;
    }
    *event = (struct step_event){ STEP_EVENT_END };
    bool is_first = !session->has_ended;
    session->has_ended = session->is_stopping = true;
    return is_first;
}

size_t step_session_input_capacity(const struct step_session *session)
{
    uint64_t untaken = session->input_sent_bytes - MIN(session->input_taken_bytes, session->input_sent_bytes);
    return STEP_INPUT_WINDOW_BYTES - MIN(untaken, STEP_INPUT_WINDOW_BYTES);
}

void step_session_input(struct step_session *session, struct bytes data)
{
    session->input_sent_bytes += data.size;
    send_down(session, MSG_STEP_INPUT, &(struct step_input){ data });
}

void step_session_resize(struct step_session *session, struct window_size size)
{
    send_down(session, MSG_STEP_RESIZE, &size);
}

void step_session_signal(struct step_session *session, int signal)
{
    send_down(session, MSG_STEP_SIGNAL, &(struct step_signal){ (uint32_t)signal });
}

void step_session_stop(struct step_session *session, bool at_once)
{
    session->is_stopping = true;
    send_down(session, MSG_STEP_STOP, &(struct step_stop){ STOP_CANCEL, at_once });
}
