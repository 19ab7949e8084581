/* Tests of the limits on time, nodes and types of GPU, of billing, and of who may set them. */
#include "core/accounting.h"
#include "core/fixture.h"

#include <string.h>

#define TWO_NODES "NodeName=n[1-2] CPUs=4 RealMemory=4096\n"
#define TWO_TYPES                                                                                           \
    "NodeName=a CPUs=4 RealMemory=4096 Gres=gpu:a100:2\nNodeName=v CPUs=4 RealMemory=4096 Gres=gpu:v100:2 " \
    "Weight=9\n"
#define MINUTES(count) .spec.time_limit_s = { true, 60 * (count) }
#define CPUS(count) .spec.resources.tasks = (count)
#define GPUS(count, type) .spec.resources.gpus_per_node = (count), .spec.resources.gpu_type = (type)
#define QUOTA(...) .quotas = { &(struct quota){ __VA_ARGS__ }, 1 }
#define PUT(...) .put = { &(struct association){ __VA_ARGS__ }, 1 }
#define MEMBER(user) .uid = { true, user }, .shares = 1
#define expect_reason(f, id, name) assert_string_equal(job_reason_name(job_of(f, id)->reason), name)

static bool change_as(struct fixture *f, const struct caller *caller, struct account_command command)
{
    command.revision = core_list_accounts(f->core, f->now_ms, &f->arena, &(association_usage_vector){ 0 },
                                          &(qos_vector){ 0 });
    bool done = core_change_accounts(f->core, f->now_ms, caller, &command, &f->err);
    settle(f);
    return done;
}

#define try_as(f, caller, ...) change_as(f, caller, (struct account_command){ __VA_ARGS__ })
#define define(f, ...) assert_true(try_as(f, &root_caller, PUT(__VA_ARGS__)))
#define define_qos(f, ...) \
    assert_true(try_as(f, &root_caller, .put_qos = { &(struct qos){ __VA_ARGS__ }, 1 }))
#define define_lab(f, ...) (define(f, "lab", .shares = 1, __VA_ARGS__), define(f, "lab", MEMBER(OWNER)))

static struct association_usage listed(struct fixture *f, const char *account, struct maybe uid)
{
    association_usage_vector all = { 0 };
    core_list_accounts(f->core, f->now_ms, &f->arena, &all, &(qos_vector){ 0 });
    vector_each (assoc, &all) {
        if (association_is_same(&assoc->association, &(struct association){ account, uid }))
            return *assoc;
    }
    fail();
    return (struct association_usage){ 0 };
}

#define usage_of(f, account) listed(f, account, (struct maybe){ 0 })

TEST(stored_reasons_keep_their_names)
{
    assert_string_equal(job_reason_name(128), "AssocGrpJobsLimit");
    assert_string_equal(job_reason_name(128 + 3 * 16 + 8), "AssocMaxWallDurationPerJobLimit");
    assert_string_equal(job_reason_name(128 + 5 * 16 + 3), "QOSMaxGRESPerUser");
    assert_string_equal(job_reason_name(100), "Unknown");
}

TEST(running_minutes_come_free_as_time_passes)
{
    FIXTURE(f, TWO_NODES);
    define_lab(f, QUOTA(SCOPE_RUNNING, MEASURE_CPU_MINUTES, 100));
    submit(f, MINUTES(80));
    uint64_t second = submit(f, MINUTES(50));
    expect_reason(f, second, "AssocGrpCPURunMinutesLimit");
    pass_seconds(f, 29 * 60);
    expect_state(f, second, JOB_PENDING);
    pass_seconds(f, 70);
    expect_state(f, second, JOB_RUNNING);
    assert_int_equal(submit(f, MINUTES(101)), 0);
    assert_int_equal(job_of(f, submit(f, CPUS(4)))->time_limit_s, 25 * 60);
}

