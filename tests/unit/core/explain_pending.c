/* explain_pending.c: tests of `rota why` for waiting jobs, with facts that the real core gathers. */
#include "base/size.h"
#include "core/fixture.h"
#include "core/lifecycle/reasons.h"
#include "explain_case.h"

#define FOUR_CPUS "NodeName=n1 CPUs=4 RealMemory=4096\n"
#define MINUTES(count) .spec.time_limit_s = { true, INT64_C(60) * (count) }
#define CPUS(count) .spec.resources.cpus_per_task = (count)
#define MEMORY_GIB(count) .spec.resources.memory = { MEMORY_PER_NODE, (count)*GIB }

static const struct job *find_job(void *context, const struct job *waiter, const struct condition *condition)
{
    (void)waiter;
    return job_of(context, condition->job);
}

static struct waiting_facts facts_of(struct fixture *f, uint64_t id)
{
    struct waiting_facts facts;
    assert_true(core_gather_waiting_facts(f->core, id, f->now_ms, &f->arena, &facts));
    return facts;
}

static void check_why(struct fixture *f, uint64_t id, const char *codes, const char *const says[MAX_PHRASES])
{
    struct waiting_facts waiting = facts_of(f, id);
    struct job_facts facts = { waiting.job, f->now_ms, true, { find_job, f }, &waiting };
    finding_vector findings = explain_job(&f->arena, &facts);
    expect_findings("the waiting job", &findings, codes, says);
}

#define expect_why(f, id, codes, ...) check_why(f, id, codes, (const char *[MAX_PHRASES]){ __VA_ARGS__ })

static size_t count_ruled_out(struct fixture *f, uint64_t id, enum obstacle obstacle)
{
    return facts_of(f, id).capacities.items[0].ruled_out[obstacle].nodes.count;
}

/* Reasons */

TEST(why_names_the_jobs_in_the_way_with_the_soonest_to_end_first)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, CPUS(1));
    submit(f, CPUS(2), MINUTES(30));
    pass_seconds(f, 600);
    expect_why(f, submit(f, CPUS(4)), "resources", "short of CPUs (1 free): n1",
               "In the way are jobs 2 and 1", "Job 2 holds 2 CPUs on n1, for at most another 20 min",
               "Job 1 holds 1 CPU on n1, with no time limit");
}

TEST(why_does_not_call_memory_or_gpus_short_where_only_the_cpus_have_run_out)
{
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=4096 Gres=gpu:1\n");
    submit(f, CPUS(4), MEMORY_GIB(1));
    uint64_t small = submit(f, MEMORY_GIB(1), .spec.resources.gpus = 1);
    assert_int_equal(count_ruled_out(f, small, OBSTACLE_CPUS), 1);
    assert_int_equal(count_ruled_out(f, small, OBSTACLE_MEMORY), 0);
    assert_int_equal(count_ruled_out(f, small, OBSTACLE_GPUS), 0);
    expect_why(f, submit(f, MEMORY_GIB(4)), "resources priority", "short of CPUs (none free)",
               "short of memory (3 GiB free)");
}

TEST(why_gives_each_node_its_own_obstacle)
{
    FIXTURE(f,
            "NodeName=n[1-2] CPUs=4 Features=fast\nNodeName=n3 CPUs=1 Features=fast\nNodeName=n4 CPUs=4\n");
    submit(f, CPUS(4), .spec.resources.nodelist = "n1");
    uint64_t id = submit(f, CPUS(2), .spec.resources.constraint = "fast", .spec.resources.exclude = "n2");
    expect_why(f, id, "resources", "short of CPUs (none free): n1", "left out by --nodelist or --exclude: n2",
               "too small even when idle: n3", "without the features asked for: n4");
}

TEST(why_blames_an_outage_only_if_the_job_needs_the_missing_node)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=4\n");
    submit(f, CPUS(4), .spec.resources.nodelist = "n1");
    restart(f);
    connect_node(f, "n1", "first", "1");
    expect_why(f, submit(f), "resources", "not responding: n2");
    expect_why(f, submit(f, .spec.resources.min_nodes = 2), "node_unavailable priority",
               "while n2 is out of service");
}

