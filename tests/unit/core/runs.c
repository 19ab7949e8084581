/* Tests of how attempts start, end and are requeued. */
#include "core/fixture.h"

#define ONE_CPU "NodeName=n1 CPUs=1"
#define TWO_NODES "NodeName=n[1-2] CPUs=1"

TEST(a_repeated_exit_report_frees_the_cpus_once)
{
    FIXTURE(f, ONE_CPU);
    for (int i = 0; i < 3; i++)
        submit(f);
    expect_effects(f, "launch 1 n1");
    report_exit(f, "n1", (struct run_exit){ { 1, 1 } });
    expect_effects(f, "ack 1 n1; launch 2 n1");
    report_exit(f, "n1", (struct run_exit){ { 1, 1 } });
    expect_effects(f, "ack 1 n1");
    expect_waiting(f, 3, REASON_RESOURCES);
    assert_int_equal(f->history.count, 1);
}

TEST(a_report_from_another_node_or_attempt_changes_nothing)
{
    FIXTURE(f, TWO_NODES);
    submit(f);
    report_exit(f, "n2", (struct run_exit){ { 1, 1 } });
    report_exit(f, "n1", (struct run_exit){ { 1, 2 } });
    expect_state(f, 1, JOB_RUNNING);
}

TEST(each_ending_has_its_state)
{
    static const struct {
        struct run_exit report;
        enum job_state state;
    } cases[] = {
        { { .outcome.exit_code = 0 }, JOB_COMPLETED },
        { { .outcome.exit_code = 3 }, JOB_FAILED },
        { { .outcome.signal = 9 }, JOB_FAILED },
        { { .outcome.failure = "no such folder" }, JOB_FAILED },
        { { .stop = STOP_TIME_LIMIT }, JOB_TIMEOUT },
        { { .stop = STOP_CANCEL }, JOB_CANCELLED },
    };
    FIXTURE(f, ONE_CPU);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run_exit report = cases[i].report;
        report.run = (struct run_id){ submit(f), 1 };
        report_exit(f, "n1", report);
        expect_state(f, report.run.job, cases[i].state);
    }
}

TEST(a_node_that_is_slow_to_clean_up_holds_back_only_its_own_alloc)
{
    FIXTURE(f, TWO_NODES);
    submit(f, .spec.resources.min_nodes = 2);
    submit(f);
    submit(f);
    expect_effects(f, "launch 1 n1; launch 1 n2");
    report_exit(f, "n1", (struct run_exit){ { 1, 1 } });
    expect_effects(f, "ack 1 n1; stop 1 n2; launch 2 n1");
    expect_state(f, 1, JOB_COMPLETING);
    report_exit(f, "n2", (struct run_exit){ { 1, 1 }, .stop = STOP_FINISHED });
    expect_effects(f, "ack 1 n2; launch 3 n2");
    expect_state(f, 1, JOB_COMPLETED);
}

TEST(a_launch_that_never_arrived_is_sent_again_and_one_that_did_is_not)
{
    FIXTURE(f, "NodeName=n1 CPUs=2");
    submit(f);
    submit(f);
    take_effects(f);
    restart(f);
    connect_node(f, "n1", "first", "1");
    expect_effects(f, "run 1 n1; launch 2 n1");
    assert_int_equal(job_of(f, 2)->attempt, 1);
    assert_int_equal(submit(f), 3);
}

TEST(after_a_reboot_jobs_are_requeued_or_fail_with_their_node)
{
    FIXTURE(f, "NodeName=n1 CPUs=2");
    submit(f);
    submit(f, .spec.requeue = maybe_of(0));
    connect_node(f, "n1", "second", "");
    expect_state(f, 1, JOB_RUNNING);
    assert_int_equal(job_of(f, 1)->attempt, 2);
    assert_int_equal(f->history.items[0].state, JOB_NODE_FAIL);
    expect_state(f, 2, JOB_NODE_FAIL);
}

TEST(a_cancellation_survives_a_restart_and_outranks_a_requeue)
{
    FIXTURE(f, ONE_CPU);
    submit(f);
    command_as_root(f, VERB_REQUEUE, "1");
    command_as_root(f, VERB_CANCEL, "1");
    restart(f);
    take_effects(f);
    connect_node(f, "n1", "first", "1");
    expect_effects(f, "stop 1 n1");
    finish_stopped(f, 1, STOP_REQUEUE);
    expect_state(f, 1, JOB_CANCELLED);
}

