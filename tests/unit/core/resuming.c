/* Tests of --resume and --max-fails, which decide what follows the end of an attempt. */
#include "core/fixture.h"

#define ONE_CPU "NodeName=n1 CPUs=1"

static void end_after_warning(struct fixture *f, uint64_t id, enum warning_result warning, uint32_t exit_code)
{
    report_exit(
        f, "n1",
        (struct run_exit){ { id, job_of(f, id)->attempt }, .outcome = { exit_code, .warning = warning } });
}

TEST(a_job_resumes_with_the_same_limit_and_its_dependant_waits_for_the_last_attempt)
{
    FIXTURE(f, "NodeName=n1 CPUs=2");
    submit(f, .spec = { .time_limit_s = maybe_of(60), .resumes = 5 });
    submit_after(f, "afterany:1", .hold = false);
    end_after_warning(f, 1, WARNING_DELIVERED, 0);
    end_after_warning(f, 1, WARNING_DELIVERED, 138);
    finish_stopped(f, 1, STOP_TIME_LIMIT);
    assert_int_equal(job_of(f, 1)->attempt, 4);
    assert_int_equal(job_of(f, 1)->time_limit_s, 60);
    expect_waiting(f, 2, REASON_DEPENDENCY);
    finish(f, 1, 0);
    expect_state(f, 1, JOB_COMPLETED);
    expect_state(f, 2, JOB_RUNNING);
}

TEST(a_job_that_saves_its_work_with_no_resume_left_has_not_completed)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .spec = { .time_limit_s = maybe_of(60), .resumes = 1 });
    submit_after(f, "afterok:1", .hold = false);
    end_after_warning(f, 1, WARNING_DELIVERED, 0);
    restart(f);
    connect_node(f, "n1", "first", "");
    end_after_warning(f, 1, WARNING_DELIVERED, 0);
    expect_state(f, 1, JOB_TIMEOUT);
    expect_waiting(f, 2, REASON_DEPENDENCY_NEVER);
}

TEST(a_job_does_not_resume_unless_it_asked_to_and_was_warned)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .spec.resumes = 3);
    end_after_warning(f, 1, WARNING_REACHED_NOBODY, 0);
    expect_state(f, 1, JOB_COMPLETED);
    submit(f, .spec.resumes = 3);
    finish(f, 2, 1);
    expect_state(f, 2, JOB_FAILED);
    submit(f, .spec.resumes = 0);
    end_after_warning(f, 3, WARNING_DELIVERED, 0);
    expect_state(f, 3, JOB_COMPLETED);
}

TEST(a_cancelled_job_does_not_resume)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .spec.resumes = 3);
    command_as_root(f, VERB_CANCEL, "1");
    end_after_warning(f, 1, WARNING_DELIVERED, 0);
    expect_state(f, 1, JOB_CANCELLED);
}

TEST(an_array_starts_no_more_tasks_once_enough_have_failed)
{
    FIXTURE(f, "NodeName=n1 CPUs=2");
    submit(f, .array = "1-1000", .spec.max_fails = 2);
    finish(f, 2, 1);
    command_as_root(f, VERB_CANCEL, "1_[900-999]");
    restart(f);
    connect_node(f, "n1", "first", "3 4");
    expect_state(f, 1, JOB_PENDING);
    finish(f, 3, 1);
    expect_state(f, 1, JOB_CANCELLED);
    assert_int_equal(job_of(f, 1)->reason, REASON_MAX_FAILS);
    expect_state(f, 4, JOB_RUNNING);
    assert_int_equal(core_job_counts(f->core).pending, 0);

    command_as_root(f, VERB_REQUEUE, "1_1");
    expect_state(f, 2, JOB_RUNNING);
}
