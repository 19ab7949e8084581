/* gpu_service.c: tests of how a node's GPUs are numbered, and of how they leave service and return. */
#include "core/cluster_views.h"
#include "core/node_events.h"
#include "fixture.h"

#define A100 "NVIDIA A100-SXM4-40GB"
#define T4 "Tesla T4"
#define GPU(name, card, ...)               \
    {                                      \
        name, .model = (card), __VA_ARGS__ \
    }
#define REPORT(...)                                                                  \
    (struct gpu_report)                                                              \
    {                                                                                \
        {                                                                            \
            (struct gpu[]){ __VA_ARGS__ }, COUNT_OF(((struct gpu[]){ __VA_ARGS__ })) \
        }                                                                            \
    }
#define submit_for(f, count, ...) submit(f, .spec.resources.gpus_per_node = (count), __VA_ARGS__)

static void report(struct fixture *f, const char *node, struct gpu_report found)
{
    core_node_gpus_reported(f->core, f->now_ms, node, &found);
    settle(f);
}

static bool change(struct fixture *f, const char *gpus, enum node_verb verb)
{
    bool changed = core_change_nodes(f->core, f->now_ms, &root_caller,
                                     &(struct node_command){ "g1", verb, "fan", .gpus = gpus }, &f->err);
    settle(f);
    return changed;
}

/* Lists a node's GPUs by number, each with a mark if it is out of service. */
static const char *gpus_of(struct fixture *f, const char *node)
{
    string_vector words = { 0 };
    vector_each (gpu, &core_node_record(f->core, node)->gpus)
        arena_push(&f->arena, &words,
                   arena_printf(&f->arena, "%s%s", text_or(gpu->uuid, "-"), gpu_state(gpu) ? "!" : ""));
    return text_join(&f->arena, &words, " ");
}

static const char *reasons_of(struct fixture *f, const char *node)
{
    return text_or(gpu_list_reasons(&f->arena, &core_node_record(f->core, node)->gpus), "");
}

static const char *held_by(struct fixture *f, uint64_t id)
{
    expect_state(f, id, JOB_RUNNING);
    return text_join(&f->arena, &job_of(f, id)->allocation->node_allocs.items[0].gpu_uuids, " ");
}

TEST(declared_types_are_matched_to_the_gpus_found)
{
    FIXTURE(f, "NodeName=g1 CPUs=8 Gres=gpu:fast:1,gpu:tesla_t4:1,gpu:h100:1");
    assert_string_equal(gpus_of(f, "g1"), "- - -");
    report(f, "g1", REPORT(GPU("t", T4), GPU("a", A100), GPU("b", A100)));
    assert_string_equal(gpus_of(f, "g1"), "a t -!");
    assert_string_equal(reasons_of(f, "g1"), "GPU 2: declared as h100, but the GPU that is left is " A100);
    assert_string_equal(held_by(f, submit_for(f, 1, .spec.resources.gpu_type = "t4")), "t");
    expect_state(f, submit_for(f, 1, .spec.resources.gpu_type = "h100"), JOB_PENDING);
}

TEST(losing_a_gpu_renumbers_nothing_and_its_replacement_takes_its_number)
{
    FIXTURE(f, "NodeName=g1 CPUs=8");
    report(f, "g1", REPORT(GPU("a", A100), GPU("t", T4), GPU("b", A100)));
    report(f, "g1", REPORT(GPU("t", T4), GPU("b", A100)));
    restart(f);
    assert_string_equal(gpus_of(f, "g1"), "a! b t");
    report(f, "g1", REPORT(GPU("t", T4), GPU("b", A100), GPU("c", A100)));
    assert_string_equal(gpus_of(f, "g1"), "c b t");
    report(f, "g1", REPORT(GPU("b", A100), GPU("c", A100)));
    assert_true(change(f, "t", NODE_RESUME));
    assert_string_equal(gpus_of(f, "g1"), "c b");
}

TEST(a_machine_that_has_had_gpus_declares_no_stand_ins)
{
    FIXTURE(f, "NodeName=g1 CPUs=8 Gres=gpu:2");
    report(f, "g1", REPORT(GPU("a", T4)));
    connect_node(f, "g1", "rebooted", "");
    assert_string_equal(reasons_of(f, "g1"), "GPU 0,1: not found");
}