TEST(group_wall_counts_each_job_once_and_outlives_a_restart)
{
    FIXTURE(f, TWO_NODES);
    define_lab(f, QUOTA(SCOPE_GROUP, MEASURE_WALL_MINUTES, 100));
    uint64_t first = submit(f, CPUS(4), MINUTES(70));
    pass_seconds(f, 3600);
    finish(f, first, 0);
    restart(f);
    connect_node(f, "n1", "first", "");
    expect_reason(f, submit(f, MINUTES(41)), "AssocGrpWallLimit");
    expect_state(f, submit(f, MINUTES(40)), JOB_RUNNING);
}

TEST(sizes_for_each_node_and_least_sizes_refuse_jobs)
{
    FIXTURE(f, TWO_NODES);
    define_lab(f, QUOTA(SCOPE_NODE, MEASURE_CPUS, 2));
    assert_int_equal(submit(f, CPUS(3)), 0);
    assert_non_null(strstr(f->err.text, "AssocMaxCpuPerNode"));
    expect_state(f, submit(f, CPUS(4), .spec.resources.min_nodes = 2), JOB_RUNNING);
    define_qos(f, "wide", QUOTA(SCOPE_MINIMUM, MEASURE_CPUS, 2));
    assert_int_equal(submit(f, .spec.qos = "wide"), 0);
    assert_non_null(strstr(f->err.text, "QOSMinCpuNotSatisfied"));
    expect_state(f, submit(f, .spec.qos = "wide", CPUS(2)), JOB_RUNNING);
}

TEST(a_limit_on_nodes_steers_jobs_to_the_nodes_that_are_held)
{
    FIXTURE(f, "NodeName=n1 CPUs=4\nNodeName=n2 CPUs=4 Weight=9\n");
    define_lab(f, .parent = ROOT_ACCOUNT);
    uint64_t first = submit(f, .spec.resources.nodelist = "n2");
    define(f, "lab", QUOTA(SCOPE_GROUP, MEASURE_NODES, 1));
    uint64_t beside = submit(f, CPUS(3)), over = submit(f, CPUS(2));
    assert_string_equal(nodes_of(f, beside), "n2");
    expect_reason(f, over, "AssocGrpNodeLimit");
    finish(f, first, 0);
    expect_reason(f, over, "AssocGrpNodeLimit");
    finish(f, beside, 0);
    assert_string_equal(nodes_of(f, over), "n1");
}

TEST(a_limit_on_a_type_of_gpu_also_holds_for_jobs_that_name_no_type)
{
    FIXTURE(f, TWO_TYPES);
    define_lab(f, QUOTA(SCOPE_GROUP, MEASURE_GPUS, 1, "a100"));
    assert_int_equal(submit(f, GPUS(2, "a100")), 0);
    uint64_t first = submit(f, GPUS(1, "a100")), second = submit(f, GPUS(1, "a100"));
    expect_reason(f, second, "AssocGrpGRES");
    assert_string_equal(nodes_of(f, submit(f, GPUS(1, NULL))), "v");
    assert_string_equal(nodes_of(f, submit(f, GPUS(1, "v100"))), "v");
    expect_reason(f, submit(f, GPUS(1, NULL)), "AssocGrpGRES");
    pass_seconds(f, 60);
    finish(f, first, 0);
    expect_state(f, second, JOB_RUNNING);
    restart(f);
    struct spending spent = usage_of(f, "lab").spent;
    assert_int_equal(gres_count(&spent.typed_gpu_ms, "gpu", "a100"), 60000);
}

#define BILLED TWO_TYPES "PartitionName=p Nodes=ALL TRESBillingWeights=CPU=1.5,Mem=0.5G,GRES/gpu:a100=10\n"
#define TWO_GIB .spec.resources.memory = { MEMORY_PER_NODE, UINT64_C(2) << 30 }

