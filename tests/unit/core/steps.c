/* Tests of steps, and of jobs that have no script. */
#include "base/size.h"
#include "core/fixture.h"

#include <signal.h>

#define NODES "NodeName=n[1-3] CPUs=4 RealMemory=4096 Gres=gpu:2"

/* Starts a job that has 4 CPUs, 4 GiB and 2 GPUs on each of two nodes. */
static void allocate(struct fixture *f, enum job_kind kind)
{
    submit(f, .spec = { .kind = kind,
                        .resources = { .min_nodes = 2,
                                       .tasks_per_node = 4,
                                       .gpus_per_node = 2,
                                       .memory = { MEMORY_PER_NODE, 4 * GIB } } });
    take_effects(f);
}

/* Makes a step, and returns each node's tasks, CPUs and GPUs, as in "n1:2/4/0,1". Returns NULL if the step is
 * refused. */
static const char *step_as_given(struct fixture *f, struct step_request request)
{
    struct step_offer offer;
    request.job = 1;
    if (!core_make_step(f->core, f->now_ms, &owner_caller, &request, &f->arena, &offer, &f->err))
        return NULL;
    AUTO_BUFFER struct buffer text = { 0 };
    vector_each (alloc, &offer.step.node_allocs) {
        buffer_separate(&text, " ");
        buffer_printf(&text, "%s:%u/%u/", alloc->node, alloc->tasks, alloc->cpus);
        vector_each (gpu, &alloc->gpus)
            buffer_printf(&text, gpu == alloc->gpus.items ? "%u" : ",%u", *gpu);
    }
    settle(f);
    return arena_strdup(&f->arena, text.data);
}

#define step(f, ...) step_as_given(f, (struct step_request){ __VA_ARGS__ })

static void end_step(struct fixture *f, int64_t id, const char *node, enum stop_cause stop,
                     uint32_t exit_code)
{
    report_exit(f, node, (struct run_exit){ { 1, 1, maybe_of(id) }, f->epoch, stop, { exit_code } });
}

TEST(tasks_are_laid_out_as_asked)
{
    static const struct {
        struct step_request request;
        const char *layout;
    } cases[] = {
        { { 0 }, "n1:1/4/0,1 n2:1/4/0,1" },
        { { .resources.tasks = 3 }, "n1:3/4/0,1" },
        { { .resources = { 2, 2, .tasks = 3 } }, "n1:2/4/0,1 n2:1/4/0,1" },
        { { .resources = { 2, 2, .tasks = 1 } }, "n1:1/4/0,1" },
        { { .resources = { .tasks = 3, .cpus_per_task = 2 }, .exact = true }, "n1:2/4/0,1 n2:1/2/0,1" },
        { { .resources = { .tasks = 1, .nodelist = "n2" } }, "n2:1/4/0,1" },
        { { .resources = { .exclude = "n1" } }, "n2:1/4/0,1" },
        { { .resources.tasks = 1, .relative = { true, 1 } }, "n2:1/4/0,1" },
        { { .resources = { 2, 2, .tasks = 11, .overcommit = true } }, "n1:6/4/0,1 n2:5/4/0,1" },
        { { .resources = { .tasks = 3, .gpus_per_task = 1 } }, "n1:2/4/0,1 n2:1/4/0" },
        { { .resources = { 2, 2, .gpus = 3 } }, "n1:1/4/0,1 n2:1/4/0" },
        { { .resources = { .gpus = 3, .gpus_per_task = 1 } }, "n1:2/4/0,1 n2:1/4/0" },
        { { .resources = { .tasks_per_gpu = 2 } }, "n1:4/4/0,1 n2:4/4/0,1" },
        { { .resources = { .tasks = 2, .tasks_per_gpu = 2 } }, "n1:2/4/0" },
        { { .resources = { .tasks = 3, .tasks_per_gpu = 1 } }, "n1:2/4/0,1 n2:1/4/0" },
        { { .resources.tasks = 1, .without_gpus = true }, "n1:1/4/" },
        { { .resources = { 2, 2, .tasks = 4 }, .distribution = DISTRIBUTION_PLANE, .plane_size = 3 },
          "n1:3/4/0,1 n2:1/4/0,1" },
        { { .resources = { 2, 2, .tasks = 4 }, .packs = true }, "n1:3/4/0,1 n2:1/4/0,1" },
        { { .resources.tasks = 6, .packs = true }, "n1:4/4/0,1 n2:2/4/0,1" },
        { { .resources = { 2, 2, .tasks = 12, .overcommit = true }, .packs = true },
          "n1:6/4/0,1 n2:6/4/0,1" },
        { { .resources.tasks = 6, .distribution = DISTRIBUTION_CYCLIC, .packs = true },
          "n1:3/4/0,1 n2:3/4/0,1" },
        { { .resources.nodelist = "n2,n1,n2", .distribution = DISTRIBUTION_ARBITRARY },
          "n1:1/4/0,1 n2:2/4/0,1" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FIXTURE(f, NODES);
        allocate(f, JOB_BATCH);
        assert_string_equal(text_or(step_as_given(f, cases[i].request), f->err.text), cases[i].layout);
    }
}

TEST(a_step_gets_the_type_of_gpu_that_it_names)
{
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=4096 Gres=gpu:a100:1,gpu:t4:1");
    submit(f, .spec.resources.gpus = 2);
    assert_string_equal(step(f, .resources = { .gpus = 1, .gpu_type = "t4" }), "n1:1/1/1");
}

TEST(a_step_that_could_never_fit_is_refused_with_the_numbers)
{
    static const struct {
        struct resources asked;
        enum error_code code;
        const char *text;
    } cases[] = {
        { { .tasks = 9 }, ERR_STEP_TOO_LARGE, "the job's 8 CPUs" },
        { { .tasks = 1, .cpus_per_task = 5 }, ERR_STEP_TOO_LARGE, "1 task of 5 CPUs" },
        { { .min_nodes = 3 }, ERR_NODE_COUNT, "can have 2" },
        { { .gpus = 5 }, ERR_GRES, "its job has 4" },
        { { .tasks = 5, .tasks_per_gpu = 1 }, ERR_GRES, "5 GPUs, and its job has 4" },
        { { .gpus = 1, .gpu_type = "t4" }, ERR_GRES, "1 GPU of type t4, and its job has 0" },
        { { .memory = { MEMORY_PER_NODE, 5 * GIB } }, ERR_MEMORY_LIMIT, "5G" },
        { { .nodelist = "n3" }, ERR_NO_FIT, "n3" },
        { { .tasks = UINT32_MAX, .overcommit = true }, ERR_STEP_TOO_LARGE, "4294967295 tasks" },
    };
    FIXTURE(f, NODES);
    allocate(f, JOB_BATCH);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(step(f, .resources = cases[i].asked));
        assert_int_equal(f->err.code, cases[i].code);
        assert_mentions(f->err.text, cases[i].text);
    }
}

