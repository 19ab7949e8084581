/* explain_stalls.c: tests of what `rota why` says about jobs that do no work, or that reach their limits. */
#include "base/size.h"
#include "explain_case.h"

#define HOUR_MS INT64_C(3600000)
#define MINUTE_MS INT64_C(60000)

/* The scene is a job of four CPUs that has reached its limit of an hour, and has used none of them. */
struct scene {
    struct arena arena;
    struct job_spec spec;
    struct outcome outcome;
    struct allocation allocation;
    struct job job;
    struct job_facts facts;
    finding_vector findings;
};

static void scene_free(struct scene *scene)
{
    arena_free(&scene->arena);
}

#define SCENE(name, idle)                          \
    CLEANUP(scene_free) struct scene name = { 0 }; \
    scene_open(&(name), idle)

static void scene_open(struct scene *scene, int64_t idle_ms)
{
    scene->spec.resources.cpus_per_task = 4;
    scene->allocation = (struct allocation){ "p", .stop_cause = STOP_TIME_LIMIT, .outcome = &scene->outcome };
    arena_push(&scene->arena, &scene->allocation.node_allocs, (struct node_alloc){ "n1", 1, 4, GIB });
    scene->job = (struct job){ 12,
                               1,
                               .state = JOB_TIMEOUT,
                               .end_ms = maybe_of(HOUR_MS),
                               .time_limit_s = 3600,
                               .allocation = &scene->allocation,
                               .spec = &scene->spec };
    scene->facts = (struct job_facts){ &scene->job, HOUR_MS, .for_owner = true, .stall_time_s = 600,
                                       .usage = { USAGE_SAMPLED, .idle_ms = (uint64_t)idle_ms,
                                                  .waits = "fit waits for a timer" } };
}

static void keep_running(struct scene *scene)
{
    scene->job.state = JOB_RUNNING;
    scene->job.end_ms.set = false;
    scene->allocation.outcome = NULL;
    scene->facts.usage.node_memory_peak_bytes = GIB;
}

static void expect(struct scene *scene, const char *codes, const char *phrase, const char *options)
{
    scene->findings = explain_job(&scene->arena, &scene->facts);
    expect_findings(codes, &scene->findings, codes, (const char *[MAX_PHRASES]){ phrase });
    assert_string_equal(text_join(&scene->arena, &scene->findings.items[0].options, " "), options);
}

TEST(a_stalled_job_is_not_told_to_use_more_time_or_threads)
{
    SCENE(scene, 11 * MINUTE_MS);
    expect(&scene, "time_limit stalled", "no work in its last 11 min", "");
    assert_null(scene.findings.items[0].advice);
    keep_running(&scene);
    expect(&scene, "stalled", "fit waits for a timer", "");
    scene.facts.for_owner = false;
    expect(&scene, "stalled", NULL, "");
    assert_int_equal(scene.findings.items[0].details.count, 0);
}

TEST(a_job_that_worked_until_its_limit_is_offered_more_time)
{
    SCENE(scene, 9 * MINUTE_MS);
    expect(&scene, "time_limit cpu_idle", "To give it longer", "--time=02:00:00");
}

TEST(a_script_that_waits_for_a_working_step_is_not_stalled)
{
    SCENE(scene, HOUR_MS);
    arena_push(&scene.arena, &scene.facts.steps,
               (struct job_step){ .state = JOB_CANCELLED, .end_ms = maybe_of(HOUR_MS) });
    expect(&scene, "time_limit cpu_idle", NULL, "--time=02:00:00");
    scene.facts.steps.items[0].end_ms.value -= 20 * MINUTE_MS;
    expect(&scene, "time_limit stalled", "its last 20 min", "");
    keep_running(&scene);
    arena_push(&scene.arena, &scene.facts.running_steps, (struct usage){ .idle_ms = 1000 });
    scene.findings = explain_job(&scene.arena, &scene.facts);
    expect_findings("a running step", &scene.findings, "cpu_idle", (const char *[MAX_PHRASES]){ 0 });
}

TEST(a_job_whose_gpu_cannot_be_measured_is_not_called_stalled)
{
    SCENE(scene, HOUR_MS);
    arena_push(&scene.arena, &scene.allocation.node_allocs.items[0].gpus, 0);
    expect(&scene, "time_limit cpu_idle", NULL, "--time=02:00:00");
}

TEST(a_limit_of_two_fields_is_offered_as_hours_and_minutes)
{
    SCENE(scene, 0);
    scene.facts.usage.source = USAGE_NONE;
    scene.spec.time_in_minutes = "01:30";
    expect(&scene, "time_limit", "To give it longer", "--time=02:00:00");
    scene.job.time_limit_s = 120;
    expect(&scene, "time_limit", "01:30 counts minutes and seconds", "--time=01:30:00");
}

TEST(a_retry_that_could_not_grow_says_why)
{
    SCENE(scene, 0);
    scene.facts.usage.source = USAGE_NONE;
    scene.spec.retries = 2;
    scene.job.retry_refusal = "partition p allows 1:00:00";
    scene.facts.ceiling.time_s = 3600;
    expect(&scene, "time_limit", "--retry could not ask for more time: partition p allows", "");
}

TEST(a_job_that_died_at_once_gets_no_advice_on_efficiency)
{
    SCENE(scene, 0);
    scene.job.state = JOB_FAILED;
    scene.outcome.exit_code = 1;
    expect(&scene, "exit_status cpu_idle", NULL, "");
    scene.job.end_ms.value = 8000;
    expect(&scene, "exit_status", NULL, "");
}

TEST(only_steps_that_waited_for_spare_cpus_are_told_of_exact)
{
    SCENE(scene, 0);
    scene.job.state = JOB_FAILED;
    scene.outcome.exit_code = 1;
    scene.spec.resources = (struct resources){ .tasks = 4 };
    struct job_step step = { .state = JOB_COMPLETED,
                             .node_allocs = { scene.allocation.node_allocs.items, 1 },
                             .takes_cpus = true };
    arena_push(&scene.arena, &scene.facts.steps, step);
    expect(&scene, "exit_status cpu_idle", NULL, "");
    scene.facts.steps.items[0].has_waited = true;
    expect(&scene, "exit_status steps_took_turns", "--exact", "");
}