TEST(a_suspended_job_lends_its_cpus_and_stops_its_clock)
{
    FIXTURE(f, ONE_CPU);
    submit(f);
    submit(f);
    pass_seconds(f, 10);
    take_effects(f);
    command_as_root(f, VERB_SUSPEND, "1");
    expect_effects(f, "suspend 1 n1; launch 2 n1");
    pass_seconds(f, 100);
    finish(f, 2, 0);
    command_as_root(f, VERB_RESUME, "1");
    pass_seconds(f, 5);
    assert_int_equal(job_elapsed_ms(job_of(f, 1), f->now_ms), 15000);
}

TEST(nobody_acts_on_anothers_job_or_lifts_an_operators_hold)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .hold = true);
    for (enum job_verb verb = VERB_CANCEL; verb <= VERB_UPDATE; verb++)
        assert_int_equal(command_as_given(f, &other_caller, "1", (struct job_command){ verb }),
                         ERR_PERMISSION);
    command_as_root(f, VERB_HOLD, "1");
    command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_HOLD });
    assert_int_equal(command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_RELEASE }),
                     ERR_PERMISSION);
    expect_waiting(f, 1, REASON_HELD_ADMIN);
}

TEST(an_ended_job_can_be_requeued_under_its_id)
{
    FIXTURE(f, ONE_CPU);
    finish(f, submit(f), 1);
    assert_int_equal(command_as_root(f, VERB_REQUEUE, "1"), ERR_NONE);
    expect_state(f, 1, JOB_RUNNING);
    assert_int_equal(job_of(f, 1)->attempt, 2);
}

TEST(start_times_and_deadlines_need_no_event)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .spec.begin_ms = maybe_of(f->now_ms + 60000));
    submit(f, .hold = true, .spec.deadline_ms = maybe_of(f->now_ms + 90000),
           .spec.time_limit_s = maybe_of(60));
    pass_seconds(f, 59);
    expect_waiting(f, 1, REASON_BEGIN_TIME);
    expect_state(f, 2, JOB_DEADLINE);
    pass_seconds(f, 1);
    expect_state(f, 1, JOB_RUNNING);
}

TEST(a_job_keeps_how_it_spent_its_wait)
{
    FIXTURE(f, ONE_CPU);
    submit(f);
    submit(f);
    submit_after(f, "afterok:1", .hold = true);
    pass_seconds(f, 1);
    command_as_root(f, VERB_RELEASE, "3");
    pass_seconds(f, 2);
    finish(f, 1, 0);
    restart(f);
    connect_node(f, "n1", "first", "2");
    pass_seconds(f, 4);
    finish(f, 2, 0);
    pass_seconds(f, 8);
    finish(f, 3, 0);
    struct wait_times wanted = { .held_ms = 1000, .dependency_ms = 2000, .in_line_ms = 4000 };
    assert_memory_equal(&job_of(f, 3)->waited, &wanted, sizeof wanted);
}

TEST(a_retry_doubles_the_time_up_to_the_partitions_limit_while_dependents_wait)
{
    FIXTURE(f, ONE_CPU "\nPartitionName=p Nodes=n1 Default=YES MaxTime=30");
    submit(f, .spec = { .time_limit_s = maybe_of(600), .retries = 5 });
    submit_after(f, "afterany:1");
    finish_stopped(f, 1, STOP_TIME_LIMIT);
    assert_int_equal(job_of(f, 1)->time_limit_s, 1200);
    finish_stopped(f, 1, STOP_TIME_LIMIT);
    assert_int_equal(job_of(f, 1)->time_limit_s, 1800);
    expect_waiting(f, 2, REASON_DEPENDENCY);
    finish_stopped(f, 1, STOP_TIME_LIMIT);
    expect_state(f, 1, JOB_TIMEOUT);
    expect_state(f, 2, JOB_RUNNING);
}

TEST(retries_run_out)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .spec = { .time_limit_s = maybe_of(60), .retries = 1 });
    finish_stopped(f, 1, STOP_TIME_LIMIT);
    finish_stopped(f, 1, STOP_TIME_LIMIT);
    expect_state(f, 1, JOB_TIMEOUT);
}

