/* Tests of heterogeneous jobs, whose parts wait, start and end together. */
#include "core/het_jobs.h"
#include "core/accounting.h"
#include "core/fixture.h"
#include "core/node_events.h"
#include "core/pools.h"
#include "seeded.h"

#include <signal.h>
#include <string.h>

#define NODES(count) "NodeName=n[1-" #count "] CPUs=4 RealMemory=4000\n"
#define TWO_KINDS                                                              \
    "NodeName=n1 CPUs=4 RealMemory=4000\nNodeName=g1 CPUs=4 RealMemory=4000\n" \
    "PartitionName=cpu Nodes=n1 Default=YES\nPartitionName=gpu Nodes=g1\n"
#define TIERS(mode)                                                                                 \
    "PreemptType=preempt/partition_prio\nPartitionName=low Nodes=ALL Default=YES PreemptMode=" mode \
    "\nPartitionName=high Nodes=ALL PriorityTier=2\n"
#define MINUTES(count) .spec.time_limit_s = { true, INT64_C(60) * (count) }
#define CPUS(count) .spec.resources.cpus_per_task = (count)
#define IN(name) .spec.partition = (name)
#define ANY .spec.name = "job"

static uint64_t submit_list(struct fixture *f, submission_vector parts)
{
    struct admission admission;
    vector_each (part, &parts) {
        part->spec.uid = OWNER;
        part->spec.work_dir = "/work";
        part->spec.name = "job";
    }
    bool taken = core_submit_parts(f->core, f->now_ms, &owner_caller, &parts, &f->ended_jobs, false,
                                   &f->arena, &admission, &f->err);
    settle(f);
    return taken ? admission.id : 0;
}

#define submit_parts(f, ...)                                          \
    submit_list(                                                      \
        f, (submission_vector){ (struct submission[]){ __VA_ARGS__ }, \
                                sizeof((struct submission[]){ __VA_ARGS__ }) / sizeof(struct submission) })

#define expect_both(f, id, state) (expect_state(f, id, state), expect_state(f, (id) + 1, state))

static void stop_both(struct fixture *f, uint64_t id, enum stop_cause cause)
{
    finish_stopped(f, id, cause);
    finish_stopped(f, id + 1, cause);
}

static void limit_user(struct fixture *f, enum measure measure, uint64_t max)
{
    struct qos qos = { "normal", .quotas = { &(struct quota){ SCOPE_USER, measure, max }, 1 } };
    struct account_command command = { .put_qos = { &qos, 1 } };
    command.revision = core_list_accounts(f->core, f->now_ms, &f->arena, &(association_usage_vector){ 0 },
                                          &(qos_vector){ 0 });
    assert_true(core_change_accounts(f->core, f->now_ms, &root_caller, &command, &f->err));
    settle(f);
}

TEST(no_part_starts_until_all_can)
{
    FIXTURE(f, TWO_KINDS);
    uint64_t other = submit(f, IN("gpu"), CPUS(4)), id = submit_parts(f, { ANY }, { IN("gpu") });
    expect_effects(f, "launch 1 g1");
    expect_waiting(f, id, REASON_RESOURCES);
    expect_waiting(f, id + 1, REASON_RESOURCES);
    restart(f);
    connect_node(f, "n1", "first", "");
    connect_node(f, "g1", "first", "1");
    expect_both(f, id, JOB_PENDING);
    finish(f, other, 0);
    expect_both(f, id, JOB_RUNNING);
    assert_string_equal(job_label(&f->arena, job_of(f, id + 1)), "2+1");
}

TEST(all_parts_end_with_the_script_and_share_its_status)
{
    FIXTURE(f, NODES(3));
    uint64_t id = submit_parts(f, { ANY }, { ANY }), next = submit_after(f, "afterany:1", ANY);
    finish(f, id, 3);
    expect_both(f, id, JOB_COMPLETING);
    expect_waiting(f, next, REASON_DEPENDENCY);
    restart(f);
    finish_stopped(f, id + 1, STOP_FINISHED);
    expect_both(f, id, JOB_FAILED);
    assert_int_equal(job_wait_status(job_of(f, id + 1)), 3);
    assert_int_not_equal(job_of(f, next)->reason, REASON_DEPENDENCY);
}

TEST(parts_that_could_never_run_together_are_refused)
{
    FIXTURE(f, NODES(2) "Licenses=solver:3\n");
    assert_int_equal(submit_parts(f, { ANY }, { ANY }, { ANY }), 0);
    assert_non_null(strstr(f->err.text, "before part 2"));
    assert_int_equal(submit_parts(f, { ANY }, { CPUS(5) }), 0);
    assert_non_null(strstr(f->err.text, "part 1: "));
    const gres_vector two = { &(struct gres){ "solver", NULL, 2 }, 1 };
    assert_int_equal(submit_parts(f, { .spec.resources.licenses = two }, { .spec.resources.licenses = two }),
                     0);
    assert_non_null(strstr(f->err.text, "4 of licence solver"));
    assert_int_equal(submit_parts(f, { .array = "1-2" }, { ANY }), 0);
    assert_int_equal(submit(f, ANY), 1);
}

