/* Tests of reservations of cores and GPUs, for groups, and with flags that move them. */
#include "core/accounting.h"
#include "core/fixture.h"

#define ONE_NODE "NodeName=n1 CPUs=4 RealMemory=4000\n"
#define THREE_NODES "NodeName=n[1-3] CPUs=4 RealMemory=4000\n"
#define GPU_NODE "NodeName=g1 CPUs=8 RealMemory=8000 Gres=gpu:a100:4\n"
#define MINUTES(count) .spec.time_limit_s = { true, 60 * (count) }
#define CPUS(count) .spec.resources.tasks = (count)
#define GPUS(count) .spec.resources.gpus_per_node = (count)
#define CORES(...) .wanted_cores = { (uint32_t[]){ __VA_ARGS__ }, COUNT_OF(((uint32_t[]){ __VA_ARGS__ })) }
#define INSIDE .spec.reservation = "r"
#define DAY_MS INT64_C(86400000)

/* The start counts from now. By default the reservation is named r, lasts an hour, and is for OWNER. */
static bool reserve_as_given(struct fixture *f, struct reservation wanted)
{
    uint32_t owner = OWNER;
    wanted.name = text_or(wanted.name, "r");
    wanted.start_ms += f->now_ms;
    wanted.duration_s = 3600;
    wanted.nodes_named = wanted.nodes;
    wanted.uids = (u32_vector){ &owner, !wanted.gids.count };
    bool done = core_change_reservation(f->core, f->now_ms, &root_caller,
                                        &(struct reservation_command){ RESERVATION_CREATE, wanted },
                                        &f->arena, &(struct reservation){ 0 }, &f->err);
    settle(f);
    return done;
}

#define reserve(f, ...) reserve_as_given(f, (struct reservation){ __VA_ARGS__ })

static struct reservation first_listed(struct fixture *f)
{
    return core_list_reservations(f->core, &f->arena).items[0];
}

static void drain(struct fixture *f, const char *node)
{
    assert_true(core_change_nodes(f->core, f->now_ms, &root_caller,
                                  &(struct node_command){ node, NODE_DRAIN, "broken" }, &f->err));
    settle(f);
}

TEST(reserved_cores_and_the_rest_of_the_node_each_serve_their_own_jobs)
{
    FIXTURE(f, ONE_NODE);
    assert_true(reserve(f, .nodes = "n1", CORES(2)));
    restart(f);
    connect_node(f, "n1", "first", "");
    uint64_t inside = submit(f, CPUS(1), INSIDE), outside = submit(f, CPUS(2)), extra = submit(f, CPUS(1));
    expect_state(f, inside, JOB_RUNNING);
    expect_state(f, outside, JOB_RUNNING);
    expect_state(f, extra, JOB_PENDING);
    uint64_t second = submit(f, CPUS(1), INSIDE), third = submit(f, CPUS(1), INSIDE);
    expect_state(f, second, JOB_RUNNING);
    finish(f, outside, 0);
    expect_state(f, extra, JOB_RUNNING);
    expect_state(f, third, JOB_PENDING);
    assert_int_equal(submit(f, CPUS(3), INSIDE), 0);
}

TEST(a_job_that_needs_reserved_cores_runs_only_if_it_ends_in_time)
{
    FIXTURE(f, ONE_NODE);
    assert_true(reserve(f, .start_ms = 3600 * 1000, CORES(1)));
    uint64_t long_job = submit(f, CPUS(4), MINUTES(90));
    expect_waiting(f, long_job, REASON_NODES_RESERVED);
    uint64_t short_job = submit(f, CPUS(4), MINUTES(30));
    expect_state(f, short_job, JOB_RUNNING);
    finish(f, short_job, 0);
    pass_seconds(f, 7200);
    expect_state(f, long_job, JOB_RUNNING);
}

TEST(cores_are_packed_or_spread_and_never_promised_twice)
{
    FIXTURE(f, THREE_NODES);
    assert_true(reserve(f, CORES(6)));
    assert_string_equal(first_listed(f).nodes, "n[1-2]");
    assert_false(reserve(f, "s", .nodes = "n2", CORES(3)));
    assert_false(reserve(f, "s", .nodes = "n2"));
    assert_false(reserve(f, "s", .nodes = "n[2-3]", CORES(1, 1, 1)));
    assert_false(reserve(f, "s", .node_count = 2, CORES(1)));
    assert_false(reserve(f, "s", CORES(0)));
    assert_true(reserve(f, "s", .nodes = "n[2-3]", CORES(2, 1)));
    expect_state(f, submit(f, CPUS(1)), JOB_RUNNING);
    assert_false(reserve(f, "t", CORES(3)));
    assert_true(reserve(f, "t", CORES(2)));
}

