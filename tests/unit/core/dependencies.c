/* Tests of dependencies between jobs. */
#include "core/fixture.h"

#define MANY_CPUS "NodeName=n1 CPUs=64"

TEST(each_kind_of_dependency_follows_the_outcome)
{
    static const struct {
        const char *kind;
        uint32_t exit_code;
        bool runs;
    } cases[] = {
        { "afterok", 0, true },    { "afterok", 1, false }, { "afternotok", 0, false },
        { "afternotok", 1, true }, { "afterany", 0, true }, { "afterany", 1, true },
    };
    FIXTURE(f, MANY_CPUS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t first = submit(f);
        const char *dependency = arena_printf(&f->arena, "%s:%" PRIu64, cases[i].kind, first);
        uint64_t early = submit_after(f, dependency);
        expect_waiting(f, early, REASON_DEPENDENCY);
        finish(f, first, cases[i].exit_code);
        uint64_t late = submit_after(f, dependency);
        assert_int_equal(job_of(f, early)->state == JOB_RUNNING, cases[i].runs);
        assert_int_equal(job_of(f, late)->state == JOB_RUNNING, cases[i].runs);
    }
}

TEST(a_dependency_on_a_job_that_never_was_is_refused)
{
    FIXTURE(f, MANY_CPUS);
    assert_int_equal(submit_after(f, "afterok:7"), 0);
    assert_int_equal(f->err.code, ERR_DEPENDENCY);
}

TEST(a_requeue_is_not_an_end_for_those_who_wait)
{
    FIXTURE(f, MANY_CPUS);
    submit(f);
    submit_after(f, "afterany:1");
    connect_node(f, "n1", "rebooted", "");
    expect_waiting(f, 2, REASON_DEPENDENCY);
    finish(f, 1, 0);
    expect_state(f, 2, JOB_RUNNING);
}

TEST(verdicts_and_delays_survive_a_restart)
{
    FIXTURE(f, MANY_CPUS);
    submit(f);
    submit(f);
    submit_after(f, "afterok:1:2");
    submit_after(f, "after:1+2");
    finish(f, 1, 0);
    restart(f);
    connect_node(f, "n1", "first", "2");
    finish(f, 2, 0);
    expect_state(f, 3, JOB_RUNNING);
    pass_seconds(f, 119);
    expect_waiting(f, 4, REASON_DEPENDENCY);
    pass_seconds(f, 1);
    expect_state(f, 4, JOB_RUNNING);
}

TEST(singletons_of_one_owner_and_name_take_turns)
{
    FIXTURE(f, MANY_CPUS);
    submit_after(f, "singleton");
    submit_after(f, "singleton");
    submit_after(f, "singleton");
    submit_after(f, "singleton", .spec.uid = OWNER + 1);
    expect_effects(f, "launch 1 n1; launch 4 n1");
    finish(f, 1, 1);
    expect_effects(f, "ack 1 n1; launch 2 n1");
}

TEST(a_long_chain_is_cancelled_without_recursion)
{
    enum {
        LINKS = 20000
    };
    FIXTURE(f, MANY_CPUS);
    submit(f);
    for (int link = 1; link < LINKS; link++)
        submit_after(f, short_text_printf("afterok:%d", link).text, .spec.cancel_if_stranded = maybe_of(1));
    finish(f, 1, 1);
    assert_int_equal(f->history.count, LINKS);
    expect_state(f, LINKS, JOB_CANCELLED);
}

TEST(a_long_list_of_conditions_outlasts_a_restart_whichever_way_it_goes)
{
    for (uint32_t exit_code = 0; exit_code <= 1; exit_code++) {
        FIXTURE(f, "NodeName=n1 CPUs=100");
        const char *dependency = "afterok";
        for (int i = 0; i < 70; i++)
            dependency = arena_printf(&f->arena, "%s:%" PRIu64, dependency, submit(f));
        uint64_t last = submit_after(f, dependency);
        for (uint64_t id = 1; id < 70; id++)
            finish(f, id, id == 30 ? exit_code : 0);
        restart(f);
        connect_node(f, "n1", "first", "70");
        expect_state(f, last, JOB_PENDING);
        finish(f, 70, 0);
        expect_state(f, last, exit_code ? JOB_PENDING : JOB_RUNNING);
    }
}
