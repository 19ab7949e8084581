/* Tests of fair share, quotas, preemption and reservations. */
#include "core/accounting.h"
#include "core/fixture.h"
#include "seeded.h"

#define FOUR_CPUS "NodeName=n1 CPUs=4 RealMemory=4000\n"
#define MINUTES(count) .spec.time_limit_s = { true, 60 * (count) }
#define CPUS(count) .spec.resources.tasks = (count)
#define QUOTA(scope, measure, max) .quotas = { &(struct quota){ scope, measure, max }, 1 }
#define TIERS(mode)                                                                                 \
    "PreemptType=preempt/partition_prio\nPartitionName=low Nodes=ALL Default=YES PreemptMode=" mode \
    "\nPartitionName=high Nodes=ALL PriorityTier=2\n"
#define HIGH .spec.partition = "high"

static bool change(struct fixture *f, struct account_command command)
{
    command.revision = core_list_accounts(f->core, f->now_ms, &f->arena, &(association_usage_vector){ 0 },
                                          &(qos_vector){ 0 });
    bool done = core_change_accounts(f->core, f->now_ms, &root_caller, &command, &f->err);
    settle(f);
    return done;
}

#define define(f, ...) \
    change(f, (struct account_command){ .put = { &(struct association){ __VA_ARGS__ }, 1 } })
#define enrol(f, user, account) define(f, account, .uid = maybe_of(user), .shares = 1)
#define define_qos(f, ...) \
    change(f, (struct account_command){ .put_qos = { &(struct qos){ __VA_ARGS__ }, 1 } })
#define expect_reason(f, id, name) assert_string_equal(job_reason_name(job_of(f, id)->reason), name)

static bool reserve(struct fixture *f, struct reservation reservation)
{
    static uint32_t owner = OWNER;
    reservation.start_ms += f->now_ms;
    reservation.uids = (u32_vector){ &owner, 1 };
    bool done = core_change_reservation(f->core, f->now_ms, &root_caller,
                                        &(struct reservation_command){ RESERVATION_CREATE, reservation },
                                        &f->arena, &(struct reservation){ 0 }, &f->err);
    settle(f);
    return done;
}

TEST(a_newcomer_goes_before_a_flood_however_old)
{
    FIXTURE(f, FOUR_CPUS);
    uint64_t first = submit(f, CPUS(4));
    for (int i = 0; i < 100; i++)
        submit(f, CPUS(4));
    for (int day = 0; day < 5; day++) {
        pass_seconds(f, 24 * 3600);
        finish(f, first++, 0);
    }
    uint64_t newcomer = submit(f, .spec.uid = 7, CPUS(4));
    finish(f, first, 0);
    expect_state(f, newcomer, JOB_RUNNING);
}

static uint32_t cpus_of(struct fixture *f, const char *account)
{
    job_vector jobs = { 0 };
    struct job_filter filter = { .accounts = { &account, 1 }, .states = JOB_STATE_BIT(JOB_RUNNING) };
    core_list_jobs(f->core, &filter, &(uint64_t){ 0 }, 1000, &f->arena, &jobs);
    return (uint32_t)jobs.count;
}

TEST(accounts_divide_the_cluster_by_their_shares)
{
    FIXTURE(f, "NodeName=n1 CPUs=40 RealMemory=4000");
    assert_true(define(f, "big", .shares = 3) && define(f, "small", .shares = 1));
    assert_true(enrol(f, 1, "small") && enrol(f, 2, "big"));
    uint64_t holder = submit(f, .spec.uid = 9, CPUS(40));
    submit(f, .spec.uid = 1, .spec.account = "small", .array = "1-100");
    submit(f, .spec.uid = 2, .spec.account = "big", .array = "1-100");
    finish(f, holder, 0);
    assert_in_range(cpus_of(f, "big"), 29, 31);
    assert_int_equal(cpus_of(f, "big") + cpus_of(f, "small"), 40);
}

TEST(usage_halves_in_its_half_life_and_outlasts_a_restart)
{
    FIXTURE(f, FOUR_CPUS "PriorityDecayHalfLife=1-0");
    uint64_t job = submit(f, CPUS(2));
    pass_seconds(f, 1000);
    finish(f, job, 0);
    restart(f);
    pass_seconds(f, 24 * 3600);
    association_usage_vector associations = { 0 };
    core_list_accounts(f->core, f->now_ms, &f->arena, &associations, &(qos_vector){ 0 });
    assert_in_range(associations.items[0].usage_s, 990, 1000);
}

