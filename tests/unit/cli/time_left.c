#include "cli/rota/nest/time_left.h"

#include "unit.h"

enum {
    HOUR_S = 3600
};

/* Describes a nest of 12 hours, `at_s` after its start. */
static struct time_left nest_at(int64_t at_s, bool has_command)
{
    int64_t usable_s = 12 * HOUR_S - 30;
    return (struct time_left){ 1000 * at_s, 1000 * usable_s, INT64_C(12) * HOUR_S, usable_s, has_command };
}

static bool is_shortened(struct time_left left, int64_t limit_s, int64_t waited_s)
{
    struct job_spec spec = { .kind = JOB_BATCH, .time_limit_s = maybe_of(limit_s) };
    struct job job = { .state = JOB_PENDING,
                       .spec = &spec,
                       .time_limit_s = limit_s,
                       .submit_ms = left.now_ms - 1000 * waited_s };
    return time_left_minimum_s(&left, &job).set;
}

TEST(a_job_as_long_as_the_allocation_gets_the_time_left_at_once)
{
    assert_true(is_shortened(nest_at(1, false), INT64_C(12) * HOUR_S, 0));
    assert_false(is_shortened(nest_at(1, false), INT64_C(11) * HOUR_S, 0));
    assert_false(is_shortened(nest_at(1, false), INT64_C(13) * HOUR_S, 60));
}

TEST(another_job_that_is_too_long_gets_it_only_if_the_command_waits)
{
    const int64_t late_s = INT64_C(11) * HOUR_S, limit_s = INT64_C(2) * HOUR_S;
    assert_false(is_shortened(nest_at(late_s, false), limit_s, 60));
    assert_false(is_shortened(nest_at(late_s, true), limit_s, 1));
    assert_true(is_shortened(nest_at(late_s, true), limit_s, 10));
}

TEST(a_shortened_limit_is_restored_only_just_before_it_ends_with_the_nest)
{
    struct job_spec spec = { .time_limit_s = maybe_of(INT64_C(12) * HOUR_S), .min_time_s = maybe_of(60) };
    struct job job = { .state = JOB_RUNNING,
                       .spec = &spec,
                       .allocation = &(struct allocation){ 0 },
                       .time_limit_s = 12 * HOUR_S - 80 };
    struct time_left early = nest_at(HOUR_S, false), late = nest_at(12 * HOUR_S - 90, false);
    assert_false(time_left_is_running_out(&early, &job));
    assert_true(time_left_is_running_out(&late, &job));
    job.time_limit_s = HOUR_S + 5;
    assert_false(time_left_is_running_out(&early, &job));
}

TEST(a_job_whose_nodes_were_given_back_needs_another_allocation)
{
    struct job_spec spec = { .kind = JOB_BATCH };
    struct job job = {
        .state = JOB_PENDING, .spec = &spec, .time_limit_s = HOUR_S, .reason = REASON_PARTITION_CONFIG
    };
    struct time_left left = nest_at(HOUR_S, false);
    assert_false(time_left_needs_more(&left, &job));
    left.has_shrunk = true;
    assert_true(time_left_needs_more(&left, &job));
}