TEST(billing_weights_and_the_usage_factor_set_what_a_job_costs)
{
    FIXTURE(f, BILLED);
    define_lab(f, QUOTA(SCOPE_GROUP, MEASURE_BILLING, 20));
    define_qos(f, "dear", .usage_factor_millionths = { true, 2000000 });
    uint64_t job = submit(f, .spec.qos = "dear", GPUS(1, "a100"), TWO_GIB);
    assert_int_equal(job_billing(job_of(f, job)), 12);
    uint64_t next = submit(f, GPUS(1, "a100"), TWO_GIB);
    expect_reason(f, next, "AssocGrpBilling");
    pass_seconds(f, 100);
    finish(f, job, 0);
    assert_int_equal(usage_of(f, "lab").usage_s, 2500);
    assert_int_equal(usage_of(f, "lab").spent.billing_ms, 2400 * 1000);
}

TEST(max_tres_bills_only_the_dearest_resource)
{
    FIXTURE(f, "PriorityFlags=MAX_TRES\n" BILLED);
    assert_int_equal(job_billing(job_of(f, submit(f, GPUS(1, "a100"), TWO_GIB))), 10);
    assert_int_equal(job_billing(job_of(f, submit(f, GPUS(1, "v100"), CPUS(2), TWO_GIB))), 3);
}

TEST(a_free_qos_runs_under_a_spent_budget)
{
    FIXTURE(f, TWO_NODES);
    define_lab(f, QUOTA(SCOPE_GROUP, MEASURE_CPU_MINUTES, 0));
    define_qos(f, "free", .usage_factor_millionths = { true, 0 });
    assert_int_equal(submit(f, MINUTES(5)), 0);
    expect_state(f, submit(f, .spec.qos = "free", MINUTES(5)), JOB_RUNNING);
}

static bool priority_overtakes(const char *config)
{
    FIXTURE(f, config);
    define_lab(f, .priority = { true, 1 });
    uint64_t first = submit(f, .spec.uid = 7), earlier = submit(f, .spec.uid = 8);
    pass_seconds(f, 60);
    submit(f);
    finish(f, first, 0);
    return job_of(f, earlier)->state == JOB_PENDING;
}

TEST(an_accounts_priority_counts_unless_its_weight_is_zero)
{
    assert_true(priority_overtakes("NodeName=n1 CPUs=1\n"));
    assert_false(
        priority_overtakes("NodeName=n1 CPUs=1\nPriorityWeightAssoc=0\nPriorityWeightFairshare=0\n"));
}

TEST(users_with_the_parents_share_rank_alike)
{
    FIXTURE(f, TWO_NODES);
    define_lab(f, .parent = ROOT_ACCOUNT);
    define(f, "lab", MEMBER(7));
    uint64_t job = submit(f);
    pass_seconds(f, 60);
    finish(f, job, 0);
    uint32_t of_idle_user = listed(f, "lab", maybe_of(7)).fair_share_millionths;
    assert_true(listed(f, "lab", maybe_of(OWNER)).fair_share_millionths < of_idle_user);
    define(f, "lab", MEMBER(7), .shares_parent = true);
    define(f, "lab", MEMBER(OWNER), .shares_parent = true);
    assert_int_equal(listed(f, "lab", maybe_of(OWNER)).fair_share_millionths, of_idle_user);
    assert_int_equal(listed(f, "lab", maybe_of(7)).fair_share_millionths, of_idle_user);
}

TEST(an_association_for_a_partition_holds_only_there)
{
    FIXTURE(f, TWO_NODES "PartitionName=p Nodes=ALL Default=YES\nPartitionName=q Nodes=ALL\n");
    define(f, "lab");
    define(f, "lab", MEMBER(OWNER), .partition = "p", QUOTA(SCOPE_USER, MEASURE_RUNNING_JOBS, 1));
    expect_state(f, submit(f), JOB_RUNNING);
    uint64_t second = submit(f, .spec.partition = "p");
    expect_reason(f, second, "AssocMaxJobsLimit");
    assert_int_equal(submit(f, .spec.partition = "q", .spec.member_partition = "p"), 0);
    define(f, "lab", MEMBER(OWNER));
    expect_state(f, submit(f, .spec.partition = "q"), JOB_RUNNING);
    assert_int_equal(submit(f, .spec.partition = "p,q"), 0);
    restart(f);
    expect_reason(f, second, "AssocMaxJobsLimit");
}