TEST(nice_and_qos_move_a_job_in_the_queue)
{
    FIXTURE(f, FOUR_CPUS);
    assert_true(define_qos(f, "urgent", .priority = 1));
    uint64_t holder = submit(f, CPUS(4)), nice = submit(f, CPUS(4), .spec.nice = 10),
             plain = submit(f, CPUS(4));
    uint64_t urgent = submit(f, CPUS(4), .spec.qos = "urgent");
    finish(f, holder, 0);
    finish(f, urgent, 0);
    expect_state(f, plain, JOB_RUNNING);
    expect_state(f, nice, JOB_PENDING);
}

TEST(a_parents_limit_holds_for_all_below_and_blocks_nobody_else)
{
    FIXTURE(f, FOUR_CPUS);
    assert_true(define(f, "lab", QUOTA(SCOPE_GROUP, MEASURE_CPUS, 2)) && define(f, "team", .parent = "lab"));
    assert_true(enrol(f, OWNER, "team") && enrol(f, 7, "lab"));
    uint64_t first = submit(f, .spec.account = "team", CPUS(2)),
             second = submit(f, .spec.uid = 7, .spec.account = "lab");
    uint64_t outsider = submit(f, .spec.uid = 8, CPUS(2));
    expect_reason(f, second, "AssocGrpCpuLimit");
    expect_state(f, outsider, JOB_RUNNING);
    assert_int_equal(submit(f, .spec.account = "team", CPUS(3)), 0);
    assert_int_equal(submit(f, .spec.account = "nowhere"), 0);
    assert_int_equal(submit(f, .spec.account = "lab"), 0);
    finish(f, first, 0);
    expect_state(f, second, JOB_RUNNING);
}

TEST(every_task_of_an_array_counts_as_submitted)
{
    FIXTURE(f, FOUR_CPUS "PartitionName=all Nodes=ALL Default=YES\nPartitionName=debug Nodes=ALL QOS=few");
    assert_true(define(f, ROOT_ACCOUNT, QUOTA(SCOPE_USER, MEASURE_SUBMITTED_JOBS, 10)) &&
                define_qos(f, "few", QUOTA(SCOPE_USER, MEASURE_SUBMITTED_JOBS, 1)));
    assert_int_equal(submit(f, .array = "1-11"), 0);
    assert_int_equal(submit(f, .array = "1-9"), 1);
    assert_int_not_equal(submit(f, .spec.partition = "debug"), 0);
    assert_int_equal(submit(f), 0);
    command_as_root(f, VERB_CANCEL, "1_[7-9]");
    assert_int_equal(submit(f, .spec.partition = "debug"), 0);
    assert_int_equal(submit(f, .array = "1-4"), 0);
    assert_int_not_equal(submit(f, .array = "1-3"), 0);
}

TEST(a_budget_admits_what_it_can_pay_for_and_stops_a_job_with_no_limit)
{
    FIXTURE(f, FOUR_CPUS);
    struct association lab = { "lab", QUOTA(SCOPE_GROUP, MEASURE_CPU_MINUTES, 100) };
    assert_true(change(f, (struct account_command){ .put = { &lab, 1 } }) && enrol(f, OWNER, "lab"));
    uint64_t first = submit(f, .spec.account = "lab", MINUTES(60)),
             second = submit(f, .spec.account = "lab", MINUTES(60));
    expect_reason(f, second, "AssocGrpCPUMinutesLimit");
    pass_seconds(f, 600);
    finish(f, first, 0);
    pass_seconds(f, 3600);
    finish(f, second, 0);
    uint64_t open = submit(f, .spec.account = "lab");
    pass_seconds(f, 30 * 60);
    expect_state(f, open, JOB_RUNNING);
    pass_seconds(f, 10);
    finish_stopped(f, open, STOP_TIME_LIMIT);
    expect_state(f, open, JOB_TIMEOUT);
    uint64_t last = submit(f, .spec.account = "lab", MINUTES(1));
    expect_state(f, last, JOB_PENDING);
    assert_true(change(f, (struct account_command){ .reset = { &lab, 1 } }));
    expect_state(f, last, JOB_RUNNING);
}

TEST(a_refused_command_changes_nothing)
{
    FIXTURE(f, FOUR_CPUS);
    struct association loop[] = { { "fine" }, { "a", .parent = "b" }, { "b", .parent = "a" } };
    assert_false(change(f, (struct account_command){ .put = { loop, 3 } }));
    assert_false(define(f, "orphan", .parent = "nowhere") || define(f, "a", .qos = "none") ||
                 define_qos(f, "self", .preempts = "self"));
    assert_false(
        core_change_accounts(f->core, f->now_ms, &owner_caller, &(struct account_command){ 0 }, &f->err));
    association_usage_vector associations = { 0 };
    core_list_accounts(f->core, f->now_ms, &f->arena, &associations, &(qos_vector){ 0 });
    assert_int_equal(associations.count, 1);
}