TEST(why_names_the_holders_of_a_licence)
{
    FIXTURE(f, FOUR_CPUS "Licenses=matlab:3\n");
    gres_vector two = { &(struct gres){ "matlab", NULL, 2 }, 1 };
    submit(f, .spec.resources.licenses = two);
    expect_why(f, submit(f, .spec.resources.licenses = two), "resources",
               "2 of the licence matlab, and 1 of 3 is free", "in use by job 1");
}

TEST(why_follows_the_worked_round_in_the_planners_header)
{
    FIXTURE(f, FOUR_CPUS "PriorityType=priority/basic\n");
    submit(f, CPUS(2), MINUTES(60));
    submit(f, CPUS(4), MINUTES(10));
    submit(f, CPUS(4), MINUTES(10));
    submit(f, CPUS(2), MINUTES(90), .spec.uid = OWNER + 1);
    expect_why(f, 2, "resources", "expected to start in about 1 h.");
    expect_why(f, 4, "priority", "are jobs 2 and 3", "being kept for them");
    expect_state(f, submit(f, CPUS(2), MINUTES(30), .spec.uid = OWNER + 1), JOB_RUNNING);
    pass_seconds(f, INT64_C(30) * 60);
    finish(f, 5, 0);
    pass_seconds(f, INT64_C(10) * 60);
    finish(f, 1, 0);
    expect_state(f, 2, JOB_RUNNING);
}

/* Remedies */

TEST(why_advises_the_longest_time_limit_that_would_be_backfilled)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, CPUS(2), MINUTES(30));
    submit(f, CPUS(4), MINUTES(10));
    expect_why(f, submit(f, CPUS(2), MINUTES(60)), "priority", "kept for that job",
               "JobId=3 TimeLimit=00:30:00");
    expect_state(f, submit(f, CPUS(2), MINUTES(31)), JOB_PENDING);
    expect_state(f, submit(f, CPUS(2), MINUTES(30)), JOB_RUNNING);
}

TEST(why_advises_the_most_cpus_that_are_free)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, CPUS(1));
    expect_why(f, submit(f, CPUS(4)), "resources", "JobId=2 CPUsPerTask=3");
}

TEST(why_advises_less_memory_unless_the_cut_is_too_deep)
{
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=8192\n");
    submit(f, MEMORY_GIB(7));
    struct waiting_facts facts = facts_of(f, submit(f, MEMORY_GIB(2)));
    assert_int_equal(facts.changes.count, 1);
    assert_int_equal(facts.changes.items[0].kind, SUGGEST_MEMORY);
    assert_int_equal(facts.changes.items[0].to, GIB);
    command_as_root(f, VERB_CANCEL, "2");
    assert_int_equal(facts_of(f, submit(f, MEMORY_GIB(8))).changes.count, 0);
}

TEST(why_advises_only_a_partition_that_is_up_visible_and_allows_the_time)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=4\nPartitionName=busy Nodes=n1 Default=YES\n"
               "PartitionName=short Nodes=n2 MaxTime=5\nPartitionName=secret Nodes=n2 Hidden=YES\n"
               "PartitionName=closed Nodes=n2 State=DOWN\nPartitionName=spare Nodes=n2\n");
    submit(f, CPUS(4));
    expect_why(f, submit(f, MINUTES(60)), "resources", "JobId=2 Partition=spare");
}

TEST(why_advises_no_change_to_a_job_that_is_held)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, CPUS(1));
    uint64_t id = submit(f, CPUS(4), .hold = HOLD_USER);
    expect_why(f, id, "held resources", "`scontrol release 2`");
    assert_int_equal(facts_of(f, id).changes.count, 0);
}

/* Chains */

static uint64_t submit_chain(struct fixture *f, uint64_t first, int length)
{
    uint64_t last = first;
    for (int i = 0; i < length; i++)
        last = submit_after(f, arena_printf(&f->arena, "afterok:%" PRIu64, last));
    return last;
}

TEST(why_follows_a_chain_of_dependencies_to_the_job_that_runs_and_then_fails)
{
    FIXTURE(f, FOUR_CPUS);
    uint64_t first = submit(f), last = submit_chain(f, first, 3);
    expect_why(f, last, "dependency", "waits for job 3 to succeed", "root of that chain job 1 is running",
               "2 needs job 1 to succeed");
    finish(f, first, 3);
    expect_why(f, last, "dependency", "can never start", "job 1 failed with exit status 3", "`rota why 1`");
}

