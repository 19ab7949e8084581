/* What agents say: hello, heartbeats, exits, health and goodbye. */
#include "controller/nodes/trust.h"

#include "base/text.h"
#include "controller/nodes/late_signals.h"
#include "controller/nodes/node_claims.h"
#include "core/memory_use.h"
#include "core/node_events.h"
#include "core/restore.h"
#include "core/shared_hosts.h"
#include "model/limits.h"
#include "os/clock.h"
#include "os/log.h"

#include <unistd.h>

enum {
    /* A node's word for these decides how much the controller allocates. */
    MAX_CPUS = 65536,
    MAX_GRES_KINDS = 256,
    MAX_MACHINE_BYTES = 12 * 1024,
    MAX_FAULT_BYTES = 500,
};

static bool runs_jobs(const struct peer *peer)
{
    const struct member *member = members_of(peer);
    if (peer_is_from_member(peer))
        return member && member->role == ROLE_COMPUTE;
    return !peer->remote || !peer->remote->is_standby;
}

static void welcome(struct peer *peer)
{
    const struct controller *controller = peer->controller;
    const struct config *config = core_config(controller->core);
    const struct hardware *hardware = core_node_hardware(controller->core, peer->node);
    const struct member *member = members_of(peer);
    struct agent_welcome terms = {
        .capabilities = OUR_CAPABILITIES,
        .epoch = controller->epoch,
        .cluster_name = config->cluster_name,
        .hardware = hardware ? *hardware : (struct hardware){ 0 },
        .kill_wait_s = config->kill_wait_s,
        .over_time_s = config->over_time_s,
        .lease_s = config->lease_s,
        .tenancy = core_node_tenancy(controller->core, peer->node, peer_is_from_member(peer)),
        .cluster_id = controller->cluster_id,
        .outlasts_folder = config->database_url,
        .withheld_limits = config->withheld_limits,
        .freeze_when_cut_off = !config->cut_off_jobs_run_on,
        .controllers =
            peer->remote ? *tls_listener_advertised(controller->tls_listener) : (string_vector){ 0 },
    };
    /* The site's scripts are for the site's machines, not for those that its users bring. */
    if (runs_jobs(peer) && !(member && member->owner && geteuid() == 0)) {
        terms.prolog = (struct site_script){ config->prolog, config->prolog_epilog_timeout_s };
        terms.epilog = (struct site_script){ config->epilog, config->prolog_epilog_timeout_s };
        terms.health_check = (struct site_script){ config->health_program, config->health_timeout_s };
        terms.health_interval_s = config->health_interval_s;
    }
    peer_reply(peer, MSG_WELCOME, &terms);
}

static bool check_hardware(const struct hardware *hardware, struct error *err)
{
    bool named = true, few_gpus = true;
    vector_each (gres, &hardware->gres) {
        named &= gres->name != NULL;
        few_gpus &= !gres->name || !gres_is_gpu(gres) || gres->count <= LIMIT_GPUS_PER_NODE;
    }
    if (!named || hardware->gres.count > MAX_GRES_KINDS || hardware->cpus > MAX_CPUS)
        return error_set(err, ERR_TOO_LARGE, "a node can have at most %d CPUs and %d named kinds of resource",
                         MAX_CPUS, MAX_GRES_KINDS);
    return (few_gpus && gres_count(&hardware->gres, "gpu", NULL) <= LIMIT_GPUS_PER_NODE) ||
           error_set(err, ERR_TOO_LARGE, "a node can have at most %d GPUs", LIMIT_GPUS_PER_NODE);
}

static bool check_machine(const struct machine *machine, struct error *err)
{
    AUTO_BUFFER struct buffer whole = { 0 };
    record_fingerprint(&machine_type, machine, &whole);
    if (whole.size > MAX_MACHINE_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a node's description may take %d bytes; give it fewer features",
                         MAX_MACHINE_BYTES);
    return node_features_check(text_or(machine->features, ""), err) &&
           check_hardware(&machine->hardware, err);
}

