/* What src/controller does around the core: one commit at a time, and nothing sent before it is stored. */
#include "world.h"

#include "base/text.h"
#include "controller/nodes/node_claims.h"
#include "core/node_events.h"
#include "core/restore.h"
#include "wire/requests.h"

#include <string.h>

struct outbox {
    struct link *link;
    struct bytes frames;
};

struct commit {
    struct batch batch;
    VECTOR(struct outbox) outboxes;
    VECTOR(struct user_request *) requests;
};

static struct {
    uint64_t epoch, last_event;
    struct leases leases;
    struct commit *open, *in_flight;
    VECTOR(struct link *) links;
} controller;

static const struct caller operator_caller = { .is_operator = true };

static int64_t wall_ms(void)
{
    return world.now_ms + world.controller_skew_ms;
}

static void open_commit(void)
{
    controller.open = arena_new(&world.arena, struct commit);
}

static void send_after_commit(struct link *link, enum message_kind kind, const void *body)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, body, &frame);
    arena_push(&world.arena, &controller.open->outboxes,
               (struct outbox){ link, { arena_copy(&world.arena, frame.data, frame.size), frame.size } });
}

static struct link *holder_of(const char *name)
{
    const struct sim_node *node = &world.nodes[name[1] - '0'];
    return node->at_controller ? node->at_controller : node->twin->at_controller;
}

static void refuse(struct link *link, enum error_code code)
{
    if (link)
        send_after_commit(link, MSG_REFUSAL, &(struct refusal){ code, "another machine has the name" });
}

static void welcome(struct link *link)
{
    send_after_commit(
        link, MSG_WELCOME,
        &(struct agent_welcome){ OUR_CAPABILITIES, controller.epoch, .kill_wait_s = 5, .lease_s = LEASE_S });
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    struct link *link = context;
    link_hang_up(link);
    if (link->node->at_controller != link)
        return;
    link->node->at_controller = NULL;
    core_node_disconnected(world.core, link->node->name);
    refuse(link->claimant, ERR_DISCONNECTED);
}

static bool settle_claim(struct link *link, const struct agent_hello *hello)
{
    struct link *holder = holder_of(hello->node);
    enum claim claim =
        node_claim_judge(world.core, hello->node, &hello->machine, holder ? holder->machine : NULL);
    if (claim == CLAIM_TOO_EARLY)
        refuse(link, ERR_DISCONNECTED);
    if (claim == CLAIM_CONTESTED) {
        holder->claimant = link;
        welcome(holder);
    }
    return claim == CLAIM_GRANTED;
}

static void take_hello(struct link *link, const struct agent_hello *hello)
{
    struct sim_node *node = link->node;
    bool may_have_newer = core_node_may_have_newer_jobs(world.core, node->name);
    link->is_ignored = true;
    if (!settle_claim(link, hello))
        return;
    if (may_have_newer && hello->runs.count && !hello->describes_runs) {
        send_after_commit(link, MSG_DESCRIBE_RUNS, NULL);
        return;
    }
    link->is_ignored = false;
    if (holder_of(node->name))
        on_close(holder_of(node->name), NULL);
    node->at_controller = link;
    link->machine = record_copy(&world.arena, &machine_type, &hello->machine);
    job_vector launched = { 0 };
    vector_each (launch, &hello->launches)
        arena_push(&world.arena, &launched, launch->job);
    if (may_have_newer && hello->describes_runs)
        core_adopt_jobs(world.core, wall_ms(), node->name, &hello->runs, &launched, &world.arena);
    vector_each (job, &launched) {
        vector_each (alloc, &job->run->node_allocs)
            leases_renew(&controller.leases, alloc->node, world.now_ms, LEASE_S);
    }
    core_node_connected(world.core, wall_ms(), node->name, &hello->machine, &hello->runs);
    leases_renew(&controller.leases, node->name, world.now_ms, LEASE_S);
    welcome(link);
}

static void on_message(void *context, const struct message *message)
{
    struct link *link = context;
    if (link->is_ignored)
        return;
    if (link->node->at_controller != link) {
        take_hello(link, message->body);
    } else if (message->kind == MSG_HEARTBEAT) {
        refuse(link->claimant, ERR_NO_NODE);
        link->claimant = NULL;
        leases_renew(&controller.leases, link->node->name, world.now_ms, LEASE_S);
        link_set_timeout(link, heartbeat_timeout_s(LEASE_S));
        link_send(link, MSG_HEARTBEAT, message->body);
    } else if (message->kind == MSG_RUN_EXIT) {
        core_run_exited(world.core, wall_ms(), link->node->name, message->body);
    }
}

void controller_accept(struct link *link)
{
    static const struct link_handlers handlers = { on_message, on_close };
    link->handlers = &handlers;
    link->context = link;
    link_set_timeout(link, 10);
    arena_push(&world.arena, &controller.links, link);
}

static struct bytes key_of(const struct user_request *request)
{
    return (struct bytes){ request->submission.spec.name, strlen(request->submission.spec.name) };
}

