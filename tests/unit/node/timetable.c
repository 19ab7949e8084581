#include "unit.h"

#include "base/duration.h"
#include "node/shepherd/timetable.h"

#include <signal.h>

enum {
    START_MS = 1000000
};

static struct timetable started(int64_t limit_ms)
{
    struct timetable timetable = { .kill_wait_s = 30 };
    timetable_set_desired(&timetable, &(struct desired_state){ .time_limit_ms = maybe_of(limit_ms) });
    timetable_start(&timetable, START_MS);
    return timetable;
}

static void assert_duty(struct timetable *timetable, int64_t after_ms, enum duty expected)
{
    assert_int_equal(timetable_take_duty(timetable, START_MS + after_ms), expected);
    assert_int_equal(timetable_take_duty(timetable, START_MS + after_ms), DUTY_NONE);
}

static void assert_next_duty(struct timetable *timetable, int64_t after_ms, enum duty expected)
{
    assert_int_equal(maybe_or(timetable_next_ms(timetable), 0), START_MS + after_ms);
    assert_duty(timetable, after_ms - 1, DUTY_NONE);
    assert_duty(timetable, after_ms, expected);
}

TEST(a_run_at_its_limit_is_terminated_and_later_killed)
{
    struct timetable timetable = started(60000);
    assert_next_duty(&timetable, 60000, DUTY_TERMINATE);
    assert_int_equal(timetable.stop, STOP_TIME_LIMIT);
    assert_next_duty(&timetable, 90000, DUTY_KILL);
    assert_false(timetable_next_ms(&timetable).set);
}

TEST(a_run_without_a_limit_has_nothing_due)
{
    struct timetable timetable = { .warning = { SIGUSR1, 60, true } };
    assert_false(timetable_next_ms(&timetable).set);
    assert_duty(&timetable, 0, DUTY_NONE);
}

TEST(grace_moves_the_end_but_not_the_warning)
{
    struct timetable timetable = started(60000);
    timetable.warning = (struct limit_warning){ SIGUSR1, 10, true };
    timetable.over_time_s = DURATION_UNLIMITED;
    assert_next_duty(&timetable, 50000, DUTY_WARN);
    assert_duty(&timetable, 1000000000, DUTY_NONE);
    timetable.over_time_s = 120;
    assert_next_duty(&timetable, 180000, DUTY_TERMINATE);
}

TEST(the_clock_stands_still_while_a_run_is_suspended)
{
    struct timetable timetable = started(60000);
    timetable_set_desired(&timetable,
                          &(struct desired_state){ .suspended = true, .time_limit_ms = maybe_of(60000) });
    assert_duty(&timetable, 10000, DUTY_FREEZE);
    assert_false(timetable_next_ms(&timetable).set);
    timetable_set_desired(&timetable, &(struct desired_state){ .time_limit_ms = maybe_of(60000) });
    assert_duty(&timetable, 510000, DUTY_THAW);
    assert_next_duty(&timetable, 560000, DUTY_TERMINATE);
}

TEST(a_warning_is_repeated_only_for_a_later_limit)
{
    struct timetable timetable = started(60000);
    timetable.warning = (struct limit_warning){ SIGUSR1, 20, true };
    assert_next_duty(&timetable, 40000, DUTY_WARN);
    timetable_set_desired(&timetable, &(struct desired_state){ .time_limit_ms = maybe_of(55000) });
    assert_duty(&timetable, 41000, DUTY_NONE);
    timetable_set_desired(&timetable, &(struct desired_state){ .time_limit_ms = maybe_of(120000) });
    assert_next_duty(&timetable, 100000, DUTY_WARN);
}

TEST(a_warning_that_is_due_at_once_lets_the_script_set_its_trap)
{
    struct timetable timetable = started(60000);
    timetable.warning = (struct limit_warning){ SIGUSR1, 90, true };
    assert_next_duty(&timetable, 2000, DUTY_WARN);
}

