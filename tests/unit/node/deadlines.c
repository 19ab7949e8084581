#include "unit.h"

#include "base/duration.h"
#include "node/exec/deadlines.h"

#include <signal.h>

enum {
    START_MS = 1000000
};

static struct deadlines started(int64_t limit_ms)
{
    struct deadlines deadlines = { .kill_wait_s = 30 };
    deadlines_set_desired(&deadlines, &(struct desired_state){ .time_limit_ms = maybe_of(limit_ms) });
    deadlines_start(&deadlines, START_MS);
    return deadlines;
}

static void assert_action(struct deadlines *deadlines, int64_t after_ms, enum due_action expected)
{
    assert_int_equal(deadlines_take_action(deadlines, START_MS + after_ms), expected);
    assert_int_equal(deadlines_take_action(deadlines, START_MS + after_ms), DUE_NONE);
}

static void assert_next_action(struct deadlines *deadlines, int64_t after_ms, enum due_action expected)
{
    assert_int_equal(maybe_or(deadlines_next_ms(deadlines), 0), START_MS + after_ms);
    assert_action(deadlines, after_ms - 1, DUE_NONE);
    assert_action(deadlines, after_ms, expected);
}

TEST(a_run_at_its_limit_is_terminated_and_later_killed)
{
    struct deadlines deadlines = started(60000);
    assert_next_action(&deadlines, 60000, DUE_TERMINATE);
    assert_int_equal(deadlines.stop, STOP_TIME_LIMIT);
    assert_next_action(&deadlines, 90000, DUE_KILL);
    assert_false(deadlines_next_ms(&deadlines).set);
}

TEST(a_run_without_a_limit_has_nothing_due)
{
    struct deadlines deadlines = { .warning = { SIGUSR1, 60, true } };
    assert_false(deadlines_next_ms(&deadlines).set);
    assert_action(&deadlines, 0, DUE_NONE);
}

TEST(grace_moves_the_end_but_not_the_warning)
{
    struct deadlines deadlines = started(60000);
    deadlines.warning = (struct limit_warning){ SIGUSR1, 10, true };
    deadlines.over_time_s = DURATION_UNLIMITED;
    assert_next_action(&deadlines, 50000, DUE_WARN);
    assert_action(&deadlines, 1000000000, DUE_NONE);
    deadlines.over_time_s = 120;
    assert_next_action(&deadlines, 180000, DUE_TERMINATE);
}

TEST(the_clock_stands_still_while_a_run_is_suspended)
{
    struct deadlines deadlines = started(60000);
    deadlines_set_desired(&deadlines,
                          &(struct desired_state){ .suspended = true, .time_limit_ms = maybe_of(60000) });
    assert_action(&deadlines, 10000, DUE_FREEZE);
    assert_false(deadlines_next_ms(&deadlines).set);
    deadlines_set_desired(&deadlines, &(struct desired_state){ .time_limit_ms = maybe_of(60000) });
    assert_action(&deadlines, 510000, DUE_THAW);
    assert_next_action(&deadlines, 560000, DUE_TERMINATE);
}

TEST(a_warning_is_repeated_only_for_a_later_limit)
{
    struct deadlines deadlines = started(60000);
    deadlines.warning = (struct limit_warning){ SIGUSR1, 20, true };
    assert_next_action(&deadlines, 40000, DUE_WARN);
    deadlines_set_desired(&deadlines, &(struct desired_state){ .time_limit_ms = maybe_of(55000) });
    assert_action(&deadlines, 41000, DUE_NONE);
    deadlines_set_desired(&deadlines, &(struct desired_state){ .time_limit_ms = maybe_of(120000) });
    assert_next_action(&deadlines, 100000, DUE_WARN);
}

TEST(a_warning_that_is_due_at_once_lets_the_script_set_its_trap)
{
    struct deadlines deadlines = started(60000);
    deadlines.warning = (struct limit_warning){ SIGUSR1, 90, true };
    assert_next_action(&deadlines, 2000, DUE_WARN);
}

