/* Tests of --gpu-mem, shards and mps: where they go, what they count for, and how --retry raises them. */
#include "base/size.h"
#include "core/accounting.h"
#include "core/fixture.h"

#include <string.h>

#define NODE(name, rest) "NodeName=" name " CPUs=16 RealMemory=4000 " rest "\n"
#define TWO_MODELS NODE("n1", "Gres=gpu:t4:2 GpuMemory=16G") NODE("n2", "Gres=gpu:a100:2 GpuMemory=80G")
#define GPU_MEM(gib) .spec.resources.gpu_memory_bytes = (gib)*GIB
#define PARTS(name, count) .spec.resources.gres = { &(struct gres){ name, NULL, count }, 1 }
#define MINUTES(count) .spec.time_limit_s = { true, INT64_C(60) * (count) }

static void expect_text(const char *text, const char *part)
{
    assert_non_null(text);
    assert_string_equal(strstr(text, part) ? part : text, part);
}

/* Returns the job's node, its first GPU, and its share in thousandths and in GiB, as in "n1 0 250 20". */
static const char *share_of(struct fixture *f, uint64_t id)
{
    if (!id || !job_of(f, id)->allocation)
        return id ? "waits" : f->err.text;
    const struct node_alloc *alloc = job_of(f, id)->allocation->node_allocs.items;
    return arena_printf(&f->arena, "%s %u %u %g", alloc->node, alloc->gpus.items[0], alloc->gpu_thousandths,
                        (double)alloc->gpu_memory_bytes / GIB);
}

#define expect_share(f, id, text) assert_string_equal(share_of(f, id), text)

static void limit_gpus(struct fixture *f, enum measure measure, uint64_t max)
{
    struct association put[] = { { "lab", .quotas = { &(struct quota){ SCOPE_GROUP, measure, max }, 1 } },
                                 { "lab", .uid = maybe_of(OWNER), .shares = 1 } };
    for (size_t i = 0; i < COUNT_OF(put); i++) {
        struct account_command command = { .put = { &put[i], 1 } };
        command.revision = core_list_accounts(f->core, f->now_ms, &f->arena, &(association_usage_vector){ 0 },
                                              &(qos_vector){ 0 });
        assert_true(core_change_accounts(f->core, f->now_ms, &root_caller, &command, &f->err));
        settle(f);
    }
}

static void run_short(struct fixture *f, uint64_t id, enum gpu_shortage_kind kind, uint64_t used_gib,
                      uint64_t limit_gib)
{
    struct outcome outcome = { 1, .usage = { USAGE_SAMPLED,
                                             .gpu_shortage = { kind, used_gib * GIB, limit_gib * GIB } } };
    report_exit(f, nodes_of(f, id), (struct run_exit){ { id, job_of(f, id)->attempt }, .outcome = outcome });
}

TEST(gpu_mem_shards_and_mps_never_promise_more_than_a_gpu_has)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:1,shard:4 GpuMemory=80G"));
    expect_share(f, submit(f, GPU_MEM(30)), "n1 0 375 30");
    expect_share(f, submit(f, PARTS("shard", 1)), "n1 0 250 20");
    expect_share(f, submit(f, PARTS("mps", 25)), "n1 0 250 20");
    expect_share(f, submit(f, GPU_MEM(10)), "n1 0 125 10");
    expect_share(f, submit(f, PARTS("shard", 1)), "waits");
    finish(f, 4, 0);
    expect_share(f, 5, "waits");
    restart(f);
    connect_node(f, "n1", "first", "1 2 3");
    expect_share(f, 5, "waits");
    finish(f, 3, 0);
    expect_share(f, 5, "n1 0 250 20");
}

TEST(shares_that_exactly_fill_a_gpu_all_start)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:1 GpuMemory=24G") NODE("n2", "Gres=gpu:1,shard:7 GpuMemory=7001M"));
    for (int i = 0; i < 3; i++)
        expect_share(f, submit(f, GPU_MEM(8)), "n1 0 333 8");
    for (int i = 0; i < 7; i++)
        expect_text(share_of(f, submit(f, PARTS("shard", 1))), "n2 0 142");
    expect_share(f, submit(f, PARTS("shard", 1)), "waits");
}