TEST(a_new_order_of_types_does_not_free_a_running_jobs_gpu)
{
    FIXTURE(f, "NodeName=g1 CPUs=8 Gres=gpu:a100:1,gpu:t4:1");
    report(f, "g1", REPORT(GPU("a", A100), GPU("t", T4)));
    assert_string_equal(held_by(f, submit_for(f, 1)), "a");
    f->config_text = "NodeName=g1 CPUs=8 Gres=gpu:t4:1,gpu:a100:1";
    restart(f);
    connect_node(f, "g1", "first", "1");
    report(f, "g1", REPORT(GPU("a", A100), GPU("t", T4)));
    assert_string_equal(held_by(f, submit_for(f, 1)), "t");
}

TEST(a_job_that_was_given_only_a_number_keeps_the_gpu_that_the_driver_counts_there)
{
    FIXTURE(f, "NodeName=g1 CPUs=8 Gres=gpu:t4:1,gpu:a100:1");
    uint64_t first = submit_for(f, 1);
    report(f, "g1", REPORT(GPU("a", A100), GPU("t", T4)));
    assert_string_equal(held_by(f, first), "a");
    uint64_t second = submit_for(f, 1, .spec.resources.gpu_type = "a100");
    expect_state(f, second, JOB_PENDING);
    finish(f, first, 0);
    assert_string_equal(held_by(f, second), "a");
}

TEST(two_nodes_of_one_machine_never_offer_the_same_gpu)
{
    FIXTURE(f, "NodeName=g[1-2] CPUs=8 Gres=gpu:2");
    report(f, "g1", REPORT(GPU("a", T4), GPU("b", T4), GPU("c", T4)));
    report(f, "g2", REPORT(GPU("a", T4), GPU("b", T4), GPU("c", T4)));
    assert_string_equal(gpus_of(f, "g2"), "c -!");
    assert_mentions(reasons_of(f, "g2"), "node g1, on the same machine");
}

TEST(an_xid_stops_only_its_gpus_job_and_stands_until_it_is_cleared)
{
    FIXTURE(f, "NodeName=g1 CPUs=8");
    report(f, "g1", REPORT(GPU("a", T4), GPU("b", T4), GPU("c", T4)));
    uint64_t hit = submit_for(f, 1), spared = submit_for(f, 1);
    take_effects(f);
    struct gpu_report faulty = REPORT(GPU("a", T4, .xid = 79, .xid_ms = 5), GPU("b", T4), GPU("c", T4));
    report(f, "g1", faulty);
    expect_effects(f, "stop 1 g1");
    finish(f, hit, 1);
    assert_string_equal(held_by(f, hit), "c");
    assert_string_equal(held_by(f, spared), "b");
    assert_mentions(f->history.items[0].allocation->gpu_fault, "GPU 0 of g1 (a): Xid 79");
    report(f, "g1", REPORT(GPU("a", T4), GPU("b", T4), GPU("c", T4)));
    assert_string_equal(gpus_of(f, "g1"), "a! b c");
    assert_true(change(f, "0", NODE_RESUME));
    report(f, "g1", faulty);
    assert_string_equal(gpus_of(f, "g1"), "a b c");
}

TEST(a_driver_that_stops_starting_costs_running_jobs_nothing)
{
    FIXTURE(f, "NodeName=g1 CPUs=8");
    report(f, "g1", REPORT(GPU("a", T4), GPU("b", T4)));
    uint64_t id = submit_for(f, 1);
    report(f, "g1", (struct gpu_report){ .failure = "version mismatch" });
    expect_state(f, id, JOB_RUNNING);
    expect_state(f, submit_for(f, 1), JOB_PENDING);
}

TEST(a_drained_gpu_keeps_its_job_and_takes_no_other)
{
    FIXTURE(f, "NodeName=g1 CPUs=8 Gres=gpu:2");
    uint64_t first = submit_for(f, 2);
    assert_false(change(f, "2", NODE_DRAIN));
    assert_false(change(f, "0", NODE_DOWN));
    assert_true(change(f, "0", NODE_DRAIN));
    expect_state(f, first, JOB_RUNNING);
    finish(f, first, 0);
    restart(f);
    connect_node(f, "g1", "first", "");
    /* The job for both GPUs must not reserve the one that works. */
    uint64_t both = submit_for(f, 2), one = submit_for(f, 1);
    assert_int_equal(job_of(f, one)->allocation->node_allocs.items[0].gpus.items[0], 1);
    finish(f, one, 0);
    node_vector nodes = { 0 };
    core_list_nodes(f->core, NULL, 1, &f->arena, &nodes);
    assert_int_equal(nodes.items[0].used_gres.items[0].count, 0);
    expect_state(f, both, JOB_PENDING);
    assert_true(change(f, "0-1", NODE_RESUME));
    expect_state(f, both, JOB_RUNNING);
}
