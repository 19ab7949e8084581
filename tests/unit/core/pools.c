/* Tests of pools of on-demand nodes. */
#include "core/pools.h"
#include "core/accounting.h"
#include "core/fixture.h"
#include "core/node_events.h"

#include <string.h>

#define SHAPE "Provider=/provider CPUs=4 RealMemory=4000 IdleTime=1 "
#define PILOTS "Provider=slurm CPUs=4 RealMemory=4000 IdleTime=1 Lifetime=60 "
#define CPUS(count) .spec.resources.cpus_per_task = (count)
#define NODES(count) .spec.resources.min_nodes = (count), CPUS(4)
#define MINUTES(count) .spec.time_limit_s = { true, INT64_C(60) * (count) }
#define expect_calls(f, text) assert_string_equal(scale(f), text)

static bool change(struct fixture *f, enum pool_verb verb, const char *name, const char *settings)
{
    struct pool_change request = { verb, name, text_split(&f->arena, settings, " ") };
    bool done = core_change_pool(f->core, f->now_ms, &request, &f->err);
    settle(f);
    return done;
}

static void add(struct fixture *f, const char *name, const char *settings)
{
    if (!change(f, POOL_ADD, name, settings))
        fail_msg("%s", f->err.text);
}

static struct pool_view view_of(struct fixture *f, size_t index)
{
    return core_list_pools(f->core, f->now_ms, &f->arena).items[index];
}

static uint64_t number_of(struct fixture *f, const char *node)
{
    pool_view_vector views = core_list_pools(f->core, f->now_ms, &f->arena);
    vector_each (view, &views) {
        vector_each (order, &view->orders) {
            if (text_equal(order->node, node))
                return order->number;
        }
    }
    return 0;
}

static bool has_joined(void *context, const char *node)
{
    (void)context;
    return !text_equal(node, "own");
}

/* Runs one scaling pass as the controller would, and returns the calls to start and stop machines, as in
 * "start a-1; stop a-2". It answers none of the calls. */
static const char *scale(struct fixture *f)
{
    string_vector calls = { 0 };
    pool_action_vector actions =
        core_scale_pools(f->core, f->now_ms, (struct membership_test){ has_joined }, &f->arena);
    vector_each (action, &actions) {
        if (action->kind == POOL_ACTION_EXPEL && !action->pool->has_fixed_nodes) {
            core_node_disconnected(f->core, action->order->node);
            core_node_removed(f->core, f->now_ms, action->order->node);
        } else if (action->kind == POOL_ACTION_START || action->kind == POOL_ACTION_STOP) {
            arena_push(&f->arena, &calls,
                       arena_printf(&f->arena, "%s %s", action->kind == POOL_ACTION_START ? "start" : "stop",
                                    text_or(action->order->node, "stray")));
        }
    }
    settle(f);
    return text_join(&f->arena, &calls, "; ");
}

static void answer(struct fixture *f, enum pool_action_kind kind, const char *node, const char *failure)
{
    const char *pool = arena_copy(&f->arena, node, strcspn(node, "-"));
    core_provider_answered(f->core, f->now_ms,
                           &(struct provider_answer){ kind, pool, number_of(f, node), failure });
    settle(f);
}

static void answer_list(struct fixture *f, const char *pool, uint64_t number)
{
    core_provider_answered(
        f->core, f->now_ms,
        &(struct provider_answer){ POOL_ACTION_LIST, pool,
                                   .listed = { &(struct listed_machine){ number }, number != 0 } });
    settle(f);
}

static void arrive(struct fixture *f, const char *node)
{
    answer(f, POOL_ACTION_START, node, NULL);
    connect_node(f, node, "first", "");
}

TEST(a_pool_orders_as_many_nodes_as_the_jobs_fill)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=5");
    expect_calls(f, "");
    submit(f, .array = "1-5", CPUS(2));
    expect_waiting(f, 1, REASON_RESOURCES);
    expect_calls(f, "start a-1; start a-2; start a-3");
    submit(f, CPUS(2));
    expect_calls(f, "");
    submit(f, .array = "1-1000", CPUS(2));
    expect_calls(f, "start a-4; start a-5");
}

