/* Tests of leases, and of nodes that fail, return or are drained. */
#include "core/node_events.h"
#include "core/fixture.h"
#include "core/leases.h"

#define TWO_NODES "NodeName=n[1-2] CPUs=1 RealMemory=1000\n"

static void change_node(struct fixture *f, enum node_verb verb, const char *reason)
{
    assert_true(core_change_nodes(f->core, f->now_ms, &root_caller,
                                  &(struct node_command){ "n1", verb, reason }, &f->err));
    settle(f);
}

static const struct node *n1(struct fixture *f)
{
    settle(f);
    return core_node_record(f->core, "n1");
}

TEST(leases_run_out_in_order_and_are_never_shortened)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct leases leases = { 0 };
    leases_renew(&leases, "long", 0, 100);
    leases_renew(&leases, "long", 1000, 1);
    leases_renew(&leases, "short", 0, 10);
    leases_renew(&leases, "endless", 0, 1);
    leases_renew(&leases, "endless", 0, 0);
    assert_null(leases_take_expired(&leases, 10000, &arena));
    assert_string_equal(leases_take_expired(&leases, 100000, &arena), "short");
    assert_null(leases_take_expired(&leases, 100000, &arena));
    assert_string_equal(leases_take_expired(&leases, INT64_MAX, &arena), "long");
    assert_null(leases_take_expired(&leases, INT64_MAX, &arena));
    leases_free(&leases);
}

TEST(downing_a_silent_node_frees_its_job_only_after_the_lease)
{
    FIXTURE(f, TWO_NODES);
    submit(f);
    core_node_disconnected(f->core, "n1");
    change_node(f, NODE_DOWN, "smoke");
    expect_state(f, 1, JOB_COMPLETING);
    core_node_lost(f->core, f->now_ms, "n1");
    settle(f);
    assert_string_equal(nodes_of(f, 1), "n2");
    connect_node(f, "n1", "first", "");
    assert_true(n1(f)->down);
    assert_string_equal(n1(f)->reason, "smoke");
}

TEST(without_leases_downing_a_silent_node_frees_its_job)
{
    FIXTURE(f, TWO_NODES "SlurmdTimeout=0\n");
    submit(f);
    core_node_disconnected(f->core, "n1");
    change_node(f, NODE_DOWN, "smoke");
    assert_string_equal(nodes_of(f, 1), "n2");
}

TEST(a_lost_node_returns_by_itself_and_keeps_its_drain)
{
    FIXTURE(f, TWO_NODES);
    change_node(f, NODE_DRAIN, "new disks");
    core_node_lost(f->core, f->now_ms, "n1");
    assert_true(n1(f)->down);
    restart(f);
    connect_node(f, "n1", "second", "");
    assert_false(n1(f)->down);
    assert_string_equal(n1(f)->reason, "new disks");
}

TEST(a_health_check_resumes_only_what_it_drained)
{
    FIXTURE(f, TWO_NODES);
    core_node_checked(f->core, f->now_ms, "n1", "too hot");
    assert_string_equal(n1(f)->reason, "too hot");
    restart(f);
    core_node_checked(f->core, f->now_ms, "n1", NULL);
    assert_false(n1(f)->drain);

    core_node_checked(f->core, f->now_ms, "n1", "too hot");
    change_node(f, NODE_DRAIN, "new fans");
    core_node_checked(f->core, f->now_ms, "n1", NULL);
    assert_string_equal(n1(f)->reason, "new fans");

    change_node(f, NODE_RESUME, NULL);
    core_node_failed(f->core, f->now_ms, "n1", "the Prolog failed");
    core_node_checked(f->core, f->now_ms, "n1", NULL);
    assert_true(n1(f)->drain);
}

static void set_requeue(struct fixture *f, bool requeue)
{
    struct job_changes changes = { { (const char *[]){ "requeue" }, 1 },
                                   .values.requeue = maybe_of(requeue) };
    assert_int_equal(
        command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_UPDATE, .changes = &changes }),
        ERR_NONE);
}

static void lose_node(struct fixture *f, const char *node)
{
    core_node_lost(f->core, f->now_ms, node);
    settle(f);
}

TEST(a_job_that_started_without_a_lease_is_not_requeued_from_a_silent_node)
{
    for (int by_operator = 0; by_operator <= 1; by_operator++) {
        FIXTURE(f, TWO_NODES);
        submit(f, .spec.requeue = maybe_of(0));
        set_requeue(f, true);
        if (by_operator)
            assert_int_equal(command_as_root(f, VERB_REQUEUE, "1"), ERR_NONE);
        lose_node(f, "n1");
        expect_state(f, 1, JOB_NODE_FAIL);
    }
}

TEST(a_change_of_job_requeue_gives_no_lease_to_what_runs_already)
{
    FIXTURE(f, TWO_NODES "JobRequeue=0\n");
    submit(f);
    f->config_text = TWO_NODES;
    restart(f);
    lose_node(f, "n1");
    expect_state(f, 1, JOB_NODE_FAIL);
}

