/* Tests that large requests and large arrays cost work and bytes only in proportion to their size. */
#include "core/fixture.h"
#include "core/job_commands.h"

#include <string.h>

enum {
    MANY = 6000,
    MAX_RECORDS_PER_COMMIT = 2500,
};

#define ONE_CPU "NodeName=n1 CPUs=1"

/* Names each of the array's tasks by itself. */
static struct job_command for_each_task(struct fixture *f, enum job_verb verb, uint64_t array, uint32_t count)
{
    struct job_command command = { verb };
    for (uint32_t task = 1; task <= count; task++)
        arena_push(&f->arena, &command.filter.jobs,
                   (struct job_ref){ array, arena_printf(&f->arena, "%u", task) });
    return command;
}

static bool do_slice(struct fixture *f, struct live_command *command)
{
    bool is_done = core_continue_command(command, f->now_ms, false);
    advance_once(f);
    return is_done;
}

/* Returns how many jobs the command has affected. */
static uint64_t run_to_the_end(struct fixture *f, struct live_command *command)
{
    while (!do_slice(f, command))
        continue;
    uint64_t affected = core_command_result(command)->jobs_affected;
    core_end_command(command);
    return affected;
}

static uint64_t run(struct fixture *f, struct job_command request)
{
    return run_to_the_end(f, core_begin_command(f->core, &owner_caller, &request, &f->ended_jobs));
}

/* Submits a held array, and makes each of its tasks a job of its own. */
static uint64_t submit_many(struct fixture *f, const char *dependency, struct job_spec spec)
{
    uint64_t array = submit_after(f, dependency, .spec = spec, .array = arena_printf(&f->arena, "1-%d", MANY),
                                  .hold = true);
    assert_int_equal(run(f, for_each_task(f, VERB_USER_HOLD, array, MANY)), MANY);
    return array;
}

static void catch_up(struct fixture *f)
{
    while (maybe_or(core_next_advance_ms(f->core), INT64_MAX) <= f->now_ms)
        advance_once(f);
}

static size_t count_waiting(struct fixture *f, enum job_reason reason)
{
    AUTO_ARENA struct arena arena = { 0 };
    job_vector jobs = { 0 };
    struct job_filter filter = { .states = JOB_STATE_BIT(JOB_PENDING) };
    for (uint64_t after = 0; core_list_jobs(f->core, &filter, &after, 512, &arena, &jobs);)
        continue;
    size_t count = 0;
    vector_each (job, &jobs)
        count += job->reason == reason;
    return count;
}

TEST(no_job_starts_while_a_command_that_will_cancel_it_is_under_way)
{
    FIXTURE(f, ONE_CPU);
    uint64_t first = submit(f);
    submit_many(f, "", (struct job_spec){ 0 });
    run(f, (struct job_command){ VERB_RELEASE });
    uint64_t others = submit(f, .spec.uid = OWNER + 1);
    take_effects(f);

    struct live_command *cancel =
        core_begin_command(f->core, &owner_caller, &(struct job_command){ VERB_CANCEL }, NULL);
    assert_false(do_slice(f, cancel));
    finish_stopped(f, first, STOP_CANCEL);
    expect_state(f, others, JOB_RUNNING);
    assert_int_equal(run_to_the_end(f, cancel), MANY + 1);
    expect_effects(f, arena_printf(&f->arena, "stop 1 n1; ack 1 n1; launch %" PRIu64 " n1", others));
    assert_true(f->most_records <= MAX_RECORDS_PER_COMMIT);
}

TEST(a_command_about_a_large_array_leaves_other_jobs_alone)
{
    FIXTURE(f, ONE_CPU);
    uint64_t before = submit(f), array = submit_many(f, "", (struct job_spec){ 0 }), after = submit(f);
    assert_int_equal(
        run(f, (struct job_command){ VERB_CANCEL, .filter.jobs = { &(struct job_ref){ array }, 1 } }), MANY);
    expect_state(f, before, JOB_RUNNING);
    expect_state(f, after, JOB_PENDING);
}

TEST(a_command_that_is_given_up_lets_its_other_jobs_start)
{
    FIXTURE(f, ONE_CPU);
    uint64_t first = submit(f), array = submit_many(f, "", (struct job_spec){ 0 });
    run(f, (struct job_command){ VERB_RELEASE });
    struct job_command request = for_each_task(f, VERB_CANCEL, array, MANY);
    struct live_command *cancel = core_begin_command(f->core, &owner_caller, &request, NULL);
    assert_false(do_slice(f, cancel));
    finish(f, first, 0);
    assert_int_equal(core_job_counts(f->core).running, 0);
    core_end_command(cancel);
    settle(f);
    assert_int_equal(core_job_counts(f->core).running, 1);
}