TEST(reserved_gpus_come_with_cores_and_are_kept_from_other_jobs)
{
    FIXTURE(f, GPU_NODE);
    assert_false(reserve(f, .wanted_gpus = 1, .gpu_type = "h100"));
    assert_true(reserve(f, .wanted_gpus = 1, .gpu_type = "a100"));
    assert_int_equal(first_listed(f).cpu_count, 2);
    expect_state(f, submit(f, GPUS(3)), JOB_RUNNING);
    uint64_t outside = submit(f, GPUS(1));
    expect_state(f, outside, JOB_PENDING);
    struct gres mps = { "mps", NULL, 10 };
    expect_state(f, submit(f, .spec.resources.gres = { &mps, 1 }), JOB_PENDING);
    expect_state(f, submit(f, GPUS(1), INSIDE), JOB_RUNNING);
    assert_int_equal(submit(f, GPUS(2), INSIDE), 0);
}

TEST(a_floating_reservation_stays_ahead_and_takes_no_jobs)
{
    FIXTURE(f, ONE_NODE);
    assert_true(reserve(f, .nodes = "n1", .lead_s = maybe_of(3600)));
    uint64_t long_job = submit(f, CPUS(1), MINUTES(61));
    pass_seconds(f, 3 * 3600);
    assert_int_equal(first_listed(f).start_ms, f->now_ms + INT64_C(3600000));
    expect_state(f, long_job, JOB_PENDING);
    expect_state(f, submit(f, CPUS(1), MINUTES(59)), JOB_RUNNING);
    assert_int_equal(submit(f, INSIDE), 0);
}

TEST(repeats_skip_the_other_days_of_the_local_week)
{
    /* The second day of 1970 was a Friday. In a zone two hours ahead, this start is on Saturday. */
    struct reservation friday = {
        .start_ms = 2 * DAY_MS - 3600000, .duration_s = 60, .repeat_days = 1, .days = ON_WEEKDAYS
    };
    assert_int_equal(reservation_next_start_ms(&friday, 2 * DAY_MS), friday.start_ms + 3 * DAY_MS);
    friday.utc_offset_s = 7200;
    assert_int_equal(reservation_next_start_ms(&friday, 2 * DAY_MS), friday.start_ms + 2 * DAY_MS);
    friday.days = ON_WEEKENDS;
    assert_int_equal(reservation_next_start_ms(&friday, 2 * DAY_MS), friday.start_ms + DAY_MS);
    assert_int_equal(reservation_next_start_ms(&friday, 3 * DAY_MS), friday.start_ms + 7 * DAY_MS);
}

TEST(weekdays_and_weekends_share_a_node)
{
    FIXTURE(f, ONE_NODE); /* The fixture starts on a Tuesday. */
    assert_true(reserve(f, .nodes = "n1", .repeat_days = 1, .days = ON_WEEKDAYS));
    assert_false(reserve(f, "s", 4 * DAY_MS, .nodes = "n1", .repeat_days = 1));
    assert_true(reserve(f, "s", 4 * DAY_MS, .nodes = "n1", .repeat_days = 1, .days = ON_WEEKENDS));
}

TEST(a_drained_node_is_replaced_unless_the_reservation_is_static)
{
    FIXTURE(f, THREE_NODES);
    assert_true(reserve(f, .node_count = 1));
    assert_true(reserve(f, "s", 1000, .node_count = 1, .replacement = REPLACE_NONE));
    drain(f, "n2");
    drain(f, "n1");
    restart(f);
    assert_string_equal(first_listed(f).nodes, "n3");
    assert_string_equal(core_list_reservations(f->core, &f->arena).items[1].nodes, "n2");
}

TEST(replace_keeps_an_idle_node_ready_while_any_is_left)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=4 RealMemory=4000\n");
    assert_false(reserve(f, .nodes = "n1", .replacement = REPLACE_USED));
    assert_true(reserve(f, .node_count = 1, .replacement = REPLACE_USED));
    assert_string_equal(nodes_of(f, submit(f, INSIDE)), "n1");
    assert_string_equal(first_listed(f).nodes, "n2");
    assert_string_equal(nodes_of(f, submit(f, INSIDE)), "n2");
    assert_string_equal(first_listed(f).nodes, "n2");
}