static bool check_hello(const struct peer *peer, const struct agent_hello *hello, struct error *err)
{
    if (!node_name_check(text_or(hello->node, ""), err))
        return false;
    if (peer->remote && !peer->remote->is_controller_host && !text_equal(hello->node, peer->remote->member))
        return error_set(err, ERR_PERMISSION, "the certificate is for node %s, not %s", peer->remote->member,
                         hello->node);
    if (!peer->remote && peer->caller.uid != geteuid())
        return error_set(err, ERR_PERMISSION, "an agent must run as user %u, like its controller", geteuid());
    if (!peer_is_from_member(peer) && members_find(peer->controller, hello->node))
        return error_set(err, ERR_BUSY, "another host has joined as %s; `rota remove` that one first",
                         hello->node);
    if (hello->cluster_id && !text_equal(hello->cluster_id, peer->controller->cluster_id))
        return error_set(err, ERR_OTHER_CLUSTER,
                         "node %s has jobs of another cluster, and must end them first", hello->node);
    if ((hello->capabilities & ESSENTIAL_CAPABILITIES) != ESSENTIAL_CAPABILITIES ||
        !hello->machine.incarnation)
        return error_set(err, ERR_UNSUPPORTED,
                         "this agent is too unlike the controller; run rota " ROTA_VERSION);
    return check_machine(&hello->machine, err);
}

/* Only a node that the job was launched on has its key. */
static void adopt_jobs(struct peer *peer, const struct agent_hello *hello)
{
    struct controller *controller = peer->controller;
    AUTO_ARENA struct arena arena = { 0 };
    job_vector launched = { 0 };
    vector_each (launch, &hello->launches) {
        struct run_id run = { launch->job.id, launch->job.attempt };
        if (tls_bytes_equal(launch->desired.key, keys_for_run(controller, &run, &arena)))
            arena_push(&arena, &launched, launch->job);
    }
    u64_vector ids =
        core_adopt_jobs(controller->core, clock_wall_ms(), peer->node, &hello->runs, &launched, &arena);
    if (ids.count)
        attachment_await_all(controller);
    vector_each (id, &ids) {
        log_info("job %" PRIu64 " began on %s after the backup, and is left to finish", *id, peer->node);
        const struct job *job = core_find_job(controller->core, *id, &arena);
        /* Another of its nodes may have been given up already, and then needs a lease that can run out again.
         */
        for (size_t i = 0; job && job->run && i < job->run->node_allocs.count; i++) {
            if (core_node_machine(controller->core, job->run->node_allocs.items[i].node))
                lease_timer_renew(controller, job->run->node_allocs.items[i].node, UINT32_MAX);
        }
    }
}

static void log_strange_runs(const struct peer *peer, const run_id_vector *runs)
{
    const struct core *core = peer->controller->core;
    vector_each (run, runs) {
        if (core_run_is_stale(core, peer->node, run))
            log_info("stopping attempt %u of job %" PRIu64 " on %s, as it is no longer meant to run there",
                     run->attempt, run->job, peer->node);
        else if (core_run_postdates_backup(core, peer->node, run))
            log_info("job %" PRIu64 " began on %s after the backup, and is left to finish unrecorded",
                     run->job, peer->node);
    }
}

static void connect_node(struct peer *peer, const struct agent_hello *hello)
{
    struct controller *controller = peer->controller;
    const struct member *member = members_of(peer);
    if (controller_has_store_error(controller)) {
        vector_each (run, &hello->runs) {
            if (core_run_is_stale(controller->core, peer->node, run))
                arena_push(&peer->arena, &peer->stale_runs, *run);
        }
        return;
    }
    /* In a user's own cluster every job is that user's anyway. */
    bool is_user_node = member && member->owner && geteuid() == 0;
    core_node_set_owner(controller->core, peer->node,
                        is_user_node ? maybe_of(member->owner->uid) : (struct maybe){ 0 },
                        !member || member->trust == TRUST_ADMINS);
    if (hello->describes_runs && core_node_may_have_newer_jobs(controller->core, peer->node))
        adopt_jobs(peer, hello);
    log_strange_runs(peer, &hello->runs);
    core_node_connected(controller->core, clock_wall_ms(), peer->node, &hello->machine, &hello->runs);
    core_note_memory_use(controller->core, clock_wall_ms(), peer->node, &hello->memory_use);
    lease_timer_renew(controller, peer->node, UINT32_MAX);
}

static void admit(struct peer *peer, const char *name)
{
    struct peer *earlier = map_get_text(&peer->controller->agents, name);
    if (earlier)
        peer_close(earlier);
    peer->node = arena_strdup(&peer->arena, name);
    map_put_text(&peer->controller->agents, peer->node, peer);
}

/* No node can have a name with spaces. */
static void welcome_standby(struct peer *peer)
{
    admit(peer, short_text_printf("standby %" PRIu64, peer->id).text);
    tls_listener_add_standby(peer);
    log_info("a controller on %s stands by", peer->remote->address.text);
    welcome(peer);
}