TEST(the_victim_that_loses_least_is_warned_and_then_requeued)
{
    FIXTURE(f, FOUR_CPUS TIERS("REQUEUE GraceTime=30"));
    uint64_t old = submit(f, CPUS(2));
    pass_seconds(f, 1000);
    uint64_t young = submit(f, CPUS(2)), waiting = submit(f);
    pass_seconds(f, 10);
    take_effects(f);
    uint64_t urgent = submit(f, HIGH, CPUS(2));
    expect_effects(f, "signal 2 n1");
    restart(f);
    connect_node(f, "n1", "first", "1 2");
    take_effects(f);
    pass_seconds(f, 29);
    expect_effects(f, "");
    pass_seconds(f, 1);
    expect_effects(f, "stop 2 n1");
    finish_stopped(f, young, STOP_REQUEUE);
    expect_state(f, urgent, JOB_RUNNING);
    expect_state(f, old, JOB_RUNNING);
    expect_state(f, young, JOB_PENDING);
    expect_state(f, waiting, JOB_PENDING);
    assert_int_equal(f->history.items[0].state, JOB_PREEMPTED);
}

TEST(one_job_goes_rather_than_several_that_lose_more_together)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=4 RealMemory=4000\n" TIERS("CANCEL"));
    submit(f, .array = "1-4");
    pass_seconds(f, 50);
    uint64_t large = submit(f, CPUS(4));
    pass_seconds(f, 50);
    uint64_t urgent = submit(f, HIGH, .spec.resources.cpus_per_task = 4);
    finish_stopped(f, large, STOP_CANCEL);
    expect_state(f, large, JOB_PREEMPTED);
    expect_state(f, urgent, JOB_RUNNING);
    assert_int_equal(core_job_counts(f->core).running, 5);
}

TEST(way_is_made_for_several_tasks_at_once_and_for_none_in_vain)
{
    FIXTURE(f, FOUR_CPUS TIERS("REQUEUE GraceTime=30"));
    submit(f, HIGH);
    for (int i = 0; i < 3; i++)
        submit(f);
    take_effects(f);
    uint64_t hopeless = submit(f, HIGH, CPUS(4));
    expect_effects(f, "");
    command_as_root(f, VERB_CANCEL, short_text_printf("%" PRIu64, hopeless).text);
    submit(f, HIGH, .array = "1-2");
    expect_effects(f, "signal 4 n1; signal 3 n1");
}

TEST(a_suspended_victim_gets_its_cpus_back_before_anyone_else)
{
    FIXTURE(f, FOUR_CPUS TIERS("SUSPEND"));
    uint64_t victim = submit(f, CPUS(4)), waiting = submit(f), urgent = submit(f, HIGH, CPUS(2)),
             second = submit(f, HIGH);
    expect_state(f, victim, JOB_SUSPENDED);
    expect_state(f, second, JOB_RUNNING);
    finish(f, urgent, 0);
    expect_state(f, waiting, JOB_PENDING);
    finish(f, second, 0);
    expect_state(f, victim, JOB_RUNNING);
    finish(f, victim, 0);
    expect_state(f, victim, JOB_COMPLETED);
}

TEST(a_qos_preempts_those_that_it_names_once_their_exempt_time_is_over)
{
    FIXTURE(f, FOUR_CPUS "PreemptType=preempt/qos\nPreemptMode=CANCEL\nPreemptExemptTime=5");
    assert_true(define_qos(f, "spare") && define_qos(f, "urgent", .preempts = "spare"));
    uint64_t spare = submit(f, .spec.qos = "spare", CPUS(2)), normal = submit(f, CPUS(2));
    submit(f, .spec.qos = "urgent");
    pass_seconds(f, 299);
    expect_state(f, spare, JOB_RUNNING);
    pass_seconds(f, 1);
    expect_state(f, spare, JOB_COMPLETING);
    expect_state(f, normal, JOB_RUNNING);
}

TEST(maintenance_keeps_off_whatever_would_run_into_it)
{
    FIXTURE(f, FOUR_CPUS);
    assert_true(reserve(f, (struct reservation){ "repair", 3600 * 1000, 600, "ALL", .maintenance = true }));
    uint64_t slow = submit(f, MINUTES(61)), quick = submit(f, MINUTES(60));
    expect_waiting(f, slow, REASON_MAINTENANCE);
    assert_int_equal(job_of(f, slow)->estimate->start_ms.value, f->now_ms + 4200 * 1000);
    finish(f, quick, 0);
    restart(f);
    connect_node(f, "n1", "first", "");
    pass_seconds(f, 4199);
    expect_state(f, slow, JOB_PENDING);
    pass_seconds(f, 1);
    expect_state(f, slow, JOB_RUNNING);
    assert_int_equal(core_list_reservations(f->core, &f->arena).count, 0);
}