TEST(a_command_that_is_resumed_after_a_restart_changes_each_job_once)
{
    FIXTURE(f, ONE_CPU);
    uint64_t array = submit_many(f, "", (struct job_spec){ .time_limit_s = maybe_of(600) });
    struct job_command requests[] = { for_each_task(f, VERB_UPDATE, array, MANY),
                                      { VERB_UPDATE, .filter.jobs = { &(struct job_ref){ array }, 1 } },
                                      { VERB_UPDATE } };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        requests[i].changes = &(struct job_changes){ .time_limit_change_s = maybe_of(60) };
        struct live_command *update = core_begin_command(f->core, &owner_caller, &requests[i], NULL);
        assert_false(do_slice(f, update) || do_slice(f, update));
        struct command_progress progress = *core_command_progress(update);
        struct job_command_result result = { core_command_result(update)->jobs_affected };
        core_end_command(update);
        restart(f);
        update = core_begin_command(f->core, &owner_caller, &requests[i], NULL);
        core_resume_command(update, &progress, &result);
        assert_int_equal(run_to_the_end(f, update), MANY);
    }
    map_each (entry, &f->live_jobs)
        assert_int_equal(((const struct job *)entry->value)->time_limit_s, 600 + 3 * 60);
}

TEST(a_block_that_splits_between_slices_is_still_reached_whole)
{
    FIXTURE(f, ONE_CPU);
    submit_many(f, "", (struct job_spec){ 0 });
    uint64_t last = submit(f, .array = "1-9", .hold = true);
    struct live_command *cancel =
        core_begin_command(f->core, &owner_caller, &(struct job_command){ VERB_CANCEL }, NULL);
    assert_false(do_slice(f, cancel));
    assert_int_equal(command_as_root(f, VERB_RELEASE, arena_printf(&f->arena, "%" PRIu64 "_4", last)),
                     ERR_NONE);
    uint64_t later = submit(f);
    run_to_the_end(f, cancel);
    assert_int_equal(f->live_jobs.count, 1);
    expect_state(f, later, JOB_RUNNING);
}

TEST(jobs_that_wait_for_cancelled_jobs_are_cancelled_by_the_command_that_names_them)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .hold = true);
    submit_many(f, "afterok:1", (struct job_spec){ .cancel_if_stranded = maybe_of(1) });
    assert_int_equal(run(f, (struct job_command){ VERB_CANCEL }), MANY + 1);
    vector_each (job, &f->history)
        assert_true(job->cancelled_by.set);
}

TEST(ended_tasks_are_requeued_in_slices)
{
    FIXTURE(f, ONE_CPU);
    uint64_t array = submit_many(f, "", (struct job_spec){ 0 });
    run(f, (struct job_command){ VERB_CANCEL });
    assert_int_equal(run(f, for_each_task(f, VERB_REQUEUE_HOLD, array, MANY)), MANY);
    assert_int_equal(count_waiting(f, REASON_HELD_USER), MANY);
    assert_true(f->most_records <= MAX_RECORDS_PER_COMMIT);
}

/* The target is a job or an array, and it either frees or dooms its watchers. */
TEST(the_end_of_a_job_reaches_many_watchers_in_slices_and_across_a_restart)
{
    for (int variant = 0; variant < 4; variant++) {
        bool is_array = variant & 1, frees = variant & 2;
        FIXTURE(f, ONE_CPU);
        submit(f, .hold = true, .array = is_array ? "1-2" : NULL);
        submit_many(f, frees ? "afternotok:1" : "afterok:1", (struct job_spec){ 0 });
        run(f, (struct job_command){ VERB_RELEASE, .filter.jobs = { &(struct job_ref){ 2 }, 1 } });
        size_t entries = f->entries.count;
        run(f, (struct job_command){ VERB_CANCEL, .filter.jobs = { &(struct job_ref){ 1 }, 1 } });
        advance_once(f);
        assert_true(count_waiting(f, REASON_DEPENDENCY) > MANY / 2);
        assert_int_equal(core_job_counts(f->core).running, 0);
        assert_true(f->most_records <= MAX_RECORDS_PER_COMMIT);
        restart(f);
        catch_up(f);
        assert_int_equal(count_waiting(f, REASON_DEPENDENCY), 0);
        assert_int_equal(count_waiting(f, REASON_DEPENDENCY_NEVER), frees ? 0 : MANY);
        assert_int_equal(f->entries.count, entries);
    }
}

TEST(jobs_that_are_freed_in_slices_start_in_the_order_of_the_queue)
{
    FIXTURE(f, ONE_CPU);
    submit(f, .hold = true);
    submit_many(f, "afterany:1", (struct job_spec){ .nice = 10000 });
    run(f, (struct job_command){ VERB_RELEASE, .filter.jobs = { &(struct job_ref){ 2 }, 1 } });
    uint64_t urgent = submit_after(f, "afterany:1");
    run(f, (struct job_command){ VERB_CANCEL, .filter.jobs = { &(struct job_ref){ 1 }, 1 } });
    catch_up(f);
    expect_state(f, urgent, JOB_RUNNING);
    assert_true(f->most_records <= MAX_RECORDS_PER_COMMIT);
}