TEST(a_machine_that_joins_and_leaves_between_two_passes_is_replaced)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=1");
    submit(f, CPUS(4));
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    core_node_leaving(f->core, f->now_ms, "a-1", (struct maybe){ 0 });
    core_node_disconnected(f->core, "a-1");
    core_node_lost(f->core, f->now_ms, "a-1");
    core_node_removed(f->core, f->now_ms, "a-1");
    expect_calls(f, "stop a-1");
    answer(f, POOL_ACTION_STOP, "a-1", NULL);
    expect_calls(f, "start a-1");
}

TEST(nodes_that_are_there_are_used_first)
{
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=4000\n");
    add(f, "a", SHAPE "MaxNodes=5");
    submit(f, CPUS(4));
    expect_calls(f, "");
    submit(f, CPUS(4));
    expect_calls(f, "start a-1");
}

TEST(jobs_that_could_not_start_anyway_get_no_node)
{
    FIXTURE(f, "NodeName=big CPUs=16 RealMemory=4000\nLicenses=matlab:1\n");
    add(f, "a", SHAPE "MaxNodes=5 Lifetime=60");
    submit(f, CPUS(16), .spec.resources.licenses = { &(struct gres){ "matlab", NULL, 1 }, 1 });
    submit(f, CPUS(8));
    submit(f, .hold = true);
    submit(f, MINUTES(61));
    submit(f, .spec.begin_ms = maybe_of(f->now_ms + 60000));
    submit(f, .spec.resources.licenses = { &(struct gres){ "matlab", NULL, 1 }, 1 });
    expect_calls(f, "");
    assert_int_equal(submit(f, CPUS(17)), 0);
}

TEST(a_chain_gets_one_node_and_a_throttled_array_what_it_may_use)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=5");
    submit(f, CPUS(4));
    submit_after(f, "afterok:1", CPUS(4));
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    finish(f, 1, 0);
    expect_calls(f, "");
    expect_state(f, 2, JOB_RUNNING);
    submit(f, .array = "1-100", .throttle = 2, CPUS(4));
    expect_calls(f, "start a-2; start a-3");
}

TEST(a_quota_bounds_the_nodes)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=5");
    struct qos qos = { "normal", .quotas = { &(struct quota){ SCOPE_USER, MEASURE_RUNNING_JOBS, 2 }, 1 } };
    struct account_command command = { .put_qos = { &qos, 1 } };
    command.revision = core_list_accounts(f->core, f->now_ms, &f->arena, &(association_usage_vector){ 0 },
                                          &(qos_vector){ 0 });
    assert_true(core_change_accounts(f->core, f->now_ms, &root_caller, &command, &f->err));
    submit(f, .array = "1-100", CPUS(4));
    expect_calls(f, "start a-1; start a-2");
}

TEST(idle_nodes_go_back_down_to_the_minimum)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MinNodes=1 MaxNodes=5");
    expect_calls(f, "start a-1");
    submit(f, NODES(2));
    expect_calls(f, "start a-2");
    arrive(f, "a-1");
    expect_calls(f, "");
    pass_seconds(f, 120);
    expect_calls(f, ""); /* Node a-1 is kept while a-2 is on its way. */
    arrive(f, "a-2");
    expect_calls(f, "");
    finish(f, 1, 0);
    pass_seconds(f, 59);
    expect_calls(f, "");
    pass_seconds(f, 1);
    expect_calls(f, "stop a-2");
    answer(f, POOL_ACTION_STOP, "a-2", NULL);
    pass_seconds(f, 600);
    expect_calls(f, "");
    assert_int_equal(view_of(f, 0).orders.count, 1);
}

TEST(a_job_between_two_scaling_passes_keeps_its_node)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=1");
    submit(f, CPUS(1));
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    finish(f, 1, 0);
    expect_calls(f, "");
    pass_seconds(f, 60);
    finish(f, submit(f, CPUS(1)), 0);
    expect_calls(f, "");
}

TEST(a_wide_job_behind_a_running_one_gets_nodes_only_once_it_is_overtaken)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=3");
    submit(f, CPUS(1));
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    submit(f, NODES(3));
    expect_calls(f, "");
    pass_seconds(f, 1);
    submit(f, CPUS(1));
    expect_calls(f, "start a-2; start a-3");
}

