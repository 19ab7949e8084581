/* Any member may be NULL. */
#include "controller/features.h"

#include "controller/loop/attachment.h"
#include "controller/loop/audit_trail.h"
#include "controller/loop/commits.h"
#include "controller/loop/keys.h"
#include "controller/loop/loop.h"
#include "controller/loop/peer.h"
#include "controller/loop/persistence.h"
#include "controller/loop/receipts.h"
#include "controller/loop/stats.h"
#include "controller/nodes/agents.h"
#include "controller/nodes/group_check.h"
#include "controller/nodes/late_signals.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "controller/nodes/sent_scripts.h"
#include "controller/nodes/tls_listener.h"
#include "controller/nodes/welcome.h"
#include "controller/pools/pools.h"
#include "controller/requests/api_tokens.h"
#include "controller/requests/events.h"
#include "controller/requests/explain/node_query.h"
#include "controller/requests/job_scripts.h"
#include "controller/requests/job_waiters.h"
#include "controller/requests/mail.h"
#include "controller/requests/maintenance.h"
#include "controller/requests/node_history.h"
#include "controller/requests/reconfigure.h"
#include "controller/requests/shutdown.h"
#include "controller/requests/sliced_commands.h"
#include "controller/requests/store_quota.h"
#include "controller/requests/submit_hook.h"
#include "os/clock.h"
#include "wire/agent_messages.h"

#include <fcntl.h>
#include <unistd.h>

struct feature {
    void (*open)(struct controller *controller);
    /* Runs after the peers have gone and the last commit has ended. */
    void (*close)(struct controller *controller);
    /* Replaces the feature's state with what is stored: at the start, and after a failed commit. */
    bool (*load)(struct controller *controller, struct error *err);
    void (*on_new_core)(struct controller *controller); /* Runs at the start, and after a failed commit. */
    void (*forget_peer)(struct peer *peer);             /* Runs for a peer that is about to be freed. */
};

/* The rows are visited from the top, except that they are closed from the bottom. */
static const struct feature features[] = {
    { .load = receipts_load, .forget_peer = receipts_forget_peer },
    { .on_new_core = audit_trail_forget_held, .forget_peer = audit_trail_forget_peer },
    { .forget_peer = agents_forget_peer },
    { remote_peers_open, remote_peers_close, .forget_peer = remote_peers_forget_peer },
    { .close = members_close, .load = members_load },
    { .close = lease_timer_close, .on_new_core = lease_timer_restart },
    { .close = tls_listener_close },
    { group_checks_open, group_checks_close },
    { late_signals_open, late_signals_close },
    { sent_scripts_open, sent_scripts_close, .on_new_core = sent_scripts_forget_all,
      .forget_peer = sent_scripts_forget_peer },
    { .close = pools_close },
    { api_tokens_open, api_tokens_close, api_tokens_load },
    { attachments_open, attachments_close, .on_new_core = attachments_await_all,
      .forget_peer = attachments_forget_peer },
    { events_open, events_close, events_load, .forget_peer = events_forget_peer },
    { job_waiters_open, job_waiters_close, .forget_peer = job_waiters_forget_peer },
    { job_scripts_open, job_scripts_close, .on_new_core = job_scripts_on_new_core },
    { maintenance_open, maintenance_close },
    { node_history_open, node_history_close, .on_new_core = node_history_restart },
    { node_queries_open, node_queries_close },
    { reconfigure_open, reconfigure_close },
    { shutdown_open, shutdown_close, .on_new_core = shutdown_halt_core },
    { sliced_commands_open, sliced_commands_close, .forget_peer = sliced_commands_forget_peer },
    { store_quotas_open, store_quotas_close, .on_new_core = store_quota_limit_core },
    { .close = submit_hook_close, .forget_peer = submit_hook_forget_peer },
};

static void forget_peer(struct peer *peer)
{
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (features[i].forget_peer)
            features[i].forget_peer(peer);
    }
}

/* Adds to an effect what the core cannot know: the agent's capabilities, the owner's present groups, and the
 * run's key. */
static void complete_effect(struct controller *controller, struct effect *effect, struct arena *arena)
{
    if (effect->kind == EFFECT_LAUNCH) {
        const struct peer *peer = peers_find_agent(controller, effect->node);
        effect->launch.may_fold = peer && peer->capabilities & CAPABILITY_FOLDED_LAUNCHES;
        effect->launch.agent_has_script = peer && sent_scripts_note(peer, &effect->launch);
        effect->launch.owner_groups = group_check_owner_groups(controller, effect->launch.job, arena);
    }
    struct desired_state *desired = effect->kind == EFFECT_LAUNCH          ? &effect->launch.desired
                                    : effect->kind == EFFECT_DESIRED_STATE ? &effect->desired
                                                                           : NULL;
    if (desired && desired->stop == STOP_NONE)
        desired->key = keys_for_run(controller, &desired->run, arena);
}

static void on_collected(struct controller *controller, struct changes *changes)
{
    store_quota_charge_ended(controller, changes);
    stats_count_events(controller->stats, &changes->events);
    events_record(controller, changes);
    job_scripts_on_collected(controller, changes);
    node_history_record(controller, changes);
    audit_trail_release_held(controller);
    vector_each (effect, &changes->effects) {
        complete_effect(controller, effect, &changes->arena);
        /* The replies about a job's end leave with the commit that ends the job. */
        if (effect->kind == EFFECT_ENDED)
            job_waiters_tell(controller, effect->ended.id, effect);
    }
}

static void on_durable(struct controller *controller, const struct changes *changes)
{
    job_scripts_on_durable(controller, changes);
    vector_each (effect, &changes->effects) {
        if (effect->kind == EFFECT_MAIL)
            mail_send(controller, &effect->mail);
        else if (effect->kind == EFFECT_NOTIFY)
            job_waiters_tell(controller, effect->notification.run.job, effect);
        else if (effect->kind == EFFECT_REBOOT)
            welcome_again(controller, effect->rebooted_node);
    }
}

/* The agent's next hello makes up for every kind of effect except a signal. */
static void on_undelivered(struct controller *controller, const struct effect *effect)
{
    if (effect->kind == EFFECT_SIGNAL)
        late_signals_keep(controller, effect);
}

static bool on_lost(struct controller *controller, struct error *err)
{
    sliced_commands_abandon(controller);
    return features_load(controller, core_free(controller->core), err);
}

void features_open(struct controller *controller)
{
    static const struct commit_hooks hooks = { on_collected, on_durable, on_undelivered, on_lost,
                                               .recovered = agents_hang_up };
    loop_open(controller, &hooks, forget_peer);
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (features[i].open)
            features[i].open(controller);
    }
}

bool features_load(struct controller *controller, struct config *config, struct error *err)
{
    if (!persistence_load(controller->store, config, controller->epoch, clock_wall_ms(), &controller->core,
                          err))
        return false;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (features[i].load && !features[i].load(controller, err))
            return false;
        if (features[i].on_new_core)
            features[i].on_new_core(controller);
    }
    return true;
}

void features_pass(struct controller *controller)
{
    loop_begin_pass(controller);
    sliced_commands_follow(controller);
    pools_follow(controller);
    shutdown_follow(controller);
    loop_end_pass(controller);
}

void features_close(struct controller *controller)
{
    loop_stop(controller);
    for (size_t i = COUNT_OF(features); i-- > 0;) {
        if (features[i].close)
            features[i].close(controller);
    }
    loop_close(controller);
}
