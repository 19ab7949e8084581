/* Tests of job arrays. */
#include "core/fixture.h"

static uint64_t task_id(struct fixture *f, uint64_t array, int64_t task)
{
    map_each (entry, &f->live_jobs) {
        const struct job *job = entry->value;
        if (job->array_id == array && job->task.set && job->task.value == task)
            return job->id;
    }
    fail_msg("task %" PRId64 " has no job of its own", task);
    return 0;
}

TEST(a_million_waiting_tasks_are_one_record)
{
    FIXTURE(f, "NodeName=n1 CPUs=2");
    submit(f, .array = "0-999999");
    assert_int_equal(f->live_jobs.count, 3);
    assert_int_equal(core_job_counts(f->core).pending, 999998);
    assert_string_equal(job_of(f, 1)->tasks, "2-999999");
}

TEST(a_throttle_holds_across_a_restart_and_lets_other_jobs_by)
{
    FIXTURE(f, "NodeName=n1 CPUs=8");
    submit(f, .array = "1-5", .throttle = 2);
    restart(f);
    connect_node(f, "n1", "first", "2 3");
    expect_waiting(f, 1, REASON_ARRAY_THROTTLE);
    uint64_t other = submit(f);
    expect_state(f, other, JOB_RUNNING);
    finish(f, 2, 0);
    assert_int_equal(core_job_counts(f->core).running, 3);
}

TEST(tasks_are_cancelled_out_of_the_middle_of_a_block)
{
    FIXTURE(f, "NodeName=n1 CPUs=1");
    submit(f, .array = "1-10", .hold = true);
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1_[4-6]"), ERR_NONE);
    assert_string_equal(job_of(f, 1)->tasks, "1-3,7-10");
    assert_string_equal(f->history.items[0].tasks, "4-6");
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1_5"), ERR_JOB_ENDED);
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1_50"), ERR_NO_JOB);
}

TEST(one_failed_task_fails_the_array_and_only_its_own_counterpart)
{
    FIXTURE(f, "NodeName=n1 CPUs=8");
    submit(f, .array = "0-1");
    uint64_t whole = submit_after(f, "afterok:1"), twins = submit_after(f, "aftercorr:1", .array = "0-1");
    finish(f, task_id(f, 1, 1), 0);
    expect_state(f, task_id(f, twins, 1), JOB_RUNNING);
    finish(f, task_id(f, 1, 0), 1);
    expect_waiting(f, whole, REASON_DEPENDENCY_NEVER);
    assert_int_equal(core_job_counts(f->core).running, 1);
}

TEST(an_array_has_started_with_its_last_task_and_ended_with_its_last)
{
    FIXTURE(f, "NodeName=n1 CPUs=8");
    submit(f, .array = "0-2", .throttle = 2);
    uint64_t started = submit_after(f, "after:1"), ended = submit_after(f, "afterok:1");
    uint64_t unpaired = submit_after(f, "aftercorr:1", .array = "7-8");
    expect_waiting(f, started, REASON_DEPENDENCY);
    finish(f, task_id(f, 1, 0), 0);
    expect_state(f, started, JOB_RUNNING);
    finish(f, task_id(f, 1, 1), 0);
    expect_waiting(f, ended, REASON_DEPENDENCY);
    expect_waiting(f, unpaired, REASON_DEPENDENCY);
    finish(f, task_id(f, 1, 2), 0);
    expect_state(f, ended, JOB_RUNNING);
    expect_state(f, unpaired, JOB_RUNNING);
}
