#include "client/use_report.h"

#include "base/size.h"
#include "unit.h"

TEST(a_report_counts_the_part_of_a_job_that_lies_in_its_period)
{
    const int64_t hour_ms = INT64_C(3600) * 1000;
    struct outcome outcome = { .usage = { USAGE_CGROUP_V2, .user_us = 4000 * hour_ms,
                                          .memory_peak_bytes = 2 * GIB } };
    struct node_alloc alloc = { "n1", 1, 4, 8 * GIB };
    struct allocation allocation = { .node_allocs = { .items = &alloc, .count = 1 }, .outcome = &outcome };
    struct job job = { .state = JOB_TIMEOUT,
                       .end_ms = maybe_of(4 * hour_ms),
                       .allocation = &allocation,
                       .spec = &(struct job_spec){ 0 } };
    struct use_row row = { 0 };
    use_row_add(&row, &job, 3 * hour_ms, 9 * hour_ms);
    assert_int_equal(row.failed, 1);
    assert_float_equal(row.cpu.allocated, 4, 1e-6);
    assert_float_equal(row.cpu.used, 1, 1e-6);
    assert_float_equal(row.cpu.wasted, 3, 1e-6);
    assert_float_equal(row.memory.wasted, 6, 1e-6);

    outcome.usage = (struct usage){ 0 };
    use_row_add(&row, &job, 0, hour_ms);
    assert_float_equal(row.cpu.allocated, 8, 1e-6);
    assert_float_equal(row.cpu.wasted, 3, 1e-6);
}