/* Each part may use a random set of nodes. Trying every assignment says whether all can have one. */
static bool can_be_matched(const uint32_t *allowed, size_t count, uint32_t taken)
{
    for (uint32_t node = 1; count && node <= allowed[0]; node <<= 1) {
        if (allowed[0] & node & ~taken && can_be_matched(allowed + 1, count - 1, taken | node))
            return true;
    }
    return !count;
}

TEST(parts_of_one_node_start_whenever_some_assignment_exists)
{
    enum {
        COUNT = 5
    };
    uint64_t seed = 1;
    for (int turn = 0; turn < 200; turn++) {
        FIXTURE(f, NODES(5));
        uint32_t allowed[COUNT];
        struct submission parts[COUNT] = { 0 };
        for (size_t i = 0; i < COUNT; i++) {
            string_vector excluded = { 0 };
            allowed[i] = 1U << seeded_below(&seed, COUNT);
            allowed[i] |= 1U << seeded_below(&seed, COUNT);
            for (uint32_t node = 0; node < COUNT; node++) {
                if (!(allowed[i] >> node & 1))
                    arena_push(&f->arena, &excluded, arena_printf(&f->arena, "n%u", node + 1));
            }
            parts[i].spec.resources.exclude = text_join(&f->arena, &excluded, ",");
        }
        uint64_t id = submit_list(f, (submission_vector){ parts, COUNT });
        assert_int_equal(id != 0, can_be_matched(allowed, COUNT, 0));
        uint32_t taken = 0;
        for (size_t i = 0; id && i < COUNT; i++)
            taken |= allowed[i] & 1U << (nodes_of(f, id + i)[1] - '1');
        assert_int_equal(taken, id ? (1U << COUNT) - 1 : 0);
    }
}

TEST(one_slot_protects_the_nodes_of_every_part)
{
    FIXTURE(f, TWO_KINDS "JobSizeDelay=0\n");
    uint64_t first = submit(f, CPUS(4), MINUTES(60));
    uint64_t id = submit_parts(f, { CPUS(4), MINUTES(10) }, { IN("gpu"), CPUS(4), MINUTES(10) });
    pass_seconds(f, 1);
    uint64_t lasting = submit(f, IN("gpu"), MINUTES(90)), brief = submit(f, IN("gpu"), MINUTES(30));
    expect_state(f, lasting, JOB_PENDING);
    expect_state(f, brief, JOB_RUNNING);
    assert_int_equal(job_of(f, id + 1)->estimate->start_ms.value,
                     job_of(f, first)->allocation->start_ms + 3600000);
    finish(f, brief, 0);
    finish(f, first, 0);
    expect_both(f, id, JOB_RUNNING);
}

TEST(jobs_without_time_limits_cannot_starve_the_parts)
{
    FIXTURE(f, TWO_KINDS "JobSizeDelay=0\n");
    uint64_t first = submit(f, CPUS(4)), id = submit_parts(f, { CPUS(4) }, { IN("gpu"), CPUS(4) });
    pass_seconds(f, 1);
    expect_state(f, submit(f, IN("gpu")), JOB_PENDING);
    finish(f, first, 0);
    expect_both(f, id, JOB_RUNNING);
}

TEST(a_waiting_heterogeneous_job_does_not_block_ordinary_jobs_of_its_first_shape)
{
    FIXTURE(f, TWO_KINDS);
    submit(f, IN("gpu"), CPUS(4), MINUTES(60));
    submit_parts(f, { MINUTES(5) }, { IN("gpu"), MINUTES(5) });
    expect_state(f, submit(f, MINUTES(5)), JOB_RUNNING);
}

TEST(the_parts_add_up_against_quotas)
{
    FIXTURE(f, NODES(3));
    limit_user(f, MEASURE_CPUS, 4);
    assert_int_equal(submit_parts(f, { CPUS(3) }, { CPUS(2) }), 0);
    assert_int_equal(f->err.code, ERR_QUOTA);
    uint64_t other = submit(f, ANY), id = submit_parts(f, { CPUS(2) }, { CPUS(2) });
    expect_both(f, id, JOB_PENDING);
    assert_string_equal(job_reason_name(job_of(f, id + 1)->reason), "QOSMaxCpuPerUserLimit");
    finish(f, other, 0);
    expect_both(f, id, JOB_RUNNING);
    limit_user(f, MEASURE_RUNNING_JOBS, 1);
    assert_int_equal(submit_parts(f, { ANY }, { ANY }), 0);
}