TEST(a_failure_backs_off_for_ever_longer_and_falls_over)
{
    FIXTURE(f, "");
    add(f, "spot", SHAPE "MaxNodes=2 Weight=1");
    submit(f, CPUS(4));
    for (int64_t wait_s = 2; wait_s <= 8; wait_s *= 2) {
        expect_calls(f, "start spot-1");
        answer(f, POOL_ACTION_START, "spot-1", "no capacity");
        expect_calls(f, "stop spot-1");
        answer(f, POOL_ACTION_STOP, "spot-1", NULL);
        assert_string_equal(view_of(f, 0).problem, "no capacity");
        pass_seconds(f, wait_s - 1);
        expect_calls(f, "");
        pass_seconds(f, 1);
    }
    add(f, "dear", SHAPE "MaxNodes=2");
    expect_calls(f, "start spot-1");
    answer(f, POOL_ACTION_START, "spot-1", "no capacity");
    expect_calls(f, "stop spot-1; start dear-1");
}

TEST(a_machine_that_never_joins_is_given_up)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=1 StartTimeout=5");
    submit(f, CPUS(1));
    expect_calls(f, "start a-1");
    answer(f, POOL_ACTION_START, "a-1", NULL);
    pass_seconds(f, 299);
    expect_calls(f, "");
    pass_seconds(f, 1);
    expect_calls(f, "stop a-1");
    assert_string_equal(view_of(f, 0).problem, "a-1 did not join within 5:00");
}

TEST(a_restored_core_repeats_its_calls_for_the_same_machines)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=5");
    submit(f, CPUS(1));
    expect_calls(f, "start a-1");
    uint64_t number = number_of(f, "a-1");
    pass_seconds(f, 1);
    restart(f);
    expect_calls(f, "start a-1");
    assert_int_equal(number_of(f, "a-1"), number);
    arrive(f, "a-1");
    restart(f);
    expect_calls(f, "");
    finish(f, 1, 0);
    assert_true(change(f, POOL_REMOVE, "a", NULL));
    expect_calls(f, "stop a-1");
    answer(f, POOL_ACTION_STOP, "a-1", "the cloud is down");
    restart(f);
    expect_calls(f, "stop a-1");
    answer(f, POOL_ACTION_STOP, "a-1", NULL);
    answer_list(f, "a", 0);
    expect_calls(f, "");
    assert_false(core_has_pools(f->core));
}

TEST(lists_reveal_unknown_machines_and_those_that_have_gone)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=1");
    submit(f, CPUS(1));
    expect_calls(f, "start a-1");
    answer(f, POOL_ACTION_START, "a-1", NULL);
    answer_list(f, "a", 7);
    expect_calls(f, "stop stray");
    for (int lists = 0; lists < 2; lists++) {
        pass_seconds(f, 5);
        expect_calls(f, "");
        answer_list(f, "a", 7);
    }
    expect_calls(f, "stop a-1");
    assert_string_equal(view_of(f, 0).problem, "the machine for a-1 ended before it joined");
}

TEST(a_pool_stops_at_its_budget_until_it_is_reset)
{
    FIXTURE(f, "");
    add(f, "a", SHAPE "MaxNodes=1 Price=0.5 Budget=1");
    submit(f, CPUS(1));
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    assert_int_equal(job_of(f, 1)->allocation->node_allocs.items[0].price, 125000);
    pass_seconds(f, 7199);
    expect_calls(f, "");
    expect_state(f, 1, JOB_RUNNING);
    pass_seconds(f, 1);
    expect_calls(f, "");
    finish_stopped(f, 1, STOP_NODE_LOST);
    expect_calls(f, "stop a-1");
    answer(f, POOL_ACTION_STOP, "a-1", NULL);
    expect_calls(f, "");
    restart(f);
    expect_calls(f, "");
    expect_state(f, 1, JOB_PENDING);
    assert_true(view_of(f, 0).state == POOL_OVER_BUDGET && view_of(f, 0).spent == 1000000);
    assert_true(change(f, POOL_RESET, "a", NULL));
    expect_calls(f, "start a-1");
}

TEST(slurms_power_saving_is_a_pool_of_the_nodes_that_are_not_excepted)
{
    FIXTURE(f, "NodeName=power-[1-2],head,own CPUs=4 RealMemory=4000\nSuspendExcNodes=head\n"
               "ResumeProgram=/on\nSuspendProgram=/off\nSuspendTime=30\n");
    expect_calls(f, "");
    submit(f, NODES(1), .spec.resources.nodelist = "power-1");
    pass_seconds(f, 30);
    expect_calls(f, "stop power-2");
    submit(f, NODES(3));
    expect_state(f, 2, JOB_PENDING);
    answer(f, POOL_ACTION_STOP, "power-2", NULL);
    expect_calls(f, "");
    core_node_disconnected(f->core, "power-2");
    expect_calls(f, "start power-2");
}