TEST(a_gpu_serves_shares_or_one_job_and_is_whole_again_after_its_last_share)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:2 GpuMemory=80G"));
    expect_share(f, submit(f, .spec.resources.gpus = 1), "n1 0 0 0");
    expect_share(f, submit(f, GPU_MEM(20)), "n1 1 250 20");
    expect_share(f, submit(f, GPU_MEM(20)), "n1 1 250 20");
    uint64_t whole = submit(f, .spec.resources.gpus = 1);
    finish(f, 2, 0);
    expect_share(f, whole, "waits");
    finish(f, 3, 0);
    expect_share(f, whole, "n1 1 0 0");
}

TEST(a_share_passes_a_waiting_whole_gpu_job_only_if_it_delays_nothing)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:1 GpuMemory=80G"));
    submit(f, GPU_MEM(20), MINUTES(10));
    uint64_t whole = submit(f, .spec.resources.gpus = 1, MINUTES(10));
    pass_seconds(f, 60);
    uint64_t longer = submit(f, GPU_MEM(20), MINUTES(600)), shorter = submit(f, GPU_MEM(20), MINUTES(5));
    pass_seconds(f, 60);
    expect_share(f, longer, "waits");
    expect_state(f, shorter, JOB_RUNNING);
    command_as_root(f, VERB_CANCEL, "3");
    finish(f, shorter, 0);
    finish(f, 1, 0);
    expect_state(f, whole, JOB_RUNNING);
}

TEST(with_a_count_gpu_mem_is_the_least_memory_of_each)
{
    FIXTURE(f, TWO_MODELS);
    expect_share(f, submit(f, GPU_MEM(40), .spec.resources.gpus = 2), "n2 0 0 0");
    expect_share(f, submit(f, GPU_MEM(40), .spec.resources.gpus = 1), "waits");
    expect_share(f, submit(f, GPU_MEM(16), .spec.resources.gpus = 1), "n1 0 0 0");
    expect_text(share_of(f, submit(f, GPU_MEM(81))), "suits it has 80G");
    expect_text(share_of(f, submit(f, GPU_MEM(20), .spec.resources.gpu_type = "t4")), "suits it has 16G");
    expect_text(share_of(f, submit(f, PARTS("mps", 101))), "at most 100");
}

TEST(a_gpu_of_unknown_memory_is_taken_whole_and_only_where_no_size_is_known)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:1")
                   NODE("n2", "Gres=gpu:1 GpuMemory=80G") "PartitionName=bare Nodes=n1 "
                                                          "Default=YES\nPartitionName=all Nodes=ALL");
    expect_share(f, submit(f, GPU_MEM(80), .spec.partition = "all"), "n2 0 1000 80");
    expect_share(f, submit(f, GPU_MEM(1), .spec.partition = "all"), "waits");
    expect_share(f, submit(f, GPU_MEM(1)), "n1 0 1000 0");
    expect_share(f, submit(f, GPU_MEM(1)), "waits");
    expect_share(f, submit(f, PARTS("mps", 1)), "waits");
}

TEST(an_exclusive_job_that_asks_for_a_share_gets_whole_gpus)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:2,shard:4 GpuMemory=80G"));
    expect_share(f, submit(f, PARTS("shard", 1), .spec.resources.exclusive = true), "n1 0 0 0");
    assert_int_equal(job_of(f, 1)->allocation->node_allocs.items[0].gpus.count, 2);
}

TEST(shares_add_up_against_a_gpu_quota)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:4,shard:16 GpuMemory=80G"));
    limit_gpus(f, MEASURE_GPUS, 1);
    expect_share(f, submit(f, GPU_MEM(60)), "n1 0 750 60");
    expect_share(f, submit(f, PARTS("shard", 1)), "n1 0 250 20");
    uint64_t third = submit(f, PARTS("mps", 10));
    assert_string_equal(job_reason_name(job_of(f, third)->reason), "AssocGrpGRES");
    finish(f, 2, 0);
    expect_state(f, third, JOB_RUNNING);
}

