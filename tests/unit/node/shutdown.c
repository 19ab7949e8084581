#include "unit.h"

#include "node/exec/shutdown.h"

#define BIT(signal) (UINT64_C(1) << ((signal)-1))

enum {
    END_MS = 1000000,
    HOUR_MS = 3600 * 1000,
};

static int64_t wait_ms(struct shutdown_watch watch, struct script_end end)
{
    shutdown_note_end(&watch, &end, END_MS);
    return maybe_or(watch.wait_until_ms, END_MS) - END_MS;
}

TEST(an_ordinary_jobs_end_is_taken_at_once)
{
    struct shutdown_watch watch = { 0 };
    shutdown_note_end(&watch, &(struct script_end){ .ran_ms = HOUR_MS, .left_processes = true }, END_MS);
    assert_int_equal(shutdown_judge(&watch, true, END_MS), SHUTDOWN_NO);
}

TEST(the_wait_follows_the_signs_of_a_shutdown)
{
    struct shutdown_watch quiet = { 0 };
    struct process trapping = { .caught_signals = BIT(SIGTERM) };
    struct process tidying = { .caught_signals = BIT(SIGTERM) | BIT(SIGVTALRM) };
    assert_int_equal(wait_ms(quiet, (struct script_end){ trapping, .left_processes = true }), 1000);
    assert_int_equal(wait_ms(quiet, (struct script_end){ trapping, .ran_ms = HOUR_MS }), 250);
    assert_int_equal(wait_ms(quiet, (struct script_end){ trapping, .ran_ms = 20 }), 20);
    assert_int_equal(wait_ms(quiet, (struct script_end){ tidying, .ran_ms = 1000 }), 20);
    assert_int_equal(wait_ms(quiet, (struct script_end){ .outcome = { 143 }, .ran_ms = HOUR_MS }), 250);
    assert_int_equal(wait_ms((struct shutdown_watch){ maybe_of(END_MS - 5) }, (struct script_end){ 0 }),
                     1000);
    assert_int_equal(wait_ms((struct shutdown_watch){ maybe_of(END_MS - 5000) }, (struct script_end){ 0 }),
                     0);
}

static enum shutdown_verdict verdict_after(int64_t ms, bool could_survive, bool agent_has_gone)
{
    struct shutdown_watch watch = { 0 };
    shutdown_note_sigterm(&watch, could_survive, END_MS - ms);
    watch.agent_has_gone = agent_has_gone;
    shutdown_note_end(&watch, &(struct script_end){ 0 }, END_MS);
    return shutdown_judge(&watch, false, END_MS + 1000);
}

TEST(a_shepherds_sigterm_counts_only_if_the_job_may_have_had_one_too)
{
    assert_int_equal(verdict_after(10, false, true), SHUTDOWN_YES);
    assert_int_equal(verdict_after(60000, true, true), SHUTDOWN_YES);
    assert_int_equal(verdict_after(60000, false, true), SHUTDOWN_NO);
    assert_int_equal(verdict_after(HOUR_MS, true, true), SHUTDOWN_NO);
    assert_int_equal(verdict_after(10, true, false), SHUTDOWN_NO);
}