TEST(a_hold_or_a_dependency_of_any_part_keeps_all_waiting)
{
    FIXTURE(f, NODES(3));
    uint64_t other = submit(f, .hold = true);
    struct submission after = { .dependency.conditions = { &(struct condition){ CONDITION_AFTER_OK, other },
                                                           1 } };
    uint64_t id = submit_parts(f, { ANY }, { .hold = true }, after);
    expect_waiting(f, id, REASON_HELD_USER);
    assert_int_equal(command_as_root(f, VERB_RELEASE, "2+1"), ERR_NONE);
    expect_waiting(f, id, REASON_DEPENDENCY);
    command_as_root(f, VERB_RELEASE, "1");
    finish(f, other, 0);
    expect_both(f, id, JOB_RUNNING);
}

TEST(a_singleton_part_does_not_wait_for_its_own_job)
{
    FIXTURE(f, NODES(3));
    struct submission alone = { .dependency.conditions = { &(struct condition){ CONDITION_SINGLETON }, 1 } };
    uint64_t other = submit(f, ANY), id = submit_parts(f, { ANY }, alone);
    expect_waiting(f, id, REASON_DEPENDENCY);
    finish(f, other, 0);
    expect_both(f, id, JOB_RUNNING);
}

TEST(pending_parts_end_only_together)
{
    FIXTURE(f, NODES(2));
    uint64_t id = submit_parts(f, { .hold = true }, { ANY });
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1+1"), ERR_DISABLED);
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1"), ERR_NONE);
    expect_both(f, id, JOB_CANCELLED);
    id = submit_parts(f, { .hold = true }, { .spec.deadline_ms = maybe_of(f->now_ms + 5000) });
    pass_seconds(f, 10);
    expect_both(f, id, JOB_DEADLINE);
}

TEST(an_offset_never_names_a_job_that_is_no_part)
{
    FIXTURE(f, NODES(2));
    submit(f, ANY);
    uint64_t neighbour = submit(f, ANY);
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1+1"), ERR_NO_JOB);
    expect_state(f, neighbour, JOB_RUNNING);
}

TEST(a_running_part_may_end_alone_and_then_the_job_is_not_requeued)
{
    FIXTURE(f, NODES(3));
    uint64_t id = submit_parts(f, { MINUTES(10) }, { MINUTES(10) }, { MINUTES(1) });
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1+1"), ERR_NONE);
    finish_stopped(f, id + 1, STOP_CANCEL);
    finish_stopped(f, id + 2, STOP_TIME_LIMIT);
    expect_state(f, id, JOB_RUNNING);
    expect_state(f, id + 1, JOB_CANCELLED);
    expect_state(f, id + 2, JOB_TIMEOUT);
    assert_int_equal(command_as_root(f, VERB_REQUEUE, "1"), ERR_DISABLED);
    finish_stopped(f, id, STOP_NODE_LOST);
    expect_state(f, id, JOB_NODE_FAIL);
    assert_int_equal(command_as_root(f, VERB_REQUEUE, "1+1"), ERR_DISABLED);
    assert_int_equal(command_as_root(f, VERB_REQUEUE, "1"), ERR_NONE);
    expect_both(f, id, JOB_RUNNING);
    expect_state(f, id + 2, JOB_RUNNING);
}

TEST(a_time_limit_that_the_parts_share_ends_the_whole_job)
{
    FIXTURE(f, NODES(2));
    uint64_t id = submit_parts(f, { MINUTES(1) }, { MINUTES(1) });
    finish_stopped(f, id + 1, STOP_TIME_LIMIT);
    expect_both(f, id, JOB_COMPLETING);
    finish_stopped(f, id, STOP_TIME_LIMIT);
    expect_both(f, id, JOB_TIMEOUT);
}

TEST(a_lost_node_requeues_every_part_even_after_the_script_has_failed)
{
    FIXTURE(f, NODES(2));
    uint64_t id = submit_parts(f, { ANY }, { ANY });
    finish(f, id, 1);
    connect_node(f, nodes_of(f, id + 1), "rebooted", "");
    expect_both(f, id, JOB_RUNNING);
    assert_int_equal(job_of(f, id)->attempt + job_of(f, id + 1)->attempt, 4);
    assert_true(f->history.items[0].state == JOB_NODE_FAIL && f->history.items[1].state == JOB_NODE_FAIL);
}

