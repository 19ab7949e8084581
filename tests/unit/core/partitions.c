/* Tests of changes to partitions. */
#include "core/cluster_views.h"
#include "core/fixture.h"

#define TWO_PARTITIONS "NodeName=n1 CPUs=1\nPartitionName=a Nodes=n1 Default=YES\nPartitionName=b Nodes=n1"

static void update(struct fixture *f, const char *partition, const char *settings)
{
    struct partition_command command = { partition, text_split(&f->arena, settings, " ") };
    assert_true(core_change_partition(f->core, f->now_ms, &root_caller, &command, &f->err));
    settle(f);
}

TEST(a_partition_that_is_changed_daily_stores_only_its_latest_settings)
{
    FIXTURE(f, TWO_PARTITIONS);
    update(f, "b", "MaxTime=5");
    update(f, "a", "Hidden=YES State=UP");
    for (int day = 1; day <= 50; day++) {
        update(f, "a", short_text_printf("MaxTime=%d", day).text);
        update(f, "a", day % 2 ? "State=UP" : "state=DOWN");
    }
    assert_int_equal(f->overrides.count, 4);
    restart(f);
    const struct partition *partitions = core_list_partitions_for(f->core, &root_caller, &f->arena).items;
    assert_true(partitions[0].hidden);
    assert_int_equal(partitions[0].state, PARTITION_DOWN);
    assert_int_equal(partitions[0].max_time_s.value, 50 * 60);
    assert_int_equal(partitions[1].max_time_s.value, 5 * 60);
}

TEST(giving_up_the_default_does_not_hand_it_back)
{
    FIXTURE(f, TWO_PARTITIONS);
    for (int turn = 0; turn < 3; turn++) {
        update(f, "b", "Default=YES");
        update(f, "b", "Default=NO");
    }
    assert_int_equal(f->overrides.count, 2);
    assert_int_equal(submit(f), 0);
    assert_int_equal(f->err.code, ERR_NO_PARTITION);
}
