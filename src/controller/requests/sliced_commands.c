#include "controller/requests/sliced_commands.h"

#include "base/list.h"
#include "controller/loop/audit_trail.h"
#include "controller/loop/commits.h"
#include "controller/loop/history_fetch.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/receipts.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "core/job_commands.h"
#include "os/clock.h"
#include "wire/timer.h"

struct sliced_commands {
    struct list turns; /* The first command goes next. */
    struct map by_peer;
    struct timer *alarm; /* This wakes the loop after a slice that left nothing to commit. */
};

struct sliced_command {
    struct list_link link;
    struct peer *peer;
    struct live_command *live;
    struct ended_jobs ended_jobs;
    uint64_t jobs_noted;  /* How many affected jobs the command's receipt counts. */
    bool has_lost_sender; /* The peer's connection has ended, and the peer is kept only for this command. */
};

static void command_free(struct sliced_command *command)
{
    struct sliced_commands *all = command->peer->controller->sliced_commands;
    list_remove(&all->turns, &command->link);
    map_put_id(&all->by_peer, command->peer->id, NULL);
    core_end_command(command->live);
    history_fetch_free(&command->ended_jobs);
    free(command);
}

/* Call this once the command has been answered. */
static void finish(struct sliced_command *command)
{
    struct peer *peer = command->peer;
    bool has_lost_sender = command->has_lost_sender;
    command_free(command);
    if (has_lost_sender)
        peer_close(peer);
}

static void note_progress(struct sliced_command *command)
{
    const struct job_command_result *result = core_command_result(command->live);
    if (result->jobs_affected == command->jobs_noted)
        return;
    if (!command->jobs_noted)
        audit_trail_note_beginning(command->peer);
    receipts_note_progress(command->peer, core_command_progress(command->live), result);
    command->jobs_noted = result->jobs_affected;
}

/* While the store is failing, no slice would last. The whole command is then carried out at once, so that all
 * of its cancellations reach the nodes. */
static void do_slice(struct sliced_command *command)
{
    struct peer *peer = command->peer;
    struct controller *controller = peer->controller;
    bool is_done = core_continue_command(command->live, clock_wall_ms(), store_health_error(controller));
    commits_write_despite_error(controller);
    if (!is_done) {
        note_progress(command);
        timer_in_ms(controller->sliced_commands->alarm, 0);
        return;
    }
    peer_reply(peer, MSG_JOB_COMMAND_RESULT, core_command_result(command->live));
    if (command->jobs_noted)
        commit_outbox(controller->open_commit, peer->id)->follows_earlier_slices = true;
    finish(command);
}

void sliced_commands_run(struct peer *peer, const struct job_command *request, struct ended_jobs *ended_jobs)
{
    struct sliced_commands *all = peer->controller->sliced_commands;
    struct sliced_command *command = xmalloc(sizeof *command);
    *command = (struct sliced_command){ .peer = peer, .ended_jobs = *ended_jobs };
    *ended_jobs = (struct ended_jobs){ 0 };
    command->live = core_begin_command(peer->controller->core, &peer->caller, request, &command->ended_jobs);
    list_append(&all->turns, &command->link);
    map_put_id(&all->by_peer, peer->id, command);

    AUTO_ARENA struct arena arena = { 0 };
    const struct receipt *receipt = receipts_find(peer);
    struct message earlier;
    if (receipt && receipt->progress &&
        message_decode(MSG_JOB_COMMAND_RESULT, receipt->body, &arena, &earlier, &(struct error){ 0 })) {
        core_resume_command(command->live, receipt->progress, earlier.body);
        command->jobs_noted = core_command_result(command->live)->jobs_affected;
    }
    do_slice(command);
}

void sliced_commands_follow(struct controller *controller)
{
    struct sliced_commands *all = controller->sliced_commands;
    if (!all->turns.first || !commits_idle(controller) || controller->stopping)
        return;
    struct sliced_command *command = CONTAINER_OF(all->turns.first, struct sliced_command, link);
    list_remove(&all->turns, &command->link);
    list_append(&all->turns, &command->link);
    do_slice(command);
}

void sliced_commands_abandon(struct controller *controller)
{
    struct error err = *store_health_error(controller);
    error_prefix(&err, PARTLY_DONE_TEXT);
    list_each (link, &controller->sliced_commands->turns) {
        struct sliced_command *command = CONTAINER_OF(link, struct sliced_command, link);
        peer_refuse(command->peer, &err);
        finish(command);
    }
}

bool sliced_commands_take_over_peer(struct peer *peer)
{
    struct sliced_command *command = map_get_id(&peer->controller->sliced_commands->by_peer, peer->id);
    if (command)
        command->has_lost_sender = true;
    return command;
}

void sliced_commands_forget_peer(struct peer *peer)
{
    struct sliced_command *command = map_get_id(&peer->controller->sliced_commands->by_peer, peer->id);
    if (command)
        command_free(command);
}

static void on_alarm(void *context)
{
    (void)context;
}

void sliced_commands_open(struct controller *controller)
{
    controller->sliced_commands = xcalloc(1, sizeof *controller->sliced_commands);
    controller->sliced_commands->alarm = timer_new(controller->base, on_alarm, NULL);
}

void sliced_commands_close(struct controller *controller)
{
    timer_free(controller->sliced_commands->alarm);
    map_free(&controller->sliced_commands->by_peer, NULL);
    free(controller->sliced_commands);
}
