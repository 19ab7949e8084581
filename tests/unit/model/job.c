/* job.c: tests of job references, job filters and the figures that are derived from a job. */
#include "model/job_filter.h"

#include "unit.h"

static bool names(const char *text, struct job job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_ref ref;
    assert_true(job_ref_parse(&arena, text, &ref, &(struct error){ 0 }));
    return job_ref_names(&ref, &job);
}

TEST(a_reference_names_a_job_a_whole_array_or_some_tasks)
{
    struct job task = { .id = 12, .array_id = 10, .task = maybe_of(4) };
    struct job block = { .id = 10, .array_id = 10, .tasks = "5-9" };
    assert_true(names("12", task) && names("10", task) && names("10_4", task) && names("10_*", task));
    assert_true(names("10_[3-5%2]", task) && names("10_[3-5]", block));
    assert_false(names("10_5", task) || names("12_4", task) || names("10_4", block) || names("11", block));
}

TEST(an_unreadable_reference_is_refused)
{
    static const char *const texts[] = { "", "0", "x", "1x", "1_", "1_[]", "1_[2", "1_x", "-1", "1_[2]3]" };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        assert_false(job_ref_parse(&arena, texts[i], &(struct job_ref){ 0 }, &(struct error){ 0 }));
    }
}

TEST(a_job_must_meet_every_part_of_a_filter)
{
    struct job job = { .spec = &(struct job_spec){ .uid = 7, .partition = "short,long" } };
    struct job_filter filter = { .uids = { (uint32_t[]){ 3, 7 }, 2, 0 },
                                 .partitions = { (const char *[]){ "long" }, 1, 0 } };
    assert_true(job_filter_admits(&filter, &job));
    filter.states = JOB_STATE_BIT(JOB_RUNNING);
    assert_false(job_filter_admits(&filter, &job));
    job.state = JOB_RUNNING;
    job.allocation = &(struct allocation){ .partition = "short" };
    assert_false(job_filter_admits(&filter, &job));
    job.allocation = &(struct allocation){ .partition = "long" };
    assert_true(job_filter_admits(&filter, &job));
}

TEST(elapsed_time_leaves_out_suspensions)
{
    struct allocation allocation = { .start_ms = 1000, .suspended_ms = 200 };
    struct job job = { .allocation = &allocation };
    assert_int_equal(job_elapsed_ms(&job, 5000), 3800);
    assert_int_equal(job_elapsed_ms(&job, 0), 0); /* The clock was set back. */
    allocation.suspended_since_ms = maybe_of(3000);
    assert_int_equal(job_elapsed_ms(&job, 5000), 1800);
}

TEST(only_a_completed_job_gives_its_waiter_success)
{
    struct allocation failed = { .outcome = &(struct outcome){ .exit_code = 3 } };
    assert_int_equal(job_wait_status(&(struct job){ .state = JOB_COMPLETED }), 0);
    assert_int_equal(job_wait_status(&(struct job){ .state = JOB_CANCELLED }), 1);
    assert_int_equal(job_wait_status(&(struct job){ .state = JOB_FAILED, .allocation = &failed }), 3);
}

TEST(every_state_and_reason_has_a_name_even_from_a_newer_release)
{
    for (unsigned number = 0; number < 100; number++) {
        assert_non_null(job_state_name(number));
        assert_non_null(job_state_code(number));
        assert_non_null(job_reason_name(number));
    }
}