TEST(a_stop_is_given_once_and_keeps_its_first_cause)
{
    struct deadlines deadlines = started(60000);
    deadlines_set_desired(&deadlines, &(struct desired_state){ .stop = STOP_REQUEUE, .suspended = true });
    deadlines_set_desired(&deadlines, &(struct desired_state){ 0 });
    assert_action(&deadlines, 5, DUE_TERMINATE);
    deadlines_set_desired(&deadlines, &(struct desired_state){ .stop = STOP_CANCEL });
    assert_next_action(&deadlines, 30005, DUE_KILL);
    assert_int_equal(deadlines.stop, STOP_REQUEUE);
}

static void renew(struct deadlines *deadlines, int64_t after_ms, int64_t until_ms)
{
    deadlines_lease(deadlines, maybe_of(START_MS + until_ms), START_MS + after_ms);
}

TEST(a_run_is_frozen_from_the_end_of_its_lease_until_the_next_and_loses_no_time)
{
    struct deadlines deadlines = started(60000);
    renew(&deadlines, 0, 10000);
    assert_next_action(&deadlines, 10000, DUE_FREEZE);
    assert_false(deadlines_next_ms(&deadlines).set);
    renew(&deadlines, 25000, 500000);
    assert_action(&deadlines, 25000, DUE_THAW);
    assert_next_action(&deadlines, 75000, DUE_TERMINATE);
}

TEST(a_run_that_is_stopped_without_a_lease_never_runs_again_even_if_one_follows)
{
    struct deadlines deadlines = started(60000);
    renew(&deadlines, 0, 10000);
    assert_next_action(&deadlines, 10000, DUE_FREEZE);
    deadlines_set_desired(&deadlines, &(struct desired_state){ .stop = STOP_NODE_LOST });
    renew(&deadlines, 25000, 500000);
    assert_action(&deadlines, 25000, DUE_KILL);
    assert_int_equal(deadlines.stop, STOP_NODE_LOST);
}

TEST(the_grace_of_a_stopped_run_ends_with_its_lease)
{
    struct deadlines deadlines = started(5000);
    renew(&deadlines, 0, 10000);
    assert_next_action(&deadlines, 5000, DUE_TERMINATE);
    assert_next_action(&deadlines, 10000, DUE_KILL);
}

TEST(notice_gives_a_run_its_warning_and_no_more_time_than_it_asked_for)
{
    struct deadlines deadlines = started(600000);
    deadlines.warning = (struct limit_warning){ SIGUSR1, 5, true };
    assert_int_equal(deadlines_cause(&deadlines), STOP_NONE);
    deadlines_notice(&deadlines, 20, START_MS + 1000);
    assert_action(&deadlines, 1000, DUE_WARN);
    assert_int_equal(deadlines_cause(&deadlines), STOP_NODE_LOST);
    deadlines_notice(&deadlines, 20, START_MS + 2000);
    assert_next_action(&deadlines, 6000, DUE_TERMINATE);
    assert_int_equal(deadlines.stop, STOP_NODE_LOST);
}

TEST(notice_stops_a_run_that_has_no_warning_at_once)
{
    struct deadlines deadlines = started(600000);
    deadlines_notice(&deadlines, 20, START_MS + 1000);
    assert_action(&deadlines, 1000, DUE_TERMINATE);
    assert_int_equal(deadlines.stop, STOP_NODE_LOST);
}

TEST(only_time_frozen_for_want_of_a_lease_counts_as_cut_off)
{
    struct deadlines deadlines = started(600000);
    deadlines_lease(&deadlines, maybe_of(START_MS + 1000), START_MS);
    assert_next_action(&deadlines, 1000, DUE_FREEZE);
    deadlines.desired.suspended = true;
    deadlines_lease(&deadlines, maybe_of(START_MS + 900000), START_MS + 8000);
    assert_action(&deadlines, 8000, DUE_NONE);
    deadlines.desired.suspended = false;
    assert_action(&deadlines, 50000, DUE_THAW);
    assert_int_equal(deadlines.cut_off_ms, 7000);
}

TEST(a_sigterm_that_is_no_stop_gives_grace_for_kill_wait)
{
    struct deadlines deadlines = started(600000);
    assert_false(deadlines_is_in_grace(&deadlines));
    deadlines_note_sigterm(&deadlines, START_MS);
    assert_true(deadlines_is_in_grace(&deadlines));
    assert_next_action(&deadlines, 30000, DUE_NONE);
    assert_false(deadlines_is_in_grace(&deadlines));
}
