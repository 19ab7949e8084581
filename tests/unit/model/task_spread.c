#include "model/task_spread.h"

#include "unit.h"

static void add_reader(struct task_spread *spread, uint32_t rank, uint64_t bytes)
{
    task_spread_add_task(spread, rank, (uint64_t[TASK_MEASURE_COUNT]){ [TASK_READ_BYTES] = bytes });
}

TEST(the_extremes_of_tasks_do_not_depend_on_which_node_reports_first)
{
    struct task_spread nodes[2] = { 0 };
    add_reader(&nodes[0], 0, 50);
    add_reader(&nodes[0], 2, 90);
    add_reader(&nodes[1], 1, 90);
    add_reader(&nodes[1], 3, 7);
    for (int first = 0; first < 2; first++) {
        struct task_spread step = { 0 };
        task_spread_add(&step, NULL);
        task_spread_add(&step, &nodes[first]);
        task_spread_add(&step, &nodes[!first]);
        struct task_extremes read = task_spread_get(&step, TASK_READ_BYTES);
        assert_true(step.tasks == 4 && read.sum == 237);
        assert_true(read.min == 7 && read.min_rank == 3 && read.max == 90 && read.max_rank == 1);
    }
}