TEST(a_pool_that_cannot_work_is_refused_with_the_cure)
{
    FIXTURE(f, "NodeName=b-1 CPUs=1\n");
    static const char *const cases[][3] = {
        { "a", "MaxNodes=1 CPUs=1 RealMemory=1", "needs a Provider" },
        { "a", "Provider=ssh MaxNodes=1", "needs Hosts=" },
        { "a", "Provider=slurm MaxNodes=1 CPUs=1", "give CPUs and RealMemory" },
        { "a", SHAPE, "needs a MaxNodes" },
        { "a", SHAPE "MaxNodes=1 MinNodes=2", "lower it" },
        { "a", SHAPE "MaxNodes=1 Budget=5", "without a Price" },
        { "a", SHAPE "MaxNodes=1 Price=$5", "no currency" },
        { "a", SHAPE "MaxNodes=1 Partitions=gpu", "no partition" },
        { "a", SHAPE "MaxNode=1", "nearest one is MaxNodes" },
        { "a", SHAPE "MaxNodes=2 PilotNodes=2", "only for the providers" },
        { "a", SHAPE "MaxNodes=1 Lifetime=2 Grace=100", "shorten the Grace" },
        { "a/b", SHAPE "MaxNodes=1", "cannot name a pool" },
        { "b", SHAPE "MaxNodes=1", "already declared" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(change(f, POOL_ADD, cases[i][0], cases[i][1]));
        if (!strstr(f->err.text, cases[i][2]))
            fail_msg("%s", f->err.text);
    }
    assert_int_equal(core_config(f->core)->nodes.count, 1);
}

TEST(a_wide_job_gets_all_its_nodes_from_one_pilot)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=6");
    submit(f, NODES(3));
    expect_calls(f, "start a-1");
    restart(f);
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    expect_calls(f, ""); /* The other two nodes are arriving. */
    connect_node(f, "a-2", "first", "");
    connect_node(f, "a-3", "first", "");
    expect_calls(f, "");
    expect_state(f, 1, JOB_RUNNING);
    assert_int_equal(view_of(f, 0).orders.count, 3);
}

TEST(a_wide_job_does_not_keep_a_running_pilot_waiting_for_a_queued_one)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=2");
    submit(f, CPUS(4));
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    finish(f, 1, 0);
    submit(f, NODES(2));
    expect_calls(f, "");
    pass_seconds(f, 60);
    expect_calls(f, "stop a-1");
    answer(f, POOL_ACTION_STOP, "a-1", NULL);
    expect_calls(f, "start a-1");
    assert_int_equal(view_of(f, 0).orders.items[1].pilot, number_of(f, "a-1"));
}

TEST(a_refused_wide_pilot_does_not_hold_back_narrow_jobs)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=2");
    submit(f, NODES(2));
    submit(f, CPUS(1));
    expect_calls(f, "start a-1");
    answer(f, POOL_ACTION_START, "a-1", "too wide");
    expect_calls(f, "stop a-1");
    answer(f, POOL_ACTION_STOP, "a-1", NULL);
    expect_calls(f, "start a-1");
    assert_int_equal(view_of(f, 0).orders.count, 1);
    assert_string_equal(view_of(f, 0).problem, "for a pilot of 2 nodes, too wide");
}

TEST(a_pool_that_keeps_wasting_pilots_pauses_itself)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=2 PilotNodes=1");
    submit(f, NODES(2));
    expect_calls(f, "start a-1; start a-2");
    answer(f, POOL_ACTION_START, "a-2", NULL);
    for (int round = 1; round <= 3; round++) {
        arrive(f, "a-1");
        expect_calls(f, "");
        pass_seconds(f, 60);
        expect_calls(f, "stop a-1");
        answer(f, POOL_ACTION_STOP, "a-1", NULL);
        expect_calls(f, round < 3 ? "start a-1" : "");
    }
    expect_calls(f, "stop a-2");
    restart(f);
    assert_int_equal(view_of(f, 0).state, POOL_PAUSED);
    assert_non_null(strstr(view_of(f, 0).problem, "without having run a job"));
}

TEST(only_so_many_pilots_wait_in_the_outer_queue)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=9 MaxQueued=2");
    submit(f, .array = "1-9", CPUS(4));
    expect_calls(f, "start a-1; start a-2");
    expect_calls(f, "");
    arrive(f, "a-1");
    expect_calls(f, "start a-3");
}