TEST(a_coordinator_manages_what_lies_below_and_no_more)
{
    FIXTURE(f, TWO_NODES);
    uint32_t owner = OWNER;
    define(f, "other");
    define_qos(f, "urgent");
    define_lab(f, .coordinators = { &owner, 1 }, QUOTA(SCOPE_USER, MEASURE_RUNNING_JOBS, 2));
    assert_true(try_as(f, &owner_caller, PUT("team", .parent = "lab")));
    assert_true(try_as(f, &owner_caller, PUT("team", MEMBER(7), QUOTA(SCOPE_USER, MEASURE_RUNNING_JOBS, 1))));
    assert_false(
        try_as(f, &owner_caller, PUT("team", MEMBER(7), QUOTA(SCOPE_USER, MEASURE_RUNNING_JOBS, 3))));
    assert_false(try_as(f, &owner_caller, PUT("team", MEMBER(7), .qos = "urgent")));
    assert_false(try_as(f, &owner_caller, PUT("team", MEMBER(7), .priority = { true, 1 })));
    assert_false(try_as(f, &owner_caller, PUT("lab", .coordinators = { &owner, 1 })));
    assert_false(try_as(f, &owner_caller, PUT("team", .parent = ROOT_ACCOUNT)));
    assert_false(try_as(f, &owner_caller, PUT("other", .parent = "lab")));
    assert_false(try_as(f, &owner_caller, PUT("other", MEMBER(OWNER))));
    assert_false(try_as(f, &owner_caller, .reset = { &(struct association){ "team" }, 1 }));
    assert_false(try_as(f, &other_caller, PUT("team", MEMBER(8))));
    assert_true(try_as(f, &owner_caller, .drop = { &(struct association){ "team", MEMBER(7) }, 1 }));
}

TEST(past_use_can_be_set_again_and_again)
{
    FIXTURE(f, TWO_NODES);
    define_lab(f, .parent = ROOT_ACCOUNT);
    struct usage_record past = { OWNER, "lab", .usage_ms = 5000, .as_of_ms = f->now_ms,
                                 .of_account.cpu_ms = 70 };
    for (int i = 0; i < 2; i++)
        assert_true(try_as(f, &root_caller, .put_usage = { &past, 1 }));
    assert_int_equal(usage_of(f, "lab").usage_s, 5);
    restart(f);
    assert_int_equal(usage_of(f, "lab").spent.cpu_ms, 70);
}

TEST(a_coordinator_cancels_only_the_accounts_jobs)
{
    FIXTURE(f, TWO_NODES);
    uint32_t owner = OWNER;
    define_lab(f, .coordinators = { &owner, 1 });
    define(f, "lab", MEMBER(7));
    submit(f, .spec.uid = 7);
    submit(f, .spec.uid = 8);
    assert_int_equal(command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_REQUEUE }),
                     ERR_PERMISSION);
    assert_int_equal(command_as_given(f, &owner_caller, "2", (struct job_command){ VERB_CANCEL }),
                     ERR_PERMISSION);
    assert_int_equal(command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_CANCEL }), ERR_NONE);
}

TEST(a_coordinator_can_lift_their_own_hold_but_not_an_operators)
{
    FIXTURE(f, "NodeName=n1 CPUs=1\n");
    uint32_t owner = OWNER;
    define_lab(f, .coordinators = { &owner, 1 });
    define(f, "lab", MEMBER(7));
    submit(f, .spec.uid = 7);
    submit(f, .spec.uid = 7);
    assert_int_equal(command_as_given(f, &owner_caller, "2", (struct job_command){ VERB_HOLD }), ERR_NONE);
    assert_int_equal(command_as_given(f, &owner_caller, "2", (struct job_command){ VERB_RELEASE }), ERR_NONE);
    assert_int_equal(command_as_given(f, &root_caller, "2", (struct job_command){ VERB_HOLD }), ERR_NONE);
    assert_int_equal(command_as_given(f, &owner_caller, "2", (struct job_command){ VERB_RELEASE }),
                     ERR_PERMISSION);
}

