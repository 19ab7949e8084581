/* Tests of backfill, and of predictions of run time. */
#include "base/duration.h"
#include "base/size.h"
#include "core/fixture.h"
#include "core/planner/timeline.h"
#include "seeded.h"

#include <string.h>

#define FOUR_CPUS "NodeName=n1 CPUs=4 RealMemory=4000\n"
#define MINUTES(count) .spec.time_limit_s = { true, 60 * (count) }
#define CPUS(count) .spec.resources.tasks = (count)

static int64_t expected_in_s(struct fixture *f, uint64_t id)
{
    const struct start_estimate *estimate = job_of(f, id)->estimate;
    return estimate && estimate->start_ms.set ? (estimate->start_ms.value - f->now_ms) / 1000 : -1;
}

TEST(a_timeline_agrees_with_counting_each_moment)
{
    enum {
        LENGTH = 40,
        SPANS = 12
    };
    struct timeline timeline = { 0 };
    struct span spans[SPANS] = { 0 };
    uint64_t taken[LENGTH] = { 0 }, seed = 1;
    for (int turn = 0; turn < 2000; turn++) {
        uint32_t slot = seeded_below(&seed, SPANS), from = seeded_below(&seed, LENGTH),
                 until = from + 1 + seeded_below(&seed, LENGTH - from);
        uint64_t peak = 0;
        for (uint32_t at = from; at < until; at++)
            peak = MAX(peak, taken[at]);
        assert_int_equal(timeline_peak(&timeline, (struct span){ from, until }), peak);
        timeline_change(&timeline, spans[slot], slot, false);
        for (int64_t at = 0; at < LENGTH; at++)
            taken[at] += (at >= from && at < until ? slot : 0) -
                         (at >= spans[slot].from_ms && at < spans[slot].until_ms ? (uint64_t)slot : 0);
        timeline_change(&timeline, spans[slot] = (struct span){ from, until }, slot, true);
    }
    for (uint32_t slot = 0; slot < SPANS; slot++)
        timeline_change(&timeline, spans[slot], slot, false);
    assert_int_equal(timeline.levels.count, 0);
    timeline_free(&timeline);
}

TEST(a_short_job_passes_a_wide_one_and_a_long_job_does_not)
{
    FIXTURE(f, FOUR_CPUS);
    uint64_t first = submit(f, CPUS(2), MINUTES(60)), wide = submit(f, CPUS(4), MINUTES(10));
    uint64_t slow = submit(f, MINUTES(61)), endless = submit(f), quick = submit(f, MINUTES(60));
    expect_waiting(f, wide, REASON_RESOURCES);
    expect_waiting(f, slow, REASON_PRIORITY);
    expect_waiting(f, endless, REASON_PRIORITY);
    expect_state(f, quick, JOB_RUNNING);
    assert_int_equal(expected_in_s(f, wide), 3600);
    assert_int_equal(expected_in_s(f, slow), 4200);
    finish(f, first, 0);
    finish(f, quick, 0);
    expect_state(f, wide, JOB_RUNNING);
}

TEST(nothing_passes_without_backfill)
{
    FIXTURE(f, FOUR_CPUS "SchedulerType=sched/builtin");
    submit(f, CPUS(2), MINUTES(60));
    uint64_t wide = submit(f, CPUS(4)), quick = submit(f, MINUTES(1));
    expect_waiting(f, quick, REASON_PRIORITY);
    command_as_root(f, VERB_CANCEL, short_text_printf("%" PRIu64, wide).text);
    expect_state(f, quick, JOB_RUNNING);
}

TEST(memory_gpus_and_licences_are_backfilled_like_cpus)
{
    static const struct gres one = { "matlab", NULL, 1 }, two = { "matlab", NULL, 2 };
    const struct resources halves[] = { { .memory = { MEMORY_PER_NODE, 2000 * MIB } },
                                        { .gpus = 1 },
                                        { .licenses = { (struct gres *)&one, 1 } } };
    const struct resources wholes[] = { { .memory = { MEMORY_PER_NODE, 4000 * MIB } },
                                        { .gpus = 2 },
                                        { .licenses = { (struct gres *)&two, 1 } } };
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        FIXTURE(f, "NodeName=n1 CPUs=8 RealMemory=4000 Gres=gpu:2\nLicenses=matlab:2");
        submit(f, .spec.resources = halves[i], MINUTES(60));
        uint64_t wide = submit(f, .spec.resources = wholes[i], MINUTES(5));
        uint64_t slow = submit(f, .spec.resources = halves[i], MINUTES(90));
        uint64_t other = submit(f, MINUTES(90)), quick = submit(f, .spec.resources = halves[i], MINUTES(30));
        expect_state(f, slow, JOB_PENDING);
        expect_state(f, other, JOB_RUNNING);
        expect_state(f, quick, JOB_RUNNING);
        assert_int_equal(expected_in_s(f, wide), 3600);
    }
}

TEST(a_stream_of_jobs_with_no_limit_cannot_starve_a_wide_one)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f); /* This job never ends. */
    uint64_t oldest = submit(f);
    submit(f);
    submit(f);
    uint64_t wide = submit(f, CPUS(3));
    for (int turn = 0; turn < 3; turn++) {
        submit(f);
        pass_seconds(f, 2);
        finish(f, oldest++, 0);
    }
    expect_state(f, wide, JOB_RUNNING);
}

