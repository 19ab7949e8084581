/* Tests of jobs that reserve no memory. */
#include "base/size.h"
#include "core/accounting.h"
#include "core/fixture.h"
#include "core/memory_use.h"

#define ONE_NODE "NodeName=n1 CPUs=4 RealMemory=1000\n"
#define MEM(mib) .spec.resources.memory = { MEMORY_PER_NODE, (mib)*MIB }
#define MINUTES(count) .spec.time_limit_s = { true, 60 * (count) }

static void report(struct fixture *f, const char *node, uint64_t job, uint64_t mib)
{
    core_note_memory_use(f->core, f->now_ms, node,
                         &(struct memory_report){ { &(struct memory_use){ job, 1, mib * MIB }, 1 } });
    settle(f);
}

static void set_quota(struct fixture *f, uint64_t mb)
{
    struct qos qos = { "capped", .quotas = { &(struct quota){ SCOPE_GROUP, MEASURE_MEMORY_MB, mb }, 1 } };
    struct account_command command = { .put_qos = { &qos, 1 } };
    command.revision = core_list_accounts(f->core, f->now_ms, &f->arena, &(association_usage_vector){ 0 },
                                          &(qos_vector){ 0 });
    assert_true(core_change_accounts(f->core, f->now_ms, &root_caller, &command, &f->err));
    settle(f);
}

TEST(measured_use_is_in_the_way_until_it_falls)
{
    FIXTURE(f, ONE_NODE);
    uint64_t user = submit(f, MINUTES(60));
    report(f, "n1", user, 600);
    uint64_t fits = submit(f, MEM(400)), waits = submit(f, MEM(300));
    expect_state(f, fits, JOB_RUNNING);
    expect_waiting(f, waits, REASON_RESOURCES);
    report(f, "n1", user, 300);
    expect_state(f, waits, JOB_RUNNING);
}

TEST(a_node_cannot_report_for_a_job_that_reserves_or_runs_elsewhere)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=4 RealMemory=1000");
    uint64_t reserving = submit(f, MEM(100)), other = submit(f);
    report(f, "n1", reserving, 900);
    report(f, "n2", other, 900);
    assert_string_equal(nodes_of(f, submit(f, MEM(900))), "n1");
    assert_string_equal(nodes_of(f, submit(f, MEM(1000))), "n2");
}

TEST(a_job_that_reserves_none_goes_where_memory_is_left)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=2 RealMemory=1000");
    submit(f, MEM(950));
    assert_string_equal(nodes_of(f, submit(f)), "n2");
    submit(f);
    assert_string_equal(nodes_of(f, submit(f)), "n1");
}

TEST(a_stream_of_jobs_that_reserve_none_cannot_starve_one_that_needs_all)
{
    FIXTURE(f, ONE_NODE);
    uint64_t first = submit(f, MINUTES(10));
    report(f, "n1", first, 100);
    uint64_t whole = submit(f, MEM(1000), MINUTES(10)), next = submit(f, MINUTES(20));
    expect_state(f, next, JOB_PENDING);
    finish(f, first, 0);
    expect_state(f, whole, JOB_RUNNING);
    expect_state(f, next, JOB_PENDING);
}

TEST(measured_use_counts_against_a_quota_until_the_job_ends)
{
    FIXTURE(f, ONE_NODE);
    set_quota(f, 300);
    uint64_t user = submit(f, .spec.qos = "capped");
    report(f, "n1", user, 290);
    uint64_t reserving = submit(f, .spec.qos = "capped", MEM(200)), other = submit(f, .spec.qos = "capped");
    assert_string_equal(job_reason_name(job_of(f, reserving)->reason), "QOSGrpMemLimit");
    assert_string_equal(job_reason_name(job_of(f, other)->reason), "QOSGrpMemLimit");
    finish(f, user, 0);
    expect_state(f, reserving, JOB_RUNNING);
    expect_state(f, other, JOB_RUNNING);
}