/* The agent dials again, so nothing more is heard on this connection. */
static void answer_and_ignore(struct peer *peer, enum message_kind kind)
{
    peer_reply(peer, kind, NULL);
    if (peer->remote)
        tls_listener_ignore(peer);
}

/* On this host, the lock in the folder shows that the last agent has gone. But a database outlasts the
 * folder, and then the node's jobs may be running where no agent can find them. */
static bool settle_local_claim(struct peer *peer, const char *node)
{
    const struct core *core = peer->controller->core;
    if (!core_config(core)->database_url || !core_node_is_busy(core, node))
        return true;
    struct error why;
    error_fill(
        &why, ERR_BUSY,
        "node %s has jobs from a folder that has gone, and they may still be running; try again when its "
        "lease has run out, or end them and run `scontrol update NodeName=%s State=DOWN Reason=gone`",
        node, node);
    peer_dismiss(peer, &why);
    return false;
}

/* False if the agent has been turned away, or must wait for the one that has the name. */
static bool settle_claim(struct peer *peer, const struct agent_hello *hello)
{
    struct peer *holder = map_get_text(&peer->controller->agents, hello->node);
    enum claim claim = node_claim_judge(peer->controller->core, hello->node, &hello->machine,
                                        holder ? holder->machine : NULL);
    if (claim == CLAIM_GRANTED)
        return true;
    if (!holder && !peer->remote)
        return settle_local_claim(peer, hello->node);
    if (!holder) {
        struct error why;
        error_fill(&why, ERR_DISCONNECTED,
                   "node %s was last heard from on another machine or folder, of which this one may be a "
                   "copy; it keeps the name until its lease has run out",
                   hello->node);
        peer_dismiss(peer, &why);
        return false;
    }
    /* A welcome is answered with a heartbeat at once. */
    if (!holder->claimants.count)
        welcome(holder);
    vector_push(&holder->claimants, peer->id);
    if (peer->remote)
        tls_listener_ignore(peer);
    return false;
}

/* With ERR_NO_NODE, a joined node ends its jobs and gives up its copy of the certificate. */
static void refuse_claimants(struct peer *holder)
{
    vector_each (id, &holder->claimants) {
        struct peer *claimant = peers_find(holder->controller, *id);
        if (!claimant)
            continue;
        struct error why;
        error_fill(&why, ERR_NO_NODE,
                   "node %s is running already, on %s, and this folder is a copy of its own; join with a "
                   "token and another --name",
                   holder->node, text_or(holder->machine->host_name, "another host"));
        peer_dismiss(claimant, &why);
    }
    vector_free(&holder->claimants);
}

static bool needs_description(const struct peer *peer, const struct agent_hello *hello)
{
    return hello->runs.count && !hello->describes_runs && hello->capabilities & CAPABILITY_DESCRIBE_RUNS &&
           core_node_may_have_newer_jobs(peer->controller->core, hello->node);
}

void agents_handle_hello(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct agent_hello *hello = message->body;
    struct error err;
    if (peer->remote && peer->remote->is_controller_host && !hello->node) {
        welcome_standby(peer);
        return;
    }
    if (!check_hello(peer, hello, &err)) {
        peer_dismiss(peer, &err);
        return;
    }
    const char *step_host = controller->tls_listener ? tls_listener_host(controller->tls_listener) : NULL;
    bool is_here = !peer->remote ||
                   (peer->remote->is_controller_host && tcp_host_is_loopback(peer->remote->address.text));
    if (is_here && !text_equal(hello->step_host, step_host)) {
        peer_reply(peer, MSG_STEP_HOST, &(struct step_host){ step_host });
        return;
    }
    if (!settle_claim(peer, hello))
        return;
    if (needs_description(peer, hello)) {
        answer_and_ignore(peer, MSG_DESCRIBE_RUNS);
        return;
    }
    admit(peer, hello->node);
    struct machine bare = { .host_name = hello->machine.host_name,
                            .incarnation = hello->machine.incarnation,
                            .folder_id = hello->machine.folder_id,
                            .address = hello->machine.address };
    peer->machine = record_copy(&peer->arena, &machine_type, &bare);
    log_info("node %s is here, with %zu job%s", peer->node, hello->runs.count,
             text_plural(hello->runs.count));
    if (runs_jobs(peer))
        connect_node(peer, hello);
    welcome(peer);
    late_signals_send(peer);
}