TEST(a_job_with_no_limit_passes_on_its_prediction_but_not_for_ever)
{
    FIXTURE(f, FOUR_CPUS);
    uint64_t lesson = submit(f, .spec.uid = 7);
    pass_seconds(f, 30);
    finish(f, lesson, 0);
    lesson = submit(f);
    pass_seconds(f, 36000);
    finish(f, lesson, 0);
    uint64_t slow = submit(f), wide = submit(f, CPUS(4));
    assert_int_equal(expected_in_s(f, wide), 36000);
    pass_seconds(f, 24 * 3600); /* The wide job's delay for size passes. */
    pass_seconds(f, 3 * 24 * 3600 - 100);
    uint64_t quick = submit(f, .spec.uid = 7);
    expect_state(f, quick, JOB_RUNNING);
    pass_seconds(f, 100);
    uint64_t late = submit(f, .spec.uid = 7);
    expect_waiting(f, late, REASON_PRIORITY);
    expect_state(f, slow, JOB_RUNNING); /* The job has run far past its prediction. */
}

TEST(a_minimum_time_is_stretched_to_fill_the_gap)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, CPUS(2), MINUTES(60));
    submit(f, CPUS(4), MINUTES(10));
    uint64_t job = submit(f, MINUTES(600), .spec.min_time_s = { true, 600 });
    expect_state(f, job, JOB_RUNNING);
    assert_int_equal(job_of(f, job)->time_limit_s, 3600);
}

TEST(a_job_that_is_predicted_to_be_small_goes_first_but_not_among_its_own_shape)
{
    FIXTURE(f, FOUR_CPUS);
    for (int minutes = 1; minutes <= 100; minutes += 99) {
        uint64_t lesson = submit(f, CPUS(4), MINUTES(200 + minutes));
        pass_seconds(f, 60 * minutes);
        finish(f, lesson, 0);
    }
    restart(f);
    connect_node(f, "n1", "first", "");
    uint64_t running = submit(f, CPUS(4), MINUTES(201)), large = submit(f, CPUS(4), MINUTES(300));
    uint64_t small = submit(f, CPUS(4), MINUTES(201)), twin = submit(f, CPUS(4), MINUTES(201));
    finish(f, running, 0);
    expect_state(f, small, JOB_RUNNING);
    finish(f, small, 0);
    expect_state(f, twin, JOB_RUNNING);
    expect_state(f, large, JOB_PENDING);
}

static void connect_ending(struct fixture *f, int64_t seconds)
{
    struct machine machine = { .incarnation = "first", .end_ms = maybe_of(f->now_ms + 1000 * seconds) };
    core_node_connected(f->core, f->now_ms, "n1", &machine, &(run_id_vector){ 0 });
}

TEST(nothing_starts_that_would_outlast_its_node)
{
    FIXTURE(f, FOUR_CPUS);
    connect_ending(f, 3600);
    uint64_t too_long = submit(f, CPUS(4), MINUTES(61)), fits = submit(f, MINUTES(60)), open = submit(f);
    expect_waiting(f, too_long, REASON_NODES_CLOSING);
    expect_state(f, fits, JOB_RUNNING);
    expect_state(f, open, JOB_RUNNING);
    assert_int_equal(job_of(f, open)->time_limit_s, DURATION_UNLIMITED);
}

TEST(shards_fill_one_gpu_before_the_next_and_never_use_one_that_is_held_whole)
{
    FIXTURE(f, "NodeName=n1 CPUs=16 RealMemory=4000 Gres=gpu:2,shard:8");
    struct gres two = { "shard", NULL, 2 }, five = { "shard", NULL, 5 };
    uint64_t a = submit(f, .spec.resources.gres = { &two, 1 }),
             b = submit(f, .spec.resources.gres = { &two, 1 });
    uint64_t whole = submit(f, .spec.resources.gpus = 1), c = submit(f, .spec.resources.gres = { &two, 1 });
    assert_int_equal(job_of(f, a)->allocation->node_allocs.items[0].gpus.items[0], 0);
    assert_int_equal(job_of(f, b)->allocation->node_allocs.items[0].gpus.items[0], 0);
    assert_int_equal(job_of(f, whole)->allocation->node_allocs.items[0].gpus.items[0], 1);
    expect_waiting(f, c, REASON_RESOURCES);
    assert_int_equal(submit(f, .spec.resources.gres = { &five, 1 }), 0);
    finish(f, whole, 0);
    assert_int_equal(job_of(f, c)->allocation->node_allocs.items[0].gpus.items[0], 1);
    whole = submit(f, .spec.resources.gpus = 1);
    finish(f, a, 0);
    expect_state(f, whole, JOB_PENDING);
    finish(f, b, 0);
    expect_state(f, whole, JOB_RUNNING);
}

TEST(a_job_behind_a_thousand_blocked_shapes_starts_and_so_do_they_in_the_end)
{
    enum {
        BLOCKED = 1100
    };
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=4000 Gres=gpu:1");
    uint64_t holder = submit(f, .spec.resources.gpus = 1);
    for (uint32_t i = 0; i < BLOCKED; i++)
        submit(f, .spec.uid = 1 + i % 50, .spec.resources.gpus = 1, MINUTES(1 + i));
    uint64_t plain = submit(f);
    expect_state(f, plain, JOB_RUNNING);
    finish(f, plain, 0);
    for (uint32_t i = 0; i < BLOCKED; i++) {
        take_effects(f);
        finish(f, holder, 0);
        pass_seconds(f, 5);
        const char *launch = strstr(take_effects(f), "launch ");
        assert_non_null(launch);
        holder = strtoull(launch + strlen("launch "), NULL, 10);
    }
    assert_int_equal(core_job_counts(f->core).pending, 0);
}
