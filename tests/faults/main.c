/* The fault simulator's main loop, and its choice of faults. `rota-faults FIRST LAST` tries those seeds, and
 * `rota-faults SEED` replays one seed and prints everything that happens. */
#include "world.h"

#include <stdio.h>

enum {
    FAULTS_END_MS = 90 * 1000,
    TIMEOUT_MS = 1800 * 1000,
    TICK_MS = 100,
};

struct world world;

static void inject_node_fault(struct sim_node *node, enum fault fault)
{
    if (fault == FAULT_PARTITION && node->cut_off_until_ms <= world.now_ms) {
        node->cut_off_until_ms = world.now_ms + draw(INT64_C(3000) * LEASE_S);
        trace("%s is cut off until %" PRId64, node->name, node->cut_off_until_ms);
    } else if (fault == FAULT_BREAK && node->last_link) {
        links_break(node->last_link);
    } else if (fault == FAULT_CLONE && !node->is_unused && node->twin->is_unused) {
        agent_clone(node);
    } else if (fault == FAULT_AGENT && node->runs) {
        agent_kill(node);
        after_ms(draw(500), agent_start, node);
    } else if (fault == FAULT_REBOOT && node->runs) {
        trace("%s reboots", node->name);
        agent_kill(node);
        node->shepherds = (struct list){ 0 };
        node->saved_lease = (struct uplink_lease){ 0 };
        node->boots++;
        after_ms(draw(INT64_C(2000) * LEASE_S), agent_start, node);
    }
}

static void inject_fault(void *unused)
{
    static const enum job_verb verbs[] = { VERB_CANCEL, VERB_REQUEUE, VERB_REQUEUE, VERB_HOLD, VERB_RELEASE };
    enum fault fault = (enum fault)draw(FAULT_COUNT);
    if (world.injects_faults)
        after_ms(draw(1500), inject_fault, unused);
    if (!has_fault(fault))
        return;
    if (fault == FAULT_CONTROLLER && world.controller) {
        controller_kill();
        after_ms(draw(4) ? draw(1000) : draw(INT64_C(3000) * LEASE_S), controller_start, NULL);
    } else if (fault == FAULT_CLOCK) {
        *(draw(2) ? &world.controller_skew_ms : &world.node_skew_ms) += draw(7200000) - 3600000;
    } else if (fault == FAULT_COMMAND && world.controller) {
        enum job_verb verb = verbs[draw(COUNT_OF(verbs))];
        /* After a restore, the operator releases a job only after making sure that it is not running. */
        if (verb != VERB_RELEASE || !world.was_restored)
            users_command(verb, 1 + (uint64_t)draw(INT64_C(2) * SUBMISSION_COUNT));
    } else if (fault == FAULT_RESTORE && world.controller) {
        backups_inject_fault();
    } else {
        struct sim_node *node = &world.nodes[draw(NODE_COUNT)];
        inject_node_fault(node->is_unused || (!node->twin->is_unused && draw(2)) ? node->twin : node, fault);
    }
}

/* The tick also stands in for the alarm that wakes the real loop when the core has something due. */
static void tick(void *unused)
{
    world.injects_faults = world.now_ms < FAULTS_END_MS;
    bool may_release = !world.injects_faults && controller_is_settled();
    if (may_release && world.was_restored)
        backups_release_jobs();
    else if (may_release && world.faults & COSTLY_FAULTS && world.now_ms % 1000 == 0)
        users_command(VERB_RELEASE, 0);
    after_ms(TICK_MS, tick, unused);
}

static bool is_all_over(void)
{
    bool over = !world.injects_faults && controller_is_settled() &&
                !core_job_counts(world.controller->core).pending &&
                !core_job_counts(world.controller->core).running;
    for (size_t i = 0; over && i < MACHINE_COUNT; i++)
        over = !world.nodes[i].shepherds.first && (world.nodes[i].is_welcomed || world.nodes[i].is_unused);
    for (size_t i = 0; over && i < SUBMISSION_COUNT; i++)
        over = world.requests[i].acknowledged || world.requests[i].is_lost;
    return over;
}

static void begin(uint64_t seed, bool verbose)
{
    struct error err;
    world = (struct world){ .seed = seed, .random = seed, .injects_faults = true, .verbose = verbose };
    /* Each seed has only some kinds of fault, since a rare state is seldom reached while every kind strikes.
     */
    world.faults = (unsigned)draw(seed % 4 ? 1 << FAULT_COUNT : 1 << FAULT_DELAY);
    world.store = store_open(&(struct store_place){ .path = ":memory:" }, &err);
    if (!world.store)
        rules_fail("%s", err.text);
    time_begin();
    for (size_t i = 0; i < MACHINE_COUNT; i++) {
        world.nodes[i] = (struct sim_node){ .name = arena_printf(&world.arena, "n%zu", i % NODE_COUNT),
                                            .folder_id = "first",
                                            .address = arena_printf(&world.arena, "10.0.0.%zu", i),
                                            .twin = &world.nodes[(i + NODE_COUNT) % MACHINE_COUNT],
                                            .is_unused = i >= NODE_COUNT,
                                            .boots = 1000 * (uint32_t)i };
        if (i < NODE_COUNT)
            agent_start(&world.nodes[i]);
    }
    for (size_t i = 0; i < SUBMISSION_COUNT; i++)
        users_plan_request(&world.requests[i], FAULTS_END_MS * 2 / 3);
    network_enrol_nodes();
    controller_start(NULL);
    tick(NULL);
    inject_fault(NULL);
}

static void try_seed(uint64_t seed, bool verbose)
{
    for (begin(seed, verbose); !is_all_over(); rules_check_moment()) {
        if (world.now_ms > TIMEOUT_MS)
            rules_fail("some jobs never finish");
        time_step();
        for (size_t i = 0; i < MACHINE_COUNT; i++) {
            world.host = (struct event_base *)&world.nodes[i];
            shepherds_advance(&world.nodes[i]);
            agent_advance(&world.nodes[i]);
        }
        if (world.controller)
            controller_pass();
    }
    rules_check_end();
    controller_kill();
    for (size_t i = 0; i < MACHINE_COUNT; i++)
        agent_kill(&world.nodes[i]);
    store_close(world.store);
    store_close(world.backup);
    map_free(&world.starts, NULL);
    map_free(&world.requeued_unseen, NULL);
    heap_free(&world.agenda);
    arena_free(&world.arena);
}

int main(int argc, char **argv)
{
    uint32_t first, last;
    if (argc < 2 || argc > 3 || !number_parse_u32(argv[1], &first) ||
        !number_parse_u32(argv[argc - 1], &last)) {
        fputs("usage: rota-faults FIRST_SEED LAST_SEED, or rota-faults SEED to replay one\n", stderr);
        return 2;
    }
    uint64_t event_count = 0;
    for (uint64_t seed = first; seed <= last; seed++) {
        try_seed(seed, argc == 2);
        event_count += world.event_count;
    }
    printf("every rule held for seeds %u to %u, through %" PRIu64 " events\n", first, last, event_count);
    return 0;
}