void agents_handle_heartbeat(struct peer *peer, const struct message *message)
{
    const struct heartbeat *heartbeat = message->body;
    refuse_claimants(peer);
    if (peer->stale_runs.count || !store_still_leads(peer->controller->store))
        return;
    lease_timer_renew(peer->controller, peer->node, heartbeat->lease_s);
    /* A silent node gets no new jobs, well before its old ones are given up. */
    link_set_timeout(peer->link, heartbeat_timeout_s(heartbeat->lease_s));
    /* Not by way of a commit, or a slow disk here would freeze jobs everywhere. */
    link_pass_on(peer->link, message);
    enrolment_prompt_renewal(peer);
}

static const char *as_reason(struct arena *arena, const char *fault)
{
    if (!fault)
        return NULL;
    AUTO_BUFFER struct buffer safe = { 0 };
    text_append_printable(&safe, arena_printf(arena, "%.*s", MAX_FAULT_BYTES, fault));
    return arena_strdup(arena, buffer_text(&safe));
}

/* A run whose end is in a commit that hangs looks stale, and must not cost its neighbours their lease. */
static void forget_stale_run(struct peer *peer, const struct run_id *ended)
{
    vector_each (run, &peer->stale_runs) {
        if (run->job == ended->job && run->attempt == ended->attempt &&
            maybe_or(run->step, -1) == maybe_or(ended->step, -1)) {
            *run = peer->stale_runs.items[--peer->stale_runs.count];
            return;
        }
    }
}

/* In trouble the report goes unacknowledged, so the agent keeps it and sends it again after its next hello.
 */
void agents_handle_exit(struct peer *peer, const struct message *message)
{
    const struct run_exit *report = message->body;
    struct core *core = peer->controller->core;
    AUTO_ARENA struct arena arena = { 0 };
    forget_stale_run(peer, &report->run);
    if (controller_has_store_error(peer->controller))
        return;
    if (report->node_fault && report->prolog_failed)
        core_prolog_failed(core, clock_wall_ms(), peer->node, &report->run,
                           as_reason(&arena, report->node_fault));
    else if (report->node_fault)
        core_node_failed(core, clock_wall_ms(), peer->node, as_reason(&arena, report->node_fault));
    core_run_exited(core, clock_wall_ms(), peer->node, report);
}

void agents_handle_health(struct peer *peer, const struct message *message)
{
    const struct health_report *report = message->body;
    AUTO_ARENA struct arena arena = { 0 };
    if (!controller_has_store_error(peer->controller))
        core_node_checked(peer->controller->core, clock_wall_ms(), peer->node,
                          as_reason(&arena, report->fault));
}

void agents_handle_leaving(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct departure *departure = message->body;
    if (controller_has_store_error(controller) || !peer_is_from_member(peer))
        return;
    core_node_leaving(controller->core, clock_wall_ms(), peer->node, departure->grace_s);
    if (core_node_is_busy(controller->core, peer->node))
        return;
    log_info("node %s has %s", peer->node, departure->for_good ? "left the cluster" : "stopped");
    peer_reply(peer, MSG_DONE, NULL);
    const char *node = peer->node;
    tls_listener_ignore(peer);
    if (departure->for_good) {
        members_remove(controller, node);
        members_dismiss_revoked(controller);
    }
}

void agents_forget(struct peer *peer)
{
    if (!peer->node)
        return;
    map_put_text(&peer->controller->agents, peer->node, NULL);
    core_node_disconnected(peer->controller->core, peer->node);
    peer->node = NULL;
    /* Each dials again, and now finds the name free. */
    vector_each (id, &peer->claimants) {
        struct peer *claimant = peers_find(peer->controller, *id);
        if (claimant)
            peer_refuse(claimant, &(struct error){ ERR_DISCONNECTED,
                                                   "the node's earlier connection has only just ended" });
    }
    vector_free(&peer->claimants);
}

void agents_welcome_all(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct peer *) dropped = { 0 };
    map_each (entry, &controller->agents) {
        struct peer *peer = entry->value;
        const struct member *member = members_of(peer);
        if (member && !members_check_owner(controller, member->owner, &(struct error){ 0 }))
            arena_push(&arena, &dropped, peer);
        else if (!runs_jobs(peer) || core_node_record(controller->core, peer->node))
            welcome(peer);
        else if (peer_is_from_member(peer))
            arena_push(&arena, &dropped, peer);
        else
            peer_reply(peer, MSG_QUIT, NULL);
    }
    /* A node that has joined needs no line in the file, so it comes back with what it has. */
    vector_each (peer, &dropped)
        peer_close(*peer);
    lease_timer_start(controller);
}

void agents_hang_up(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct peer *) agents = { 0 };
    map_each (entry, &controller->agents)
        arena_push(&arena, &agents, entry->value);
    vector_each (peer, &agents)
        peer_close(*peer);
}
