/* These tests check which nodes a job gets when it has a choice. */
#include "core/fixture.h"

#include "base/size.h"

#define GPUS(count) .resources.gpus_per_node = (count)
#define CPUS(count) .resources.cpus_per_task = (count)
#define MEMORY(gib) .resources.memory = { MEMORY_PER_NODE, (gib)*GIB }
#define ON(node) .resources.nodelist = (node)
#define SHARDS(count) .resources.gres = { &(struct gres){ "shard", NULL, (count) }, 1 }
#define expect_placed(f, nodes, ...) assert_string_equal(nodes_of(f, submit(f, { __VA_ARGS__ })), nodes)

TEST(equal_idle_nodes_are_taken_by_name)
{
    FIXTURE(f, "NodeName=n[1-12] CPUs=2 RealMemory=4000");
    expect_placed(f, "n1", CPUS(1));
    expect_placed(f, "n[2-3]", CPUS(2), .resources.min_nodes = 2);
    expect_placed(f, "n1", CPUS(1));
}

TEST(a_job_without_gpus_takes_a_gpu_node_last)
{
    FIXTURE(f, "NodeName=a1 CPUs=16 RealMemory=64000 Gres=gpu:4\nNodeName=cpu1 CPUs=16 RealMemory=64000");
    expect_placed(f, "a1", GPUS(1));
    expect_placed(f, "cpu1", CPUS(8));
    expect_placed(f, "cpu1", CPUS(8));
    expect_placed(f, "a1", CPUS(8));
}

TEST(a_job_leaves_free_gpus_a_cpu_and_memory)
{
    FIXTURE(f, "NodeName=a[1-2] CPUs=16 RealMemory=65536 Gres=gpu:4");
    expect_placed(f, "a1", GPUS(1), CPUS(8), MEMORY(32));
    expect_placed(f, "a2", CPUS(8), MEMORY(1));
    finish(f, 2, 0);
    expect_placed(f, "a2", CPUS(1), MEMORY(32));
}

TEST(a_job_without_gpus_takes_the_cpus_that_no_gpu_needs)
{
    FIXTURE(f, "NodeName=a[1-2] CPUs=16 RealMemory=64000 Gres=gpu:4");
    expect_placed(f, "a1", GPUS(1), CPUS(4));
    expect_placed(f, "a2", GPUS(4), CPUS(4));
    expect_placed(f, "a2", CPUS(8));
}

TEST(small_jobs_fill_a_busy_node)
{
    FIXTURE(f,
            "NodeName=a[1-2] CPUs=16 RealMemory=64000 Gres=gpu:4\nNodeName=c[1-3] CPUs=16 RealMemory=64000");
    expect_placed(f, "a2", GPUS(1), ON("a2"));
    expect_placed(f, "a2", GPUS(2));
    expect_placed(f, "a2", GPUS(1));
    expect_placed(f, "c2", CPUS(3), ON("c2"));
    expect_placed(f, "c3", CPUS(9), ON("c3"));
    expect_placed(f, "c3", CPUS(6));
    expect_placed(f, "c2", CPUS(6));
}

TEST(the_tasks_of_an_array_go_where_single_jobs_would)
{
    FIXTURE(f, "NodeName=c[1-4] CPUs=4 RealMemory=64000");
    expect_placed(f, "c2", CPUS(1), ON("c2"));
    expect_placed(f, "c3", CPUS(2), ON("c3"));
    take_effects(f);
    submit(f, { CPUS(1) }, .array = "1-7");
    expect_effects(
        f, "launch 4 c3; launch 5 c3; launch 6 c2; launch 7 c2; launch 8 c2; launch 9 c1; launch 3 c1");
    expect_placed(f, "c1", CPUS(2));
    expect_placed(f, "c4", CPUS(4));
}

TEST(a_share_goes_where_it_leaves_room_for_the_usual_shares)
{
    FIXTURE(f, "NodeName=a[1-3] CPUs=16 RealMemory=64000 Gres=gpu:1,shard:10");
    expect_placed(f, "a1", SHARDS(5));
    expect_placed(f, "a2", SHARDS(7));
    expect_placed(f, "a2", SHARDS(3));
    expect_placed(f, "a1", SHARDS(5));
}

TEST(weight_comes_before_everything_else)
{
    FIXTURE(f, "NodeName=a1 CPUs=4 RealMemory=4000 Weight=9\nNodeName=g1 CPUs=8 RealMemory=64000 Gres=gpu:4 "
               "Weight=2");
    expect_placed(f, "a1", ON("a1"));
    expect_placed(f, "g1", CPUS(1));
}

TEST(large_memory_and_a_scarce_model_are_taken_last)
{
    FIXTURE(f, "NodeName=big CPUs=8 RealMemory=512000\nNodeName=c[1-2] CPUs=8 RealMemory=32000\n"
               "NodeName=a1 CPUs=8 RealMemory=32000 Gres=gpu:a100:2\nNodeName=t[1-3] CPUs=8 RealMemory=32000 "
               "Gres=gpu:t4:2");
    expect_placed(f, "c1", CPUS(8), MEMORY(1));
    expect_placed(f, "t1", GPUS(1));
}

TEST(a_feature_that_was_lately_asked_for_is_kept_until_it_is_forgotten)
{
    FIXTURE(f, "NodeName=a1 CPUs=4 RealMemory=4000 Features=fast\nNodeName=b[1-3] CPUs=4 RealMemory=4000");
    finish(f, submit(f, { CPUS(4), .resources.constraint = "fast" }), 0);
    expect_placed(f, "b1", CPUS(4));
    for (int i = 0; i < 1100; i++)
        finish(f, submit(f, { CPUS(4) }), 0);
    expect_placed(f, "a1", CPUS(4));
}

TEST(a_waiting_job_is_not_forgotten)
{
    FIXTURE(f, "Licenses=x:1\nNodeName=a1 CPUs=4 RealMemory=4000 Features=fast\nNodeName=b[1-3] CPUs=4 "
               "RealMemory=4000");
    const gres_vector license = { &(struct gres){ "x", NULL, 1 }, 1 };
    expect_placed(f, "b3", CPUS(4), ON("b3"), .resources.licenses = license);
    uint64_t waiting = submit(f, { CPUS(4), .resources.constraint = "fast", .resources.licenses = license });
    for (int i = 0; i < 1100; i++)
        finish(f, submit(f, { CPUS(4) }), 0);
    expect_waiting(f, waiting, REASON_LICENSES);
    expect_placed(f, "b1", CPUS(4));
}

TEST(the_best_node_is_passed_over_if_the_job_may_not_use_it)
{
    FIXTURE(f, "NodeName=n[1-3] CPUs=4 RealMemory=4000");
    expect_placed(f, "n1", ON("n1"));
    expect_placed(f, "n3", ON("n3"));
    expect_placed(f, "n3", .resources.exclude = "n1");
    expect_placed(f, "n2", .resources.exclude = "n[1,3]");
}
