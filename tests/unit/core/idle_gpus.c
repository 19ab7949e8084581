/* idle_gpus.c: tests of when IdleGpuTime ends a job. */
#include "core/idle_gpus.h"
#include "fixture.h"

#define CLUSTER "NodeName=g[1-2] CPUs=4 Gres=gpu:a100:1,gpu:t4:1\nPartitionName=p Nodes=g[1-2] Default=YES\n"
#define ON_G1(type) .spec.resources = { .gpus_per_node = 1, .gpu_type = (type), .nodelist = "g1" }

static void report_idle(struct fixture *f, uint64_t job, const char *node, uint32_t valid_ms)
{
    pass_seconds(f, 1);
    core_note_idle_gpus(f->core, f->now_ms, node, &(struct idle_gpus){ job, 1, valid_ms });
    settle(f);
}

TEST(idle_gpus_are_taken_back_only_for_a_job_that_waits_for_them)
{
    FIXTURE(f, "IdleGpuTime=10\n" CLUSTER);
    uint64_t idle = submit(f, ON_G1("a100"));
    submit(f, ON_G1("t4"));
    uint64_t for_other_type = submit(f, ON_G1("t4"));
    submit(f, .spec.resources = { .cpus_per_task = 4, .nodelist = "g1" });
    submit_after(f, short_text_printf("afterok:%" PRIu64, for_other_type).text, ON_G1("a100"));
    report_idle(f, idle, "g1", 10000);
    expect_state(f, idle, JOB_RUNNING);

    submit(f, ON_G1("a100"));
    report_idle(f, idle, "g2", 10000);
    report_idle(f, idle, "g1", 0);
    expect_state(f, idle, JOB_RUNNING);
    report_idle(f, idle, "g1", 10000);
    restart(f);
    connect_node(f, "g1", "first", "1 2");
    finish_stopped(f, idle, STOP_CANCEL);
    expect_state(f, idle, JOB_CANCELLED);
    assert_true(job_of(f, idle)->allocation->ended_for_idle_gpus);
}

TEST(idle_gpus_must_be_idle_on_every_node_at_once)
{
    FIXTURE(f, "IdleGpuTime=10\n" CLUSTER);
    uint64_t idle = submit(f, .spec.resources = { .min_nodes = 2, .gpus_per_node = 2 });
    submit(f, .spec.resources.gpus_per_node = 1);
    report_idle(f, idle, "g1", 10000);
    pass_seconds(f, 20);
    report_idle(f, idle, "g2", 10000);
    expect_state(f, idle, JOB_RUNNING);
    report_idle(f, idle, "g1", 10000);
    expect_state(f, idle, JOB_COMPLETING);
}

TEST(one_waiting_job_ends_one_job_with_idle_gpus)
{
    FIXTURE(f, "IdleGpuTime=10\n" CLUSTER);
    uint64_t first = submit(f, .spec.resources.gpus_per_node = 2),
             second = submit(f, .spec.resources.gpus_per_node = 2);
    uint64_t waiting = submit(f, .spec.resources.gpus_per_node = 1);
    report_idle(f, first, nodes_of(f, first), 10000);
    report_idle(f, second, nodes_of(f, second), 10000);
    finish_stopped(f, first, STOP_CANCEL);
    report_idle(f, second, nodes_of(f, second), 10000);
    expect_state(f, second, JOB_RUNNING);
    expect_state(f, waiting, JOB_RUNNING);
}

TEST(idle_gpus_end_nothing_by_default)
{
    FIXTURE(f, CLUSTER);
    uint64_t idle = submit(f, ON_G1("a100"));
    submit(f, ON_G1("a100"));
    report_idle(f, idle, "g1", 10000);
    expect_state(f, idle, JOB_RUNNING);
}