TEST(any_oom_kill_is_the_jobs_end_and_a_retry_gets_what_the_node_has)
{
    FIXTURE(f, "NodeName=n1 CPUs=1 RealMemory=1500");
    submit(f, .spec = { .resources.memory = { MEMORY_PER_NODE, 1000 << 20 }, .retries = 3 });
    struct outcome killed = { .usage = { USAGE_SAMPLED, .oom_kills = 1 } };
    report_exit(f, "n1", (struct run_exit){ { 1, 1 }, .outcome = killed });
    assert_int_equal(job_memory_bytes(job_of(f, 1)), 1500 << 20);
    report_exit(f, "n1", (struct run_exit){ { 1, 2 }, .outcome = killed });
    expect_state(f, 1, JOB_OUT_OF_MEMORY);
    assert_int_equal(f->history.items[0].state, JOB_OUT_OF_MEMORY);
}

TEST(a_job_that_is_cancelled_while_it_cleans_up_never_runs_again)
{
    static const struct run_exit endings[] = {
        { .stop = STOP_TIME_LIMIT },
        { .outcome.usage = { USAGE_SAMPLED, .oom_kills = 1 } },
        { .outcome.exit_code = 7 },
        { .outcome.exit_code = 8 },
    };
    FIXTURE(f, "NodeName=n[1-2] CPUs=1 RealMemory=1000\nRequeueExit=7\nRequeueExitHold=8");
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct run_exit report = endings[i];
        uint64_t id =
            submit(f, .spec = { .resources = { .min_nodes = 2, .memory = { MEMORY_PER_NODE, 100 << 20 } },
                                .time_limit_s = maybe_of(60),
                                .retries = 1 });
        report.run = (struct run_id){ id, 1 };
        report_exit(f, "n1", report);
        assert_int_equal(command_as_root(f, VERB_CANCEL, short_text_printf("%" PRIu64, id).text), ERR_NONE);
        restart(f);
        connect_node(f, "n1", "first", "");
        connect_node(f, "n2", "first", short_text_printf("%" PRIu64, id).text);
        report_exit(f, "n2", (struct run_exit){ report.run, .stop = STOP_FINISHED });
        expect_state(f, id, JOB_CANCELLED);
    }
}

TEST(a_cancellation_that_comes_after_the_script_has_succeeded_changes_nothing)
{
    FIXTURE(f, TWO_NODES);
    submit(f, .spec.resources.min_nodes = 2);
    report_exit(f, "n1", (struct run_exit){ { 1, 1 } });
    command_as_root(f, VERB_CANCEL, "1");
    report_exit(f, "n2", (struct run_exit){ { 1, 1 }, .stop = STOP_FINISHED });
    expect_state(f, 1, JOB_COMPLETED);
}

TEST(an_operators_hold_outlasts_a_cancellation_and_the_owners_requeue)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .hold = true);
    command_as_root(f, VERB_HOLD, "1");
    for (enum job_verb verb = VERB_REQUEUE; verb <= VERB_REQUEUE_HOLD; verb++) {
        command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_CANCEL });
        assert_int_equal(command_as_given(f, &owner_caller, "1", (struct job_command){ verb }), ERR_NONE);
        expect_waiting(f, 1, REASON_HELD_ADMIN);
    }
}

TEST(an_ended_job_comes_back_only_if_it_could_be_submitted)
{
    static const struct {
        const char *config;
        enum error_code refusal;
    } cases[] = {
        { ONE_CPU "\nPartitionName=p Nodes=n1 Default=YES RootOnly=YES", ERR_PERMISSION },
        { ONE_CPU "\nPartitionName=p Nodes=n1 Default=YES MaxTime=1", ERR_TIME_LIMIT },
        { ONE_CPU "\nPartitionName=p Nodes=n1 Default=YES\nMaxJobsPerUser=1", ERR_TOO_MANY_JOBS },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FIXTURE(f, ONE_CPU "\nPartitionName=p Nodes=n1 Default=YES");
        finish(f, submit(f, .spec.time_limit_s = maybe_of(600)), 0);
        submit(f);
        f->config_text = cases[i].config;
        restart(f);
        assert_int_equal(command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_REQUEUE }),
                         cases[i].refusal);
        expect_state(f, 1, JOB_COMPLETED);
    }
}

TEST(a_cancellation_outranks_grid_engines_status_99)
{
    FIXTURE(f, TWO_NODES);
    submit(f, .spec = { .resources.min_nodes = 2,
                        .qsub = &(struct qsub_spec){ .dialect = DIALECT_GRID_ENGINE } });
    finish(f, 1, 99);
    report_exit(f, "n1", (struct run_exit){ { 1, 2 }, .outcome.exit_code = 99 });
    command_as_root(f, VERB_CANCEL, "1");
    report_exit(f, "n2", (struct run_exit){ { 1, 2 }, .stop = STOP_FINISHED });
    expect_state(f, 1, JOB_CANCELLED);
}