TEST(a_quota_of_no_gpus_refuses_the_smallest_share)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:1 GpuMemory=80G"));
    limit_gpus(f, MEASURE_GPUS, 0);
    expect_text(share_of(f, submit(f, .spec.resources.gpu_memory_bytes = MIB)), "the job needs 0.001");
}

TEST(a_share_is_charged_for_its_part_of_the_gpu)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:1 GpuMemory=80G"));
    limit_gpus(f, MEASURE_GPU_MINUTES, 20);
    submit(f, GPU_MEM(20), MINUTES(60));
    expect_share(f, submit(f, GPU_MEM(20), MINUTES(60)), "waits");
    command_as_root(f, VERB_CANCEL, "2");
    pass_seconds(f, 40);
    finish(f, 1, 0);
    association_usage_vector accounts = { 0 };
    core_list_accounts(f->core, f->now_ms, &f->arena, &accounts, &(qos_vector){ 0 });
    assert_int_equal(accounts.items[0].spent.gpu_ms, 10000);
    /* A quarter of the only GPU weighs as much as a quarter of the 16 CPUs. */
    assert_int_equal(accounts.items[0].usage_s, 4 * 40);
    assert_int_equal(job_resource_time(job_of(f, 1), f->now_ms).gpu_ms, 10000);
}

TEST(a_retry_doubles_a_share_until_it_has_the_largest_gpu)
{
    FIXTURE(f, NODE("n1", "Gres=gpu:t4:1,shard:4 GpuMemory=16G") NODE("n2", "Gres=gpu:a100:1 GpuMemory=80G"));
    submit(f, PARTS("shard", 1), .spec.retries = 9);
    run_short(f, 1, GPU_SHORTAGE_PASSED_SHARE, 5, 4);
    assert_int_equal(job_of(f, 1)->allocation->node_allocs.items[0].gpu_memory_bytes, 8 * GIB);
    run_short(f, 1, GPU_SHORTAGE_PASSED_SHARE, 40, 8);
    expect_share(f, 1, "n2 0 550 44");
    run_short(f, 1, GPU_SHORTAGE_REPORTED, 43, 44);
    expect_share(f, 1, "n2 0 1000 80");
    run_short(f, 1, GPU_SHORTAGE_REPORTED, 79, 80);
    expect_state(f, 1, JOB_FAILED);
    expect_text(job_of(f, 1)->retry_refusal, "suits it has 80G");
}

TEST(a_retry_moves_whole_gpus_to_a_larger_model)
{
    FIXTURE(f, TWO_MODELS);
    expect_share(f, submit(f, .spec.resources.gpus = 2, .spec.resources.gpu_type = "t4", .spec.retries = 2),
                 "n1 0 0 0");
    run_short(f, 1, GPU_SHORTAGE_REPORTED, 15, 16);
    expect_share(f, 1, "n2 0 0 0");
    assert_int_equal(job_gpu_count(job_of(f, 1)), 2);
}

TEST(a_job_that_passes_its_share_without_a_retry_is_out_of_memory)
{
    FIXTURE(f, TWO_MODELS);
    submit(f, GPU_MEM(4));
    run_short(f, 1, GPU_SHORTAGE_PASSED_SHARE, 5, 4);
    expect_state(f, 1, JOB_OUT_OF_MEMORY);
    assert_null(job_of(f, 1)->retry_refusal);
}

TEST(a_retry_that_cannot_grow_records_the_limit)
{
    FIXTURE(f, NODE("n1", "") "PartitionName=short Nodes=n1 Default=YES MaxTime=10");
    submit(f, MINUTES(10), .spec.retries = 1);
    finish_stopped(f, 1, STOP_TIME_LIMIT);
    expect_state(f, 1, JOB_TIMEOUT);
    expect_text(job_of(f, 1)->retry_refusal, "partition short allows 10:00");
    command_as_root(f, VERB_REQUEUE, "1");
    assert_null(job_of(f, 1)->retry_refusal);
}
