#include "cli/slurm/job_states.h"
#include "cli/slurm/listing/window.h"

#include "unit.h"

static uint32_t states_of(const char *list)
{
    uint32_t states = 0;
    assert_true(job_states_parse(list, &states, &(struct error){ 0 }));
    return states;
}

/* This job waits from 100 ms, runs from 200 ms and fails at 300 ms. */
static const struct job failed = {
    .state = JOB_FAILED,
    .submit_ms = 100,
    .eligible_ms = { true, 100 },
    .end_ms = { true, 300 },
    .allocation = &(const struct allocation){ .start_ms = 200 },
};

TEST(states_are_names_or_codes_in_any_case)
{
    assert_int_equal(states_of("pd,Running"), JOB_STATE_BIT(JOB_PENDING) | JOB_STATE_BIT(JOB_RUNNING));
    assert_int_equal(states_of("ALL"), JOB_STATES_ALL);
    assert_int_equal(states_of("CF,requeue_hold"), JOB_STATES_UNUSED);
    struct error err;
    assert_false(job_states_parse("R,busy", &(uint32_t){ 0 }, &err));
    assert_mentions(err.text, "busy");
}

TEST(a_job_is_in_a_window_that_its_life_touches)
{
    assert_false(window_holds((struct window){ 0, 99 }, &failed));
    assert_true(window_holds((struct window){ 0, 100 }, &failed));
    assert_true(window_holds((struct window){ 300, 400 }, &failed));
    assert_false(window_holds((struct window){ 301, 400 }, &failed));
}

TEST(a_job_that_was_never_free_to_start_is_in_no_window)
{
    struct job held = { .state = JOB_PENDING, .hold = HOLD_USER };
    assert_false(window_holds((struct window){ 0, INT64_MAX }, &held));
    assert_false(window_holds_in_states((struct window){ 0, INT64_MAX }, &held, states_of("PD")));
}

TEST(a_state_counts_only_while_the_job_was_in_it)
{
    static const struct {
        struct window window;
        const char *in, *not_in;
    } cases[] = {
        { { 150, 150 }, "PD", "R,F" },
        { { 200, 250 }, "R", "PD,S,F" },
        { { 250, 350 }, "F", "PD,CD" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(window_holds_in_states(cases[i].window, &failed, states_of(cases[i].in)));
        assert_false(window_holds_in_states(cases[i].window, &failed, states_of(cases[i].not_in)));
    }
}

TEST(the_default_window_depends_on_what_was_named)
{
    const int64_t now_ms = INT64_C(1700000000000), hour_ms = 3600000;
    const struct maybe unset = { 0 };
    assert_in_range(window_make(unset, unset, false, false, now_ms).since_ms, now_ms - 25 * hour_ms, now_ms);
    assert_int_equal(window_make(unset, unset, true, true, now_ms).since_ms, 0);
    assert_int_equal(window_make(unset, unset, false, true, now_ms).since_ms, now_ms);
    assert_int_equal(window_make(maybe_of(5000), unset, false, true, now_ms).until_ms, 5999);
}

TEST(truncating_keeps_the_part_of_a_run_inside_the_window)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job job = failed;
    window_truncate(&arena, (struct window){ 220, 270 }, &job, 1000);
    assert_int_equal(job_elapsed_ms(&job, 1000), 50);
}