TEST(steps_divide_the_job_and_wait_for_each_other_even_after_a_restart)
{
    FIXTURE(f, NODES);
    allocate(f, JOB_BATCH);
    struct step_request small = { .resources = { .tasks = 1, .gpus = 1 }, .exact = true };
    assert_string_equal(step_as_given(f, small), "n1:1/1/0");
    assert_string_equal(step_as_given(f, small), "n1:1/1/1");
    assert_string_equal(step_as_given(f, small), "n2:1/1/0");
    restart(f);
    assert_string_equal(step_as_given(f, small), "n2:1/1/1");
    assert_null(step_as_given(f, small));
    assert_int_equal(f->err.code, ERR_BUSY);
    assert_null(step(f, .resources.tasks = 1));
    assert_non_null(step(f, .resources.tasks = 8, .overlap = true));
    end_step(f, 1, "n1", STOP_NONE, 0);
    assert_string_equal(step_as_given(f, small), "n1:1/1/1");
}

TEST(a_step_ends_once_with_the_worst_of_its_nodes)
{
    FIXTURE(f, NODES);
    allocate(f, JOB_BATCH);
    step(f);
    end_step(f, 0, "n2", STOP_NONE, 7);
    end_step(f, 0, "n2", STOP_NONE, 7);
    assert_int_equal(f->ended_steps.count, 0);
    end_step(f, 0, "n1", STOP_NONE, 2);
    end_step(f, 0, "n1", STOP_NONE, 2);
    assert_int_equal(f->ended_steps.count, 1);
    assert_int_equal(f->ended_steps.items[0].state, JOB_FAILED);
    assert_int_equal(f->ended_steps.items[0].outcome.exit_code, 7);
    expect_state(f, 1, JOB_RUNNING);
}

TEST(cancelling_a_step_leaves_its_job_and_is_repeated_to_a_node_that_was_away)
{
    FIXTURE(f, NODES);
    allocate(f, JOB_BATCH);
    step(f);
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1.5"), ERR_NO_JOB);
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1.0"), ERR_NONE);
    expect_effects(f, "stop 1.0 n1; stop 1.0 n2");
    connect_node(f, "n2", "first", "1");
    expect_effects(f, "run 1 n2; stop 1.0 n2");
}

TEST(a_lost_node_ends_its_steps_everywhere_even_if_the_job_goes_on)
{
    FIXTURE(f, NODES);
    submit(f, .spec = { .resources.min_nodes = 2, .survives_node_loss = true });
    step(f);
    take_effects(f);
    connect_node(f, "n2", "rebooted", "");
    expect_effects(f, "stop 1.0 n1");
    end_step(f, 0, "n1", STOP_NODE_LOST, 0);
    assert_int_equal(f->ended_steps.items[0].state, JOB_NODE_FAIL);
    assert_string_equal(step(f), "n1:1/1/");
}