TEST(a_stop_is_given_once_and_keeps_its_first_cause)
{
    struct timetable timetable = started(60000);
    timetable_set_desired(&timetable, &(struct desired_state){ .stop = STOP_REQUEUE, .suspended = true });
    timetable_set_desired(&timetable, &(struct desired_state){ 0 });
    assert_duty(&timetable, 5, DUTY_TERMINATE);
    timetable_set_desired(&timetable, &(struct desired_state){ .stop = STOP_CANCEL });
    assert_next_duty(&timetable, 30005, DUTY_KILL);
    assert_int_equal(timetable.stop, STOP_REQUEUE);
}

static void renew(struct timetable *timetable, int64_t after_ms, int64_t until_ms)
{
    timetable_lease(timetable, maybe_of(START_MS + until_ms), START_MS + after_ms);
}

TEST(a_run_is_frozen_from_the_end_of_its_lease_until_the_next_and_loses_no_time)
{
    struct timetable timetable = started(60000);
    renew(&timetable, 0, 10000);
    assert_next_duty(&timetable, 10000, DUTY_FREEZE);
    assert_false(timetable_next_ms(&timetable).set);
    renew(&timetable, 25000, 500000);
    assert_duty(&timetable, 25000, DUTY_THAW);
    assert_next_duty(&timetable, 75000, DUTY_TERMINATE);
}

TEST(a_run_that_is_stopped_without_a_lease_never_runs_again_even_if_one_follows)
{
    struct timetable timetable = started(60000);
    renew(&timetable, 0, 10000);
    assert_next_duty(&timetable, 10000, DUTY_FREEZE);
    timetable_set_desired(&timetable, &(struct desired_state){ .stop = STOP_NODE_LOST });
    renew(&timetable, 25000, 500000);
    assert_duty(&timetable, 25000, DUTY_KILL);
    assert_int_equal(timetable.stop, STOP_NODE_LOST);
}

TEST(the_grace_of_a_stopped_run_ends_with_its_lease)
{
    struct timetable timetable = started(5000);
    renew(&timetable, 0, 10000);
    assert_next_duty(&timetable, 5000, DUTY_TERMINATE);
    assert_next_duty(&timetable, 10000, DUTY_KILL);
}

TEST(notice_gives_a_run_its_warning_and_no_more_time_than_it_asked_for)
{
    struct timetable timetable = started(600000);
    timetable.warning = (struct limit_warning){ SIGUSR1, 5, true };
    assert_int_equal(timetable_cause(&timetable), STOP_NONE);
    timetable_notice(&timetable, 20, START_MS + 1000);
    assert_duty(&timetable, 1000, DUTY_WARN);
    assert_int_equal(timetable_cause(&timetable), STOP_NODE_LOST);
    timetable_notice(&timetable, 20, START_MS + 2000);
    assert_next_duty(&timetable, 6000, DUTY_TERMINATE);
    assert_int_equal(timetable.stop, STOP_NODE_LOST);
}

TEST(notice_stops_a_run_that_has_no_warning_at_once)
{
    struct timetable timetable = started(600000);
    timetable_notice(&timetable, 20, START_MS + 1000);
    assert_duty(&timetable, 1000, DUTY_TERMINATE);
    assert_int_equal(timetable.stop, STOP_NODE_LOST);
}

TEST(only_time_frozen_for_want_of_a_lease_counts_as_cut_off)
{
    struct timetable timetable = started(600000);
    timetable_lease(&timetable, maybe_of(START_MS + 1000), START_MS);
    assert_next_duty(&timetable, 1000, DUTY_FREEZE);
    timetable.desired.suspended = true;
    timetable_lease(&timetable, maybe_of(START_MS + 900000), START_MS + 8000);
    assert_duty(&timetable, 8000, DUTY_NONE);
    timetable.desired.suspended = false;
    assert_duty(&timetable, 50000, DUTY_THAW);
    assert_int_equal(timetable.cut_off_ms, 7000);
}

TEST(a_sigterm_that_is_no_stop_gives_grace_for_kill_wait)
{
    struct timetable timetable = started(600000);
    assert_false(timetable_is_in_grace(&timetable));
    timetable_note_sigterm(&timetable, START_MS);
    assert_true(timetable_is_in_grace(&timetable));
    assert_next_duty(&timetable, 30000, DUTY_NONE);
    assert_false(timetable_is_in_grace(&timetable));
}