TEST(a_job_that_outlasts_every_node_is_refused)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=1");
    assert_int_equal(submit(f, MINUTES(60)), 0);
    assert_non_null(strstr(f->err.text, "of which a job can use 59:00"));
    assert_int_equal(submit(f, MINUTES(59)), 1);
}

TEST(a_busy_pool_takes_new_settings_and_its_jobs_run_on)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=1");
    submit(f, CPUS(4));
    submit(f, CPUS(2));
    expect_calls(f, "start a-1");
    arrive(f, "a-1");
    assert_false(change(f, POOL_SET, "a", "MinNodes=5"));
    assert_true(change(f, POOL_SET, "a", "maxnodes=2"));
    expect_calls(f, "start a-2");
    arrive(f, "a-2");
    expect_calls(f, "");

    assert_true(change(f, POOL_SET, "a", "MaxNodes=1"));
    submit(f, CPUS(2));
    expect_calls(f, "");
    restart(f);
    expect_calls(f, "");
    expect_state(f, 2, JOB_RUNNING);
    expect_state(f, 3, JOB_PENDING);
    finish(f, 2, 0);
    expect_calls(f, "stop a-2");
    answer(f, POOL_ACTION_STOP, "a-2", NULL);
    expect_calls(f, "");
    expect_calls(f, "");
    assert_int_equal(core_config(f->core)->nodes.count, 1);

    assert_true(change(f, POOL_SET, "a", "CPUs=8"));
    expect_state(f, 3, JOB_PENDING);
    finish(f, 1, 0);
    expect_calls(f, "stop a-1");
}

/* Lets job 1 run on a new node that has this long left, until the node ends. */
static void run_until_node_ends(struct fixture *f, int64_t left_s)
{
    expect_calls(f, "start a-1");
    answer(f, POOL_ACTION_START, "a-1", NULL);
    struct machine machine = { .incarnation = "first", .end_ms = maybe_of(f->now_ms + 1000 * left_s) };
    core_node_connected(f->core, f->now_ms, "a-1", &machine, &(run_id_vector){ 0 });
    settle(f);
    expect_calls(f, "");
    expect_state(f, 1, JOB_RUNNING);
    pass_seconds(f, left_s);
    core_node_leaving(f->core, f->now_ms, "a-1", (struct maybe){ 0 });
    finish_stopped(f, 1, STOP_NODE_LOST);
    core_node_disconnected(f->core, "a-1");
    core_node_removed(f->core, f->now_ms, "a-1");
    expect_calls(f, "stop a-1");
    answer(f, POOL_ACTION_STOP, "a-1", NULL);
}

TEST(a_job_with_no_limit_times_out_once_it_has_had_a_whole_node)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=1");
    submit(f, CPUS(1));
    run_until_node_ends(f, 600);
    expect_state(f, 1, JOB_PENDING);
    run_until_node_ends(f, 3570);
    expect_state(f, 1, JOB_TIMEOUT);
}

TEST(a_job_that_saves_its_work_gets_a_bounded_number_of_nodes)
{
    FIXTURE(f, "MaxBatchRequeue=2\n");
    add(f, "a", PILOTS "MaxNodes=1");
    submit(f, CPUS(1), .spec.limit_warning.signal = 10);
    for (int nodes = 1; nodes <= 3; nodes++) {
        run_until_node_ends(f, 3570);
        expect_state(f, 1, nodes < 3 ? JOB_PENDING : JOB_TIMEOUT);
    }
}

TEST(a_pool_whose_pilots_never_join_pauses_itself)
{
    FIXTURE(f, "");
    add(f, "a", PILOTS "MaxNodes=1");
    submit(f, CPUS(1));
    for (int tries = 0; tries < 8; tries++) {
        expect_calls(f, "start a-1");
        answer(f, POOL_ACTION_START, "a-1", NULL);
        answer_list(f, "a", number_of(f, "a-1"));
        for (int lists = 0; lists < 2; lists++) {
            pass_seconds(f, 60);
            expect_calls(f, "");
            answer_list(f, "a", 0);
        }
        expect_calls(f, "stop a-1");
        answer(f, POOL_ACTION_STOP, "a-1", NULL);
        pass_seconds(f, 600);
    }
    expect_calls(f, "");
    assert_int_equal(view_of(f, 0).state, POOL_PAUSED);
    assert_true(change(f, POOL_RESUME, "a", NULL));
    expect_calls(f, "start a-1");
}