TEST(only_the_owner_and_root_make_steps)
{
    FIXTURE(f, NODES);
    allocate(f, JOB_BATCH);
    struct caller operator_caller = { .uid = OWNER + 1, .is_operator = true };
    struct step_offer offer;
    assert_false(core_make_step(f->core, f->now_ms, &operator_caller, &(struct step_request){ 1 }, &f->arena,
                                &offer, &f->err));
    assert_int_equal(f->err.code, ERR_PERMISSION);
}

TEST(a_repeated_request_gets_the_step_that_it_made_even_after_a_restart)
{
    FIXTURE(f, NODES);
    allocate(f, JOB_BATCH);
    assert_non_null(step(f, .retry_key = 7));
    restart(f);
    assert_non_null(step(f, .retry_key = 7));
    assert_int_equal(job_of(f, 1)->allocation->steps_made, 1);
    assert_null(step(f, .retry_key = 8));
    assert_int_equal(f->err.code, ERR_BUSY);
}

TEST(a_step_is_recorded_as_stopped_only_if_the_stop_reached_its_tasks)
{
    for (enum stop_cause stop = STOP_NONE; stop <= STOP_CANCEL; stop++) {
        FIXTURE(f, NODES);
        allocate(f, JOB_BATCH);
        step(f, .resources.tasks = 1);
        struct run_id id = { 1, 1, maybe_of(0) };
        core_cancel_detached(f->core, f->now_ms, &id);
        report_exit(f, "n1", (struct run_exit){ id, f->epoch, stop, { .signal = SIGSEGV } });
        assert_int_equal(f->ended_steps.items[0].desired_stop, stop);
    }
}

TEST(an_allocation_ends_as_its_command_says)
{
    FIXTURE(f, NODES);
    allocate(f, JOB_ATTENDED);
    assert_true(core_end_attended_job(f->core, f->now_ms, &owner_caller, 1, &(struct outcome){ 3 }, &f->err));
    settle(f);
    expect_effects(f, "stop 1 n1; stop 1 n2");
    finish_stopped(f, 1, STOP_FINISHED);
    expect_state(f, 1, JOB_FAILED);
    assert_int_equal(job_of(f, 1)->allocation->outcome->exit_code, 3);
}

TEST(a_job_made_for_one_step_is_completed_by_its_success_even_if_srun_leaves_first)
{
    static const struct {
        bool is_whole_job, leaves_first;
        enum stop_cause stop;
        uint32_t exit_code;
        enum job_state state;
    } cases[] = {
        { true, false, STOP_NONE, 0, JOB_COMPLETED },  { true, true, STOP_NONE, 0, JOB_COMPLETED },
        { true, true, STOP_CANCEL, 0, JOB_CANCELLED }, { true, false, STOP_NONE, 1, JOB_CANCELLED },
        { false, false, STOP_NONE, 0, JOB_CANCELLED },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FIXTURE(f, NODES);
        allocate(f, JOB_ATTENDED);
        step(f, .is_whole_job = cases[i].is_whole_job);
        end_step(f, 0, "n1", STOP_NONE, 0);
        if (cases[i].leaves_first)
            core_cancel_detached(f->core, f->now_ms, &(struct run_id){ 1 });
        end_step(f, 0, "n2", cases[i].stop, cases[i].exit_code);
        core_cancel_detached(f->core, f->now_ms, &(struct run_id){ 1 });
        settle(f);
        finish_stopped(f, 1, STOP_CANCEL);
        expect_state(f, 1, cases[i].state);
        assert_int_equal(job_of(f, 1)->cancelled_by.set, cases[i].state == JOB_CANCELLED);
    }
}

TEST(a_step_whose_grant_was_lost_makes_way_for_its_repeat)
{
    FIXTURE(f, NODES);
    allocate(f, JOB_ATTENDED);
    assert_non_null(step(f, .is_whole_job = true));
    assert_null(step(f, .is_whole_job = true));
    assert_int_equal(job_of(f, 1)->allocation->steps.items[0].desired_stop, STOP_CANCEL);
    end_step(f, 0, "n1", STOP_CANCEL, 0);
    end_step(f, 0, "n2", STOP_CANCEL, 0);
    assert_non_null(step(f, .is_whole_job = true));
}

TEST(an_allocation_goes_with_its_command_or_its_node_and_is_never_requeued)
{
    FIXTURE(f, "NodeName=n1 CPUs=3");
    submit(f, .spec.kind = JOB_ATTENDED);
    submit(f, .spec.kind = JOB_UNATTENDED);
    for (uint64_t id = 1; id <= 2; id++)
        core_cancel_detached(f->core, f->now_ms, &(struct run_id){ id });
    expect_state(f, 1, JOB_COMPLETING);
    expect_state(f, 2, JOB_RUNNING);
    connect_node(f, "n1", "rebooted", "");
    expect_state(f, 1, JOB_CANCELLED);
    expect_state(f, 2, JOB_NODE_FAIL);
}