TEST(why_stops_at_the_first_hold_in_a_chain)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f);
    uint64_t held = submit_after(f, "afterok:1", .hold = HOLD_USER);
    expect_why(f, submit_chain(f, held, 2), "dependency", "`scontrol release 2`");
}

TEST(why_shortens_a_long_chain)
{
    FIXTURE(f, FOUR_CPUS);
    expect_why(f, submit_chain(f, submit(f), 12), "dependency", "and so on through 7 more jobs",
               "2 needs job 1");
}

TEST(why_does_not_give_up_on_a_job_that_has_another_way_to_start)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f);
    submit(f);
    uint64_t either = submit_after(f, "afterok:1?afterok:2"), both = submit_after(f, "afterok:1:2");
    finish(f, 1, 1);
    expect_why(f, either, "dependency", "It waits for job 2 to succeed");
    expect_why(f, both, "dependency", "can never start: it needs job 1 to succeed");
}

TEST(why_does_not_call_free_gpus_short)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=4 RealMemory=4096 Gres=gpu:2");
    submit(f, CPUS(4));
    submit(f, MEMORY_GIB(4));
    uint64_t id = submit(f, .spec.resources.gpus_per_node = 1, MEMORY_GIB(1));
    expect_why(f, id, "resources", "short of CPUs (none free): n1", "short of memory (none free): n2");
    assert_int_equal(count_ruled_out(f, id, OBSTACLE_GPUS), 0);
}

TEST(why_does_not_call_a_node_too_small_for_a_job_that_may_spread)
{
    FIXTURE(f, FOUR_CPUS "NodeName=n2 CPUs=8 RealMemory=4096");
    submit(f, CPUS(7));
    uint64_t id = submit(f, .spec.resources.tasks = 8);
    expect_why(f, id, "resources", "short of CPUs (1 free): n2");
    assert_int_equal(count_ruled_out(f, id, OBSTACLE_TOO_SMALL), 0);
}

TEST(why_names_only_the_holders_of_the_gpu_type_that_is_short)
{
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=4096 Gres=gpu:a100:1,gpu:t4:1");
    submit(f, .spec.resources = { .gpus_per_node = 1, .gpu_type = "t4" });
    submit(f, .spec.resources = { .gpus_per_node = 1, .gpu_type = "a100" });
    expect_why(f, submit(f, .spec.resources = { .gpus_per_node = 1, .gpu_type = "a100" }), "resources",
               "In the way is job 2.");
}

TEST(why_advises_an_ordinary_limit_where_any_limit_would_do)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, CPUS(3));
    submit(f, CPUS(4));
    expect_why(f, submit(f, CPUS(1)), "priority", "TimeLimit=1-00:00:00");
}

TEST(why_does_not_advise_a_minute_to_a_job_of_days)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, CPUS(3), MINUTES(2));
    submit(f, CPUS(4), MINUTES(60));
    assert_int_equal(facts_of(f, submit(f, CPUS(1), MINUTES(3000))).changes.count, 0);
}

TEST(why_says_that_a_job_waits_for_its_switches)
{
    FIXTURE(f, "TopologyPlugin=topology/tree\nNodeName=n[1-2] CPUs=4 RealMemory=4096\n" TOPOLOGY_CONF
               "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2\nSwitchName=top Switches=a,b");
    uint64_t id = submit(f, .spec.resources = { .min_nodes = 2, .max_switches = 1 });
    pass_seconds(f, 60);
    expect_why(f, id, "resources", "not under the 1 leaf switch", "at most another 4 min", "Switches=0");
}

TEST(why_says_that_no_gpu_has_room_for_a_share)
{
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=4096 Gres=gpu:1,shard:10");
    const gres_vector shards = { &(struct gres){ "shard", NULL, 6 }, 1 };
    submit(f, .spec.resources.gres = shards);
    expect_why(f, submit(f, .spec.resources.gres = shards), "resources",
               "It needs 1 CPU and a share of 1 GPU", "without a GPU that has room for its share: n1",
               "Job 1 holds a share of 1 GPU on n1");
}