TEST(a_launch_that_is_repeated_without_a_lease_counts_too)
{
    FIXTURE(f, TWO_NODES);
    submit(f);
    set_requeue(f, false);
    connect_node(f, "n1", "first", "");
    set_requeue(f, true);
    lose_node(f, "n1");
    expect_state(f, 1, JOB_NODE_FAIL);
}

TEST(a_job_that_may_still_run_on_a_lost_node_refuses_a_requeue)
{
    FIXTURE(f, TWO_NODES);
    submit(f, .spec = { .requeue = maybe_of(0), .resources.min_nodes = 2, .survives_node_loss = true });
    lose_node(f, "n2");
    restart(f);
    set_requeue(f, true);
    assert_int_equal(command_as_root(f, VERB_REQUEUE, "1"), ERR_DISABLED);
    expect_state(f, 1, JOB_RUNNING);
}

TEST(a_job_without_a_lease_is_requeued_if_its_node_has_rebooted_or_the_site_takes_the_risk)
{
    for (int rebooted = 0; rebooted <= 1; rebooted++) {
        FIXTURE(f, rebooted ? TWO_NODES : TWO_NODES "CutOffJobs=run\n");
        submit(f, .spec.requeue = maybe_of(0));
        set_requeue(f, true);
        if (rebooted)
            connect_node(f, "n1", "second", "");
        else
            lose_node(f, "n1");
        assert_int_equal(job_of(f, 1)->attempt, 2);
    }
}

static void set_down(struct fixture *f)
{
    assert_true(core_change_nodes(f->core, f->now_ms, &root_caller,
                                  &(struct node_command){ "n1", NODE_DOWN, "repairs" }, &f->err));
}

static bool is_down_after_connecting(struct fixture *f, const char *incarnation, int64_t agent_start_ms)
{
    struct machine machine = { .incarnation = incarnation, .agent_start_ms = agent_start_ms };
    core_node_connected(f->core, f->now_ms, "n1", &machine, &(run_id_vector){ 0 });
    return core_node_record(f->core, "n1")->down;
}

TEST(return_to_service_says_which_nodes_come_back_by_themselves)
{
    static const struct {
        const char *setting;
        bool after_silence, after_reboot, after_operator; /* Each says whether the node stays down. */
    } rows[] = { { "", false, false, true },
                 { "ReturnToService=0", true, true, true },
                 { "ReturnToService=1", false, true, true },
                 { "ReturnToService=2", false, false, false } };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_FREE char *config = xasprintf("NodeName=n1 CPUs=1\n%s\n", rows[i].setting);
        FIXTURE(silent, config);
        core_node_lost(silent->core, silent->now_ms, "n1");
        assert_int_equal(is_down_after_connecting(silent, "first", 0), rows[i].after_silence);
        FIXTURE(rebooted, config);
        core_node_lost(rebooted->core, rebooted->now_ms, "n1");
        assert_int_equal(is_down_after_connecting(rebooted, "second", 1), rows[i].after_reboot);
        FIXTURE(by_operator, config);
        set_down(by_operator);
        assert_true(is_down_after_connecting(by_operator, "first", 0));
        assert_int_equal(is_down_after_connecting(by_operator, "first", 1), rows[i].after_operator);
    }
}

TEST(only_nodes_that_go_without_notice_count_against_a_job)
{
    FIXTURE(f, "NodeName=n1 CPUs=1\nMaxBatchRequeue=1\n");
    uint64_t id = submit(f);
    for (int i = 0; i < 3; i++) {
        core_node_leaving(f->core, f->now_ms, "n1", (struct maybe){ 0 });
        core_node_lost(f->core, f->now_ms, "n1");
        connect_node(f, "n1", "first", "");
        expect_state(f, id, JOB_RUNNING);
    }
    core_node_lost(f->core, f->now_ms, "n1");
    connect_node(f, "n1", "first", "");
    expect_state(f, id, JOB_RUNNING);
    connect_node(f, "n1", "second", "");
    expect_waiting(f, id, REASON_HELD_NODES_LOST);
    restart(f);
    expect_waiting(f, id, REASON_HELD_NODES_LOST);
}

TEST(a_job_with_no_kill_outlives_a_later_node_that_an_operator_downs)
{
    FIXTURE(f, TWO_NODES);
    uint64_t id = submit(f, .spec.resources.min_nodes = 2, .spec.survives_node_loss = true);
    take_effects(f);
    struct node_command down = { .nodes = "n2", .verb = NODE_DOWN, .reason = "smoke" };
    assert_true(core_change_nodes(f->core, f->now_ms, &root_caller, &down, &f->err));
    settle(f);
    expect_effects(f, "stop 1 n2");
    report_exit(f, "n2", (struct run_exit){ { id, 1 }, .stop = STOP_FINISHED });
    assert_string_equal(nodes_of(f, id), "n1");
    finish(f, id, 0);
    expect_state(f, id, JOB_COMPLETED);
}