TEST(notice_to_the_node_of_one_part_warns_every_part)
{
    FIXTURE(f, NODES(2));
    const struct submission warned = { .spec.limit_warning = { SIGUSR1, 60, true } };
    uint64_t id = submit_parts(f, warned, warned);
    take_effects(f);
    core_node_leaving(f->core, f->now_ms, nodes_of(f, id + 1), maybe_of(120));
    settle(f);
    expect_effects(f, "signal 2 n2; signal 1 n1");
}

TEST(a_requeue_waits_until_every_part_has_stopped)
{
    FIXTURE(f, NODES(4));
    uint64_t id = submit_parts(f, { ANY }, { ANY });
    assert_int_equal(command_as_root(f, VERB_REQUEUE_HOLD, "1"), ERR_NONE);
    finish_stopped(f, id, STOP_REQUEUE);
    expect_both(f, id, JOB_COMPLETING);
    finish_stopped(f, id + 1, STOP_REQUEUE);
    expect_both(f, id, JOB_PENDING);
    command_as_root(f, VERB_RELEASE, "1");
    expect_both(f, id, JOB_RUNNING);
}

TEST(a_part_that_ran_out_of_memory_keeps_the_job_from_completing)
{
    FIXTURE(f, NODES(2));
    uint64_t id = submit_parts(f, { ANY }, { ANY });
    finish(f, id, 0);
    report_exit(f, nodes_of(f, id + 1),
                (struct run_exit){ { id + 1, 1 }, .stop = STOP_FINISHED, .outcome.usage.oom_kills = 1 });
    expect_both(f, id, JOB_OUT_OF_MEMORY);
}

TEST(preempting_one_part_preempts_all)
{
    FIXTURE(f, NODES(2) TIERS("REQUEUE"));
    uint64_t id = submit_parts(f, { CPUS(4) }, { CPUS(4) }), urgent = submit(f, IN("high"));
    expect_both(f, id, JOB_COMPLETING);
    stop_both(f, id, STOP_REQUEUE);
    expect_state(f, urgent, JOB_RUNNING);
    expect_both(f, id, JOB_PENDING);
    assert_true(f->history.items[0].state == JOB_PREEMPTED && f->history.items[1].state == JOB_PREEMPTED);
}

TEST(a_job_is_preempted_only_if_all_of_its_parts_may_be)
{
    FIXTURE(f, NODES(2) TIERS("REQUEUE"));
    uint64_t id = submit_parts(f, { CPUS(4) }, { IN("high"), CPUS(4) });
    expect_state(f, submit(f, IN("high")), JOB_PENDING);
    expect_both(f, id, JOB_RUNNING);
}

TEST(jobs_are_preempted_only_if_all_the_parts_could_then_start)
{
    FIXTURE(f, NODES(2) TIERS("CANCEL"));
    uint64_t low = submit(f, CPUS(4)), high = submit(f, IN("high"), CPUS(4));
    uint64_t id = submit_parts(f, { IN("high") }, { IN("high") });
    expect_state(f, low, JOB_RUNNING);
    finish(f, high, 0);
    finish_stopped(f, low, STOP_CANCEL);
    expect_state(f, low, JOB_PREEMPTED);
    expect_both(f, id, JOB_RUNNING);
}

TEST(a_pool_starts_a_node_for_each_part)
{
    FIXTURE(f, "");
    struct pool_change pool = {
        POOL_ADD, "cloud", text_split(&f->arena, "Provider=/provider CPUs=4 RealMemory=4000 MaxNodes=4", " ")
    };
    assert_true(core_change_pool(f->core, f->now_ms, &pool, &f->err));
    assert_int_not_equal(submit_parts(f, { ANY }, { ANY }, { ANY }), 0);
    size_t starts = 0;
    for (int pass = 0; pass < 3; pass++) {
        pool_action_vector actions =
            core_scale_pools(f->core, f->now_ms, (struct membership_test){ 0 }, &f->arena);
        vector_each (action, &actions)
            starts += action->kind == POOL_ACTION_START;
        pass_seconds(f, 2);
    }
    assert_int_equal(starts, 3);
}

static uint32_t make_step(struct fixture *f, uint64_t job, struct maybe joins)
{
    struct step_offer offer;
    struct step_request request = { job, "step", .overlap = true, .joins = joins };
    assert_true(core_make_step(f->core, f->now_ms, &owner_caller, &request, &f->arena, &offer, &f->err));
    return offer.step.id;
}

TEST(the_parts_share_one_series_of_step_ids)
{
    FIXTURE(f, NODES(2));
    uint64_t id = submit_parts(f, { ANY }, { ANY });
    assert_int_equal(make_step(f, id + 1, (struct maybe){ 0 }), 0);
    assert_int_equal(make_step(f, id, (struct maybe){ 0 }), 1);
    assert_int_equal(make_step(f, id + 1, maybe_of(1)), 1);
    assert_int_equal(make_step(f, id + 1, maybe_of(1)), 2);
}