TEST(a_reservation_serves_its_users_alone_and_comes_again)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=1 RealMemory=4000");
    submit(f);
    assert_false(reserve(f, (struct reservation){ "class", 0, 600, "n1" }));
    assert_true(
        reserve(f, (struct reservation){ "class", 60 * 1000, 600, .node_count = 1, .repeat_days = 1 }));
    assert_int_equal(submit(f, .spec.uid = 7, .spec.reservation = "class"), 0);
    uint64_t job = submit(f, .spec.reservation = "class"), next = submit(f, .spec.reservation = "class");
    expect_waiting(f, job, REASON_RESERVATION);
    pass_seconds(f, 60);
    assert_string_equal(nodes_of(f, job), "n2");
    assert_int_equal(job_of(f, job)->time_limit_s, 600);
    pass_seconds(f, 600);
    finish(f, job, 0);
    expect_waiting(f, next, REASON_RESERVATION);
    pass_seconds(f, 24 * 3600 - 600);
    expect_state(f, next, JOB_RUNNING);
}

static void end_some_job(struct fixture *f, uint64_t *seed)
{
    job_vector jobs = { 0 };
    struct job_filter filter = { .states = JOB_STATE_BIT(JOB_RUNNING) | JOB_STATE_BIT(JOB_COMPLETING) };
    core_list_jobs(f->core, &filter, &(uint64_t){ 0 }, 1000, &f->arena, &jobs);
    const struct job *job = jobs.count ? &jobs.items[seeded_below(seed, (uint32_t)jobs.count)] : NULL;
    if (job && job->state == JOB_COMPLETING)
        finish_stopped(f, job->id, job->allocation->stop_cause);
    else if (job)
        finish(f, job->id, 0);
}

static void submit_some_job(struct fixture *f, uint64_t *seed)
{
    static const char *const partitions[] = { "low", "paused", "high", "low,high" };
    struct gres license = { "matlab", NULL, 1 + seeded_below(seed, 3) },
                shards = { "shard", NULL, 1 + seeded_below(seed, 4) };
    struct job_spec spec = { .uid = 1 + seeded_below(seed, 5),
                             .partition = partitions[seeded_below(seed, 4)],
                             .time_limit_s = { seeded_below(seed, 3), 60 + seeded_below(seed, 3600) } };
    uint32_t kind = seeded_below(seed, 8);
    spec.resources =
        (struct resources){ .tasks = 1 + seeded_below(seed, kind ? 3 : 10),
                            .gpus = kind == 1,
                            .gres = { &shards, kind == 2 },
                            .licenses = { &license, kind == 3 },
                            .exclusive = kind == 4,
                            .memory = { MEMORY_PER_CPU, (uint64_t)seeded_below(seed, 900) << 20 } };
    assert_int_not_equal(submit(f, .spec = spec, .array = kind == 5 ? "1-3" : NULL), 0);
}

TEST(under_any_mix_nothing_is_given_out_twice_and_every_job_ends)
{
    for (uint64_t first_seed = 1; first_seed <= 10; first_seed++) {
        FIXTURE(f, "NodeName=n[1-2] CPUs=4 RealMemory=4000\nNodeName=g1 CPUs=4 RealMemory=4000 "
                   "Gres=gpu:2,shard:8\nLicenses=matlab:3\n"
                   "PartitionName=paused Nodes=ALL PreemptMode=SUSPEND\n" TIERS("REQUEUE GraceTime=20"));
        uint64_t seed = first_seed;
        for (int turn = 0; turn < 200 || core_job_counts(f->core).pending + core_job_counts(f->core).running;
             turn++) {
            assert_in_range(turn, 0, 2000);
            if (turn < 200 && seeded_below(&seed, 2))
                submit_some_job(f, &seed);
            else
                end_some_job(f, &seed);
            pass_seconds(f, seeded_below(&seed, 15));
            node_vector nodes = { 0 };
            core_list_nodes(f->core, NULL, 10, &f->arena, &nodes);
            vector_each (node, &nodes) {
                assert_in_range(node->used_cpus, 0, 4);
                assert_in_range(gres_count(&node->used_gres, "gpu", NULL), 0, 2);
                assert_in_range(gres_count(&node->used_gres, "shard", NULL), 0, 8);
            }
            assert_in_range(gres_count(core_used_licenses(f->core), "matlab", NULL), 0, 3);
        }
    }
}