TEST(the_jobs_of_a_node_that_is_set_down_are_stopped_in_slices_and_across_a_restart)
{
    FIXTURE(f, "NodeName=n[1-24] CPUs=128");
    submit(f, .array = "1-3072");
    f->most_records = 0;
    struct node_command down = { "ALL", NODE_DOWN, .reason = "repair" };
    assert_true(core_change_nodes(f->core, f->now_ms, &root_caller, &down, &f->err));
    advance_once(f);
    assert_true(f->most_records <= MAX_RECORDS_PER_COMMIT);
    restart(f);
    catch_up(f);
    assert_int_equal(f->live_jobs.count, 3072);
    map_each (entry, &f->live_jobs)
        assert_int_equal(((const struct job *)entry->value)->state, JOB_COMPLETING);
}

static uint64_t running_job(struct fixture *f)
{
    job_vector jobs = { 0 };
    core_list_jobs(f->core, &(struct job_filter){ .states = JOB_STATE_BIT(JOB_RUNNING) }, &(uint64_t){ 0 }, 1,
                   &f->arena, &jobs);
    return jobs.count ? jobs.items->id : 0;
}

/* Runs an array to its end, with a restart now and then, and returns the bytes stored for each task. */
static size_t bytes_per_task(uint32_t count, bool is_scattered)
{
    FIXTURE(f, ONE_CPU);
    AUTO_RANGES struct ranges indices = { 0 }, failed = { 0 }, started = { 0 };
    uint32_t random = 1;
    for (uint32_t index = 0; ranges_count(&indices) < count; index++) {
        random = random * 1103515245 + 12345;
        if (!is_scattered || random >> 30 & 1)
            ranges_add(&indices, index);
    }
    submit(f, .array = ranges_text(&f->arena, &indices));
    for (uint64_t id; (id = running_job(f));) {
        uint32_t task = (uint32_t)job_of(f, id)->task.value;
        assert_false(ranges_contain(&started, task));
        ranges_add(&started, task);
        if (ranges_count(&started) % 997 == 0) {
            restart(f);
            connect_node(f, "n1", "first", arena_printf(&f->arena, "%" PRIu64, id));
        }
        random = random * 1103515245 + 12345;
        if (is_scattered && random >> 30 & 1)
            ranges_add(&failed, task);
        finish(f, id, ranges_contain(&failed, task));
    }
    const struct array *array = map_get_id(&f->ended_jobs.arrays, 1);
    AUTO_RANGES struct ranges stored = { 0 };
    ranges_parse_stored(&stored, array->failed);
    AUTO_RANGES struct ranges common = ranges_common(&stored, &failed);
    assert_int_equal(ranges_count(&started), count);
    assert_int_equal(ranges_count(&stored), ranges_count(&failed));
    assert_int_equal(ranges_count(&common), ranges_count(&failed));
    assert_int_equal(array->fails, ranges_count(&failed));
    return f->stored_bytes / count;
}

TEST(a_scattered_array_runs_each_task_once_and_stores_little_more_than_a_plain_one)
{
    assert_true(2 * bytes_per_task(4000, true) <= 3 * bytes_per_task(4000, false));
}

TEST(a_circle_is_found_through_jobs_that_wait_for_newer_ones)
{
    FIXTURE(f, ONE_CPU);
    for (int i = 0; i < 4; i++)
        submit(f, .hold = true);
    const struct {
        const char *job;
        uint64_t target;
        enum error_code outcome;
    } edits[] = { { "2", 1, ERR_NONE }, { "1", 2, ERR_DEPENDENCY }, { "1", 4, ERR_NONE },
                  { "3", 2, ERR_NONE }, { "4", 4, ERR_DEPENDENCY }, { "4", 3, ERR_DEPENDENCY } };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        struct condition condition = { CONDITION_AFTER_OK, .job = edits[i].target };
        struct job_changes changes = { .dependency =
                                           &(struct dependency){ .conditions = { &condition, 1 } } };
        assert_int_equal(command_as_given(f, &root_caller, edits[i].job,
                                          (struct job_command){ VERB_UPDATE, .changes = &changes }),
                         edits[i].outcome);
    }
}

TEST(many_named_tasks_are_listed_once_each_in_bounded_pages)
{
    FIXTURE(f, ONE_CPU);
    uint64_t array = submit_many(f, "", (struct job_spec){ 0 });
    submit(f, .hold = true);
    for (uint32_t count = 5; count <= MANY; count *= 10) {
        struct job_filter filter = for_each_task(f, VERB_HOLD, array, count).filter;
        job_vector jobs = { 0 };
        size_t pages = 1;
        for (uint64_t after = 0; core_list_jobs(f->core, &filter, &after, 100, &f->arena, &jobs);)
            pages++;
        assert_int_equal(jobs.count, count);
        assert_true(pages <= count / 100 + 1);
    }
}
