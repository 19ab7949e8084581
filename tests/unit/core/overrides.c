/* Tests of reboots, and of the changes that scontrol makes to partitions and to nodes' settings. */
#include "core/fixture.h"
#include "core/node_events.h"

#define NODES "NodeName=n[1-2] CPUs=4 RealMemory=4000 Features=old\n"
#define REBOOTABLE "RebootProgram=/nowhere\nNodeName=n1 CPUs=4 RealMemory=4000\n"
#define PARTITION(settings) NODES "PartitionName=main Nodes=ALL Default=YES " settings "\n"

static bool change_node(struct fixture *f, struct node_command command)
{
    command.nodes = "n1";
    bool done = core_change_nodes(f->core, f->now_ms, &root_caller, &command, &f->err);
    settle(f);
    return done;
}

#define reboot(f, ...) \
    change_node(f, (struct node_command){ .verb = NODE_REBOOT, .reboot = &(struct reboot){ __VA_ARGS__ } })
#define set_node(f, ...) \
    change_node(f, (struct node_command){ .settings = &(struct node_settings){ __VA_ARGS__ } })

static bool change_partition(struct fixture *f, enum partition_verb verb, const char *name,
                             const char *settings)
{
    struct partition_command command = { name, text_split(&f->arena, settings, " "), verb };
    bool done = core_change_partition(f->core, f->now_ms, &root_caller, &command, &f->err);
    settle(f);
    return done;
}

static uint32_t state_of_n1(struct fixture *f)
{
    return node_condition(core_node_record(f->core, "n1")) &
           (NODE_IS_DOWN | NODE_IS_DRAIN | NODE_IS_REBOOT_REQUESTED | NODE_IS_REBOOT_ISSUED);
}

static void restart_with(struct fixture *f, const char *config_text)
{
    f->config_text = config_text;
    restart(f);
    connect_node(f, "n1", "first", "");
    connect_node(f, "n2", "first", "");
}

TEST(nothing_reboots_without_a_reboot_program)
{
    FIXTURE(f, NODES);
    assert_false(reboot(f, true));
    assert_int_equal(state_of_n1(f), 0);
}

TEST(a_reboot_asap_waits_for_the_jobs_and_outlives_restarts)
{
    FIXTURE(f, "ReturnToService=1\n" REBOOTABLE);
    uint64_t first = submit(f, .spec.name = "first");
    assert_true(reboot(f, true));
    uint64_t second = submit(f, .spec.name = "second");
    restart(f);
    connect_node(f, "n1", "first", "1");
    assert_int_equal(state_of_n1(f), NODE_IS_DRAIN | NODE_IS_REBOOT_REQUESTED);
    finish(f, first, 0);
    restart(f);
    connect_node(f, "n1", "first", "");
    assert_int_equal(state_of_n1(f), NODE_IS_DOWN | NODE_IS_DRAIN | NODE_IS_REBOOT_ISSUED);
    assert_false(change_node(f, (struct node_command){ .verb = NODE_CANCEL_REBOOT }));
    expect_state(f, second, JOB_PENDING);
    connect_node(f, "n1", "second", "");
    assert_int_equal(state_of_n1(f), 0);
    expect_state(f, second, JOB_RUNNING);
}

TEST(a_reboot_keeps_an_earlier_drain_unless_told_to_resume)
{
    const struct {
        enum node_verb next;
        uint32_t state;
    } cases[] = { { NODE_KEEP_STATE, NODE_IS_DRAIN },
                  { NODE_RESUME, 0 },
                  { NODE_DOWN, NODE_IS_DRAIN | NODE_IS_DOWN } };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FIXTURE(f, REBOOTABLE);
        assert_true(change_node(f, (struct node_command){ .verb = NODE_DRAIN, .reason = "disk" }));
        assert_true(reboot(f, true, cases[i].next));
        connect_node(f, "n1", "second", "");
        assert_int_equal(state_of_n1(f), cases[i].state);
    }
}

TEST(a_cancelled_reboot_lifts_its_drain)
{
    FIXTURE(f, REBOOTABLE);
    uint64_t job = submit(f, .spec.name = "busy");
    assert_true(reboot(f, true));
    assert_true(change_node(f, (struct node_command){ .verb = NODE_CANCEL_REBOOT }));
    finish(f, job, 0);
    assert_int_equal(state_of_n1(f), 0);
}

TEST(a_nodes_settings_outlive_a_restart_until_the_file_changes_them)
{
    FIXTURE(f, NODES);
    assert_false(set_node(f, .active_features = "new"));
    assert_true(set_node(f, "new", .weight = maybe_of(5)));
    restart_with(f, NODES);
    uint64_t any = submit(f, .spec.name = "any"), choosy = submit(f, .spec.resources.constraint = "new");
    assert_string_equal(nodes_of(f, any), "n2");
    assert_string_equal(nodes_of(f, choosy), "n1");
    finish(f, any, 0);
    finish(f, choosy, 0);
    restart_with(f, "NodeName=n[1-2] CPUs=4 RealMemory=4000 Features=edited\n");
    assert_int_equal(submit(f, .spec.resources.constraint = "new"), 0);
    assert_string_equal(nodes_of(f, submit(f, .spec.name = "any")), "n2");
}

TEST(partitions_stay_created_and_deleted_across_a_restart)
{
    FIXTURE(f, PARTITION(""));
    assert_false(change_partition(f, PARTITION_CREATE, "main", ""));
    assert_false(change_partition(f, PARTITION_CREATE, "a,b", ""));
    assert_true(change_partition(f, PARTITION_CREATE, "course", "Nodes=n1 Default=YES"));
    assert_true(change_partition(f, PARTITION_UPDATE, "course", "Nodes=n2"));
    assert_true(change_partition(f, PARTITION_DELETE, "main", ""));
    restart_with(f, PARTITION(""));
    assert_int_equal(submit(f, .spec.partition = "main"), 0);
    uint64_t job = submit(f, .spec.name = "default");
    assert_string_equal(nodes_of(f, job), "n2");
    assert_false(change_partition(f, PARTITION_DELETE, "course", ""));
    finish(f, job, 0);
    assert_true(change_partition(f, PARTITION_DELETE, "course", ""));
    assert_int_equal(submit(f, .spec.partition = "course"), 0);
}

TEST(an_edit_of_the_file_beats_an_update_of_the_same_key_only)
{
    FIXTURE(f, PARTITION("MaxTime=10"));
    assert_true(change_partition(f, PARTITION_UPDATE, "main", "MaxTime=20 Nodes=n2"));
    restart_with(f, PARTITION("MaxTime=30"));
    uint64_t job = submit(f, .spec.name = "any");
    assert_int_equal(job_of(f, job)->time_limit_s, 30 * 60);
    assert_string_equal(nodes_of(f, job), "n2");
}