TEST(requeueing_ended_tasks_stops_at_the_quota_and_says_so)
{
    FIXTURE(f, FOUR_CPUS);
    submit(f, .array = "1-3");
    for (uint64_t id = 1; id <= 3; id++)
        finish(f, id, 0);
    assert_true(define_qos(f, "normal", QUOTA(SCOPE_USER, MEASURE_SUBMITTED_JOBS, 2)));
    assert_int_equal(command_as_root(f, VERB_REQUEUE, "1"), ERR_QUOTA);
    assert_int_equal(core_job_counts(f->core).running, 2);
}

TEST(a_stored_job_whose_account_or_qos_is_not_its_owners_waits_after_a_restart)
{
    FIXTURE(f, FOUR_CPUS);
    uint64_t holder = submit(f, CPUS(4)), labelled = submit(f, .spec.account = "lab"),
             urgent = submit(f, .spec.qos = "urgent");
    assert_true(define(f, "lab") && define_qos(f, "spare"));
    restart(f);
    connect_node(f, "n1", "first", "1");
    finish(f, holder, 0);
    expect_waiting(f, labelled, REASON_INVALID_ACCOUNT);
    expect_waiting(f, urgent, REASON_INVALID_QOS);
    assert_true(enrol(f, OWNER, "lab") && define_qos(f, "urgent"));
    expect_state(f, labelled, JOB_RUNNING);
    assert_string_equal(job_of(f, urgent)->spec->account, "lab");
}

TEST(a_job_that_started_outside_its_owners_account_cannot_grow_and_is_requeued_into_it)
{
    FIXTURE(f, FOUR_CPUS);
    uint64_t job = submit(f, CPUS(2));
    assert_true(define(f, "lab", QUOTA(SCOPE_GROUP, MEASURE_CPUS, 1)) && enrol(f, OWNER, "lab"));
    assert_int_equal(submit(f, .spec.grows = job, .spec.kind = JOB_ATTENDED), 0);
    assert_mentions(f->err.text, "cannot grow");
    command_as_root(f, VERB_REQUEUE, "1");
    finish_stopped(f, job, STOP_REQUEUE);
    expect_reason(f, job, "AssocGrpCpuLimit");
}

TEST(an_update_is_judged_by_the_tasks_that_it_names)
{
    FIXTURE(f, FOUR_CPUS);
    assert_true(define_qos(f, "few", QUOTA(SCOPE_USER, MEASURE_SUBMITTED_JOBS, 2)));
    submit(f, .array = "1-100000", .hold = true);
    struct job_changes changes = { { (const char *[]){ "comment", "qos" }, 2 },
                                   .values = { .comment = arena_printf(&f->arena, "%2000d", 0),
                                               .qos = "few" } };
    const struct job_command update = { VERB_UPDATE, .changes = &changes };
    assert_int_equal(command_as_given(f, &owner_caller, "1", update), ERR_TOO_LARGE);
    assert_int_equal(command_as_given(f, &owner_caller, "1_[5-7]", update), ERR_QUOTA);
    assert_int_equal(command_as_given(f, &owner_caller, "1_[5-6]", update), ERR_NONE);
    assert_string_equal(job_of(f, 2)->spec->qos, "few");
    assert_null(job_of(f, 1)->spec->comment);
}

static uint64_t usage_of_all_s(struct fixture *f)
{
    association_usage_vector associations = { 0 };
    core_list_accounts(f->core, f->now_ms, &f->arena, &associations, &(qos_vector){ 0 });
    return associations.items[0].usage_s;
}

TEST(a_new_label_for_every_job_leaves_few_records_and_all_of_the_usage)
{
    FIXTURE(f, FOUR_CPUS "PriorityDecayHalfLife=0");
    uint64_t held = submit(f, .hold = true, .spec.account = "waiting");
    for (int i = 0; i < 300; i++) {
        const char *label = arena_printf(&f->arena, "label%d", i);
        uint64_t id = submit(f, .spec.account = i % 2 ? label : NULL, .spec.qos = i % 2 ? NULL : label);
        pass_seconds(f, 10);
        finish(f, id, 0);
    }
    pass_seconds(f, 600);
    assert_in_range(f->entries.count, 100, 101);
    assert_int_equal(usage_of_all_s(f), 3000);
    command_as_root(f, VERB_RELEASE, "1");
    pass_seconds(f, 10);
    finish(f, held, 0);
    restart(f);
    assert_int_equal(usage_of_all_s(f), 3010);
}
