/* This file handles the messages that a step's shepherd gets from its clients and from the job's shepherd. */
#include "node/step/state.h"

#include "model/step_layout.h"
#include "os/clock.h"

#include <signal.h>
#include <unistd.h>

enum {
    MESSAGES_PER_TURN = 64 /* This bound keeps a client from delaying the shepherd's other work. */
};

void messages_admit(struct step *step, int fd, bool attach_only)
{
    if (fd < 0)
        return;
    if (!attach_only && step->had_launcher) {
        polled_link_refuse(fd, &(struct error){ ERR_BUSY, "the step has been launched already" });
        close(fd);
        return;
    }
    step->had_launcher |= !attach_only;
    struct client *client = clients_add(&step->clients, fd, !attach_only);
    /* The first message tells the client that the agent has handed the connection over. */
    polled_link_send(&client->link, MSG_INPUT_TAKEN, &(struct input_taken){ 0 });
    if (step->pipes)
        pipes_replay(step->pipes, &client->link);
    if (step->has_sent_end)
        polled_link_send(&client->link, MSG_BRANCH_END, NULL);
}

static void take_launch(struct step *step, const struct step_launch *launch)
{
    struct tasks *tasks = &step->tasks;
    const struct job_spec *spec = tasks->place->launch->job.spec;
    struct error err;
    step->launch = record_copy(&step->arena, &step_launch_type, launch);
    step->pipes = pipes_new(step->launch, &step->clients, step_task_count(&tasks->ticket->step) == 1,
                            spec->uid, spec->gid);
    if (tasks_choose(tasks, step->launch, &err))
        step_start_if_ready(step);
    else
        step_fail(step, &err);
}

/* Returns false if the client has sent more input than its window allows. */
static bool take_input(struct step *step, struct client *client, struct bytes data)
{
    client->input_bytes += data.size;
    if (client->input_bytes - client->taken_bytes > STEP_INPUT_WINDOW_BYTES)
        return false;
    if (step->pipes && data.size)
        pipes_add_input(step->pipes, data);
    else if (step->pipes && client->is_launcher)
        pipes_end_input(step->pipes);
    return true;
}

/* Handles the messages that both the job's shepherd and the clients may send. */
static void take_message(struct step *step, const struct message *message)
{
    if (message->kind == MSG_STEP_SIGNAL) {
        int signal = (int)((const struct step_signal *)message->body)->signal;
        step_signal(step, signal);
        if (signal == SIGTERM)
            deadlines_note_sigterm(&step->deadlines, clock_steady_ms());
    } else if (message->kind == MSG_STEP_STOP) {
        const struct step_stop *stop = message->body;
        step->has_external_stop |= stop->cause == STOP_NODE_LOST;
        deadlines_stop(&step->deadlines, stop->cause ? stop->cause : STOP_CANCEL, stop->at_once);
    }
}

/* Whether the tasks keep KillWait whatever their srun does. A batch job's srun is signalled together with its
 * tasks, and may then die or be signalled twice. Any other srun speaks for a person, who may cut KillWait
 * short. */
static bool keeps_grace(const struct step *step)
{
    return step->has_external_stop && step->tasks.place->launch->job.spec->kind == JOB_BATCH &&
           step->launch && !step->launch->terminal;
}

static bool would_cut_grace_short(const struct step *step, const struct message *message)
{
    return message->kind == MSG_STEP_STOP && keeps_grace(step);
}

static bool take_from_client(struct step *step, struct client *client, const struct message *message)
{
    bool may_launch = client->is_launcher && !step->launch && step->phase == PHASE_WAITING;
    if (message->kind == MSG_STEP_INPUT)
        return take_input(step, client, ((const struct step_input *)message->body)->data);
    if (message->kind == MSG_TASK_PROVISION && may_launch) {
        const struct task_provision *provision = message->body;
        tasks_provide(&step->tasks, provision,
                      provision->has_descriptor ? polled_link_take_descriptor(&client->link) : -1);
    } else if (message->kind == MSG_STEP_LAUNCH && may_launch) {
        take_launch(step, message->body);
    } else if (message->kind == MSG_STEP_RESIZE && step->pipes) {
        pipes_resize(step->pipes, *(const struct window_size *)message->body);
    } else if (!would_cut_grace_short(step, message)) {
        take_message(step, message);
    }
    return true;
}

static void read_client(struct step *step, struct client *client)
{
    polled_link_flush(&client->link);
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message message;
        enum polled_link_result news =
            polled_link_receive(&client->link, &arena, &message, &(struct error){ 0 });
        if (news == POLLED_LINK_QUIET)
            return;
        if (news == POLLED_LINK_ENDED || !take_from_client(step, client, &message)) {
            if (client->is_launcher)
                deadlines_stop(&step->deadlines, STOP_CANCEL, !keeps_grace(step));
            clients_drop(&step->clients, client);
            return;
        }
    }
    step->has_unread = true;
}

void messages_read_clients(struct step *step)
{
    step->has_unread = false;
    for (size_t i = step->clients.list.count; i-- > 0;)
        read_client(step, &step->clients.list.items[i]);
}

static void take_from_parent(struct step *step, const struct message *message, struct arena *arena)
{
    if (message->kind == MSG_STEP_ADMISSION) {
        const struct step_admission *admission = message->body;
        const struct step_ticket *ticket = codec_decode(&step_ticket_codec, admission->ticket, arena, NULL);
        messages_admit(step, polled_link_take_descriptor(&step->parent), !ticket || ticket->attach_only);
    } else if (message->kind == MSG_DESIRED_STATE) {
        step->deadlines.desired.suspended = ((const struct desired_state *)message->body)->suspended;
    } else if (message->kind == MSG_RUN_SIGNAL) {
        const struct run_signal *request = message->body;
        if (request->step_limit_s.set)
            step_set_limit(step, request->step_limit_s);
        if (request->message)
            step_show_message(step, request->message);
    } else if (message->kind == MSG_STEP_STOP) {
        step->has_external_stop = true;
        step_announce_stop(step, ((const struct step_stop *)message->body)->cause);
    }
    take_message(step, message);
}

void messages_read_parent(struct step *step)
{
    polled_link_flush(&step->parent);
    for (enum polled_link_result news = POLLED_LINK_MESSAGE; news == POLLED_LINK_MESSAGE;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message message;
        news = polled_link_receive(&step->parent, &arena, &message, &(struct error){ 0 });
        if (news == POLLED_LINK_MESSAGE)
            take_from_parent(step, &message, &arena);
        else if (news == POLLED_LINK_ENDED)
            deadlines_stop(&step->deadlines, STOP_CANCEL, true);
    }
}
