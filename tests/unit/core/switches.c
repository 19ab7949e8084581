/* These tests check how topology.conf and --switches decide a job's nodes. */
#include "core/fixture.h"

#include <string.h>

#define NODES(count) .resources.min_nodes = (count), .resources.max_nodes = (count)
#define expect_placed(f, nodes, ...) assert_string_equal(nodes_of(f, submit(f, { __VA_ARGS__ })), nodes)

#define LEAVES                                                                                        \
    "SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[5-8]\nSwitchName=c Nodes=n[9-12]\nSwitchName=d " \
    "Nodes=n[13-16]\n"
#define SPINES "SwitchName=ab Switches=a,b\nSwitchName=cd Switches=c,d\n"
#define CLUSTER "TopologyPlugin=topology/tree\nNodeName=n[1-16] CPUs=2 RealMemory=4000\n"
#define TREE CLUSTER TOPOLOGY_CONF LEAVES SPINES "SwitchName=top Switches=ab,cd\n"

static uint64_t occupy(struct fixture *f, const char *nodes)
{
    uint64_t id = submit(f, { .resources = { .nodelist = nodes, .exclusive = true } });
    assert_string_equal(nodes_of(f, id), nodes);
    return id;
}

TEST(a_job_takes_the_smallest_leaf_that_holds_it)
{
    FIXTURE(f, TREE);
    occupy(f, "n[1-3,9,13-14]");
    expect_placed(f, "n[15-16]", NODES(2), .resources.exclusive = true);
    expect_placed(f, "n[10-12]", .resources.tasks = 6);
    expect_placed(f, "n[5-8]", NODES(4));
}

TEST(a_job_that_no_leaf_holds_stays_under_the_lowest_switch)
{
    FIXTURE(f, TREE);
    occupy(f, "n[5-7,9,13]");
    expect_placed(f, "n[10-12,14-16]", NODES(6));
}

TEST(a_job_that_spans_the_top_takes_the_fewest_leaves)
{
    FIXTURE(f, TREE);
    occupy(f, "n[1-3,9-10]");
    expect_placed(f, "n[5-8,13-16]", NODES(8));
}

TEST(the_other_nodes_join_a_required_node)
{
    FIXTURE(f, TREE);
    expect_placed(f, "n[9-11]", NODES(3), .resources.nodelist = "n11");
}

TEST(weight_comes_before_the_switches)
{
    FIXTURE(f, "TopologyPlugin=topology/tree\nNodeName=n[1,5] CPUs=1 RealMemory=100\nNodeName=n[2-4] CPUs=1 "
               "RealMemory=100 Weight=5\n" TOPOLOGY_CONF LEAVES SPINES);
    expect_placed(f, "n[1,5]", NODES(2));
}

TEST(switches_make_a_job_wait_for_close_nodes)
{
    FIXTURE(f, TREE);
    occupy(f, "n[1-3,5-7,9-11]");
    uint64_t last = occupy(f, "n[13-15]"), id = submit(f, { NODES(2), .resources.max_switches = 1 });
    expect_waiting(f, id, REASON_RESOURCES);
    finish(f, last, 0);
    assert_string_equal(nodes_of(f, id), "n[13,16]");
}

static void expect_wait_of(const char *config, struct maybe asked_s, int64_t wait_s)
{
    FIXTURE(f, config);
    uint64_t id = submit(f, { NODES(5), .resources.max_switches = 1, .resources.switch_wait_s = asked_s });
    pass_seconds(f, wait_s - 1);
    expect_state(f, id, JOB_PENDING);
    assert_true(maybe_or(core_next_advance_ms(f->core), INT64_MAX) <= f->now_ms + 1000);
    pass_seconds(f, 1);
    assert_string_equal(nodes_of(f, id), "n[1-5]");
}

TEST(the_wait_for_switches_ends_at_the_lower_of_the_two_limits)
{
    expect_wait_of(TREE, maybe_of(60), 60);
    expect_wait_of(TREE, (struct maybe){ 0 }, 300);
    expect_wait_of("SchedulerParameters=max_switch_wait=900\n" TREE, maybe_of(3600), 900);
}

TEST(switches_have_no_effect_without_a_topology)
{
    FIXTURE(f, "NodeName=n[1-4] CPUs=1 RealMemory=100");
    expect_placed(f, "n[1-4]", NODES(4), .resources.max_switches = 1);
}

TEST(a_job_never_spans_switches_that_are_not_connected)
{
    FIXTURE(f, CLUSTER TOPOLOGY_CONF LEAVES SPINES);
    assert_int_equal(submit(f, { NODES(9) }), 0);
    assert_non_null(strstr(f->err.text, "topology.conf connects at most 8"));
    occupy(f, "n[1-4,9-12]");
    uint64_t id = submit(f, { NODES(5) });
    expect_waiting(f, id, REASON_RESOURCES);
}

TEST(an_optional_topology_binds_only_jobs_that_ask)
{
    FIXTURE(f, CLUSTER "TopologyParam=TopoOptional\n" TOPOLOGY_CONF LEAVES);
    occupy(f, "n[1-3]");
    expect_placed(f, "n[4-5]", NODES(2), .resources.exclusive = true);
    expect_placed(f, "n[9-12]", NODES(4), .resources.max_switches = 1, .resources.exclusive = true);
    expect_placed(f, "n[6-8,13-16]", NODES(7));
}

TEST(a_job_takes_one_block_or_else_neighbouring_blocks)
{
    FIXTURE(f, "TopologyPlugin=topology/block\nNodeName=n[1-8] CPUs=1 RealMemory=100\n" TOPOLOGY_CONF
               "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockName=b3 "
               "Nodes=n[5-6]\nBlockName=b4 Nodes=n[7-8]\nBlockSizes=2,4\n");
    occupy(f, "n1");
    expect_placed(f, "n[5-8]", NODES(4));
    expect_placed(f, "n[3-4]", NODES(2));
    finish(f, 2, 0);
    expect_placed(f, "n[2,5-8]", NODES(5));
}

TEST(a_large_cluster_finds_the_leaf_that_holds_the_job)
{
    AUTO_BUFFER struct buffer config = { 0 };
    buffer_add(&config, "TopologyPlugin=topology/tree\nNodeName=n[0-399] CPUs=2 RealMemory=100 "
                        "Weight=2\nNodeName=n[400-409] CPUs=2 RealMemory=100\n" TOPOLOGY_CONF
                        "SwitchName=top Switches=s[0-40]\n");
    for (int leaf = 0; leaf <= 40; leaf++)
        buffer_printf(&config, "SwitchName=s%d Nodes=n[%d-%d]\n", leaf, 10 * leaf, 10 * leaf + 9);
    FIXTURE(f, buffer_text(&config));
    occupy(f, "n[0-7,390-396]");
    expect_placed(f, "n[400-409]", NODES(10), .resources.exclusive = true);
    expect_placed(f, "n[397-399]", NODES(3), .resources.exclusive = true);
    expect_placed(f, "n[10-19]", NODES(10), .resources.exclusive = true);
    expect_placed(f, "n[8-9,20-29]", NODES(12), .resources.exclusive = true);
}