void controller_submit(struct user_request *request)
{
    struct maybe earlier;
    struct admission admission;
    struct error err;
    struct submission submission = request->submission;
    if (submission.dependency.conditions.count &&
        !core_is_live(world.core, submission.dependency.conditions.items[0].job))
        submission.dependency.conditions.count = 0;
    if (!store_find_retry(world.store, key_of(request), 0, &earlier, &err) ||
        (!earlier.set && !core_submit(world.core, wall_ms(), &operator_caller, &submission,
                                      &(struct ended_jobs){ 0 }, false, &world.arena, &admission, &err)))
        rules_fail("a submission failed: %s", err.text);
    request->sent = true;
    request->id = earlier.set ? (uint64_t)earlier.value : admission.id;
    if (!earlier.set)
        batch_put_retry_key(&controller.open->batch, key_of(request), 0, request->id, wall_ms());
    arena_push(&world.arena, &controller.open->requests, request);
}

void controller_command(enum job_verb verb, uint64_t id)
{
    struct job_command command = { verb, .filter.jobs = { &(struct job_ref){ .id = id }, id != 0 } };
    core_change_jobs(world.core, wall_ms(), &operator_caller, &command, &(struct ended_jobs){ 0 },
                     &world.arena);
}

static void deliver(void *context)
{
    struct commit *commit = context;
    if (commit != controller.in_flight)
        return;
    vector_each (outbox, &commit->outboxes)
        network_send(outbox->link, outbox->frames);
    vector_each (request, &commit->requests)
        (*request)->acknowledged = true;
    batch_free(&commit->batch);
    controller.in_flight = NULL;
}

/* Crashes are most telling right beside a commit, so some are aimed there. */
static bool crashes_now(void)
{
    if (!has_fault(FAULT_CONTROLLER) || draw(60))
        return false;
    controller_kill();
    after_ms(draw(1500), controller_start, NULL);
    return true;
}

static void store_commit_in_flight(void *context)
{
    struct commit *commit = context;
    struct error err;
    if (commit != controller.in_flight || crashes_now())
        return;
    if (!store_commit(world.store, &commit->batch, &err))
        rules_fail("%s", err.text);
    if (!crashes_now())
        after_ms(draw(5), deliver, commit);
}

static void pack_effect(const struct effect *effect)
{
    struct link *link = effect->node ? holder_of(effect->node) : NULL;
    if (link && effect->kind == EFFECT_LAUNCH)
        send_after_commit(
            link, MSG_LAUNCH,
            &(struct launch){ effect->launch.desired, *effect->launch.job, effect->launch.alloc });
    else if (link && effect->kind == EFFECT_DESIRED_STATE)
        send_after_commit(link, MSG_DESIRED_STATE, &effect->desired);
    else if (link && effect->kind == EFFECT_ACK)
        send_after_commit(link, MSG_EXIT_ACK, &effect->ack);
}

static void give_up_on_silent_nodes(void)
{
    for (const char *name; (name = leases_take_expired(&controller.leases, world.now_ms, &world.arena));) {
        struct link *link = holder_of(name);
        trace("%s is given up", name);
        if (link)
            on_close(link, NULL);
        core_node_lost(world.core, wall_ms(), name);
    }
}

void controller_pass(void)
{
    give_up_on_silent_nodes();
    core_advance(world.core, wall_ms());
    struct commit *commit = controller.open;
    if (controller.in_flight ||
        !(core_has_changes(world.core) || commit->outboxes.count || commit->requests.count))
        return;
    struct changes changes = core_take_changes(world.core);
    persistence_save(&changes, &commit->batch);
    if (changes.events.events.count)
        batch_add_events(&commit->batch, &changes.events, &controller.last_event);
    vector_each (effect, &changes.effects)
        pack_effect(effect);
    arena_free(&changes.arena);
    controller.in_flight = commit;
    open_commit();
    after_ms(draw(30), store_commit_in_flight, commit);
}

static bool read_config(void *context, const char *path, struct buffer *out, struct error *err)
{
    (void)context, (void)path, (void)err;
    buffer_printf(out, "NodeName=n[0-%d] CPUs=%d\n", NODE_COUNT - 1, NODE_CPUS);
    return true;
}

void controller_start(void *unused)
{
    (void)unused;
    struct error err;
    struct config *config =
        config_load("simulated.conf", &(struct config_source){ .read = read_config }, &err);
    if (!config || !store_lead(world.store, &controller.epoch, &err) ||
        !store_find_last_event(world.store, &controller.last_event, &err) ||
        !persistence_load(world.store, config, controller.epoch, wall_ms(), &world.core, &err))
        rules_fail("%s", err.text);
    trace("the controller starts");
    open_commit();
    for (size_t i = 0; i < NODE_COUNT; i++)
        leases_renew(&controller.leases, world.nodes[i].name, world.now_ms, LEASE_S);
    rules_check_store();
}

void controller_kill(void)
{
    trace("the controller is killed");
    vector_each (link, &controller.links)
        link_hang_up(*link);
    for (size_t i = 0; i < MACHINE_COUNT; i++)
        world.nodes[i].at_controller = NULL;
    for (size_t i = 0; i < SUBMISSION_COUNT; i++)
        world.requests[i].sent = world.requests[i].acknowledged;
    batch_free(&controller.open->batch);
    if (controller.in_flight)
        batch_free(&controller.in_flight->batch);
    leases_free(&controller.leases);
    memset(&controller, 0, sizeof controller);
    config_free(core_free(world.core));
    world.core = NULL;
}