TEST(a_coordinator_cannot_draw_jobs_from_a_default_account_elsewhere)
{
    FIXTURE(f, TWO_NODES);
    uint32_t owner = OWNER;
    define_lab(f, .coordinators = { &owner, 1 });
    assert_false(try_as(f, &owner_caller, PUT("lab", MEMBER(0))));
    /* With no account marked as the default, the first by name is. */
    define(f, "other");
    define(f, "other", MEMBER(7));
    assert_false(try_as(f, &owner_caller, PUT("lab", MEMBER(7))));
    define(f, "other", MEMBER(7), .is_default = true);
    assert_true(try_as(f, &owner_caller, PUT("lab", MEMBER(7))));
    assert_false(try_as(f, &owner_caller, PUT("lab", MEMBER(7), .is_default = true)));
}

TEST(a_default_qos_must_be_on_the_inherited_list)
{
    FIXTURE(f, TWO_NODES);
    define_qos(f, "urgent");
    define_lab(f, .qos = DEFAULT_QOS);
    assert_false(try_as(f, &root_caller, PUT("lab", MEMBER(OWNER), .default_qos = "urgent")));
    define(f, "lab", MEMBER(OWNER), .default_qos = DEFAULT_QOS);
}

TEST(partitions_judge_a_job_that_names_nothing_as_normal_and_root)
{
    FIXTURE(f, TWO_NODES
            "PartitionName=only Nodes=ALL AllowQos=normal\nPartitionName=never Nodes=ALL DenyQos=normal\n"
            "PartitionName=members Nodes=ALL DenyAccounts=root\n");
    assert_int_not_equal(submit(f, .spec.partition = "only"), 0);
    assert_int_equal(submit(f, .spec.partition = "never"), 0);
    assert_int_equal(submit(f, .spec.partition = "members"), 0);
}

TEST(listed_use_counts_a_running_job_for_its_time_so_far)
{
    FIXTURE(f, TWO_NODES);
    define_lab(f, .parent = ROOT_ACCOUNT);
    submit(f, MINUTES(80));
    submit(f);
    pass_seconds(f, 60);
    assert_int_equal(usage_of(f, "lab").spent.cpu_ms, 2 * 60000);
}

TEST(waiting_jobs_move_to_a_new_association_for_their_partition)
{
    FIXTURE(f, "NodeName=n1 CPUs=1\nPartitionName=p Nodes=ALL\n");
    define_lab(f, .parent = ROOT_ACCOUNT);
    submit(f);
    uint64_t waiting = submit(f);
    define(f, "lab", MEMBER(OWNER), .partition = "p", QUOTA(SCOPE_USER, MEASURE_RUNNING_JOBS, 0));
    expect_reason(f, waiting, "AssocMaxJobsLimit");
}

static bool light_user_overtakes(const char *config, int64_t later_s)
{
    FIXTURE(f, config);
    uint64_t first = submit(f), second = submit(f);
    pass_seconds(f, later_s);
    submit(f, .spec.uid = 7);
    finish(f, first, 0);
    return job_of(f, second)->state == JOB_PENDING;
}

TEST(a_weight_of_zero_turns_off_fair_share_or_age)
{
    assert_true(light_user_overtakes("NodeName=n1 CPUs=1\n", 60));
    assert_false(light_user_overtakes("NodeName=n1 CPUs=1\nPriorityWeightFairshare=0\n", 60));
    assert_false(light_user_overtakes("NodeName=n1 CPUs=1\nJobSizeDelay=0\n", 86400));
    assert_true(light_user_overtakes("NodeName=n1 CPUs=1\nJobSizeDelay=0\nPriorityWeightAge=0\n", 86400));
}
