/* Tests which jobs a DRMAA session takes to have ended, and how. */
#include "drmaa/watch_list.h"

#include "drmaa/drmaa.h"
#include "unit.h"

#define AUTO_WATCH_LIST CLEANUP(watch_list_free)

static const struct job_spec spec;

static void note(struct watch_list *list, struct job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jobs[i].spec = &spec;
    watch_list_note_listing(list, &(job_vector){ jobs, count });
}

TEST(a_requeued_job_has_not_ended)
{
    AUTO_WATCH_LIST struct watch_list list = { 0 };
    struct watched *job = watch_list_add(&list, (struct job_key){ 7, NO_TASK }, "7", true);
    note(&list, (struct job[]){ { 7, 1, .state = JOB_NODE_FAIL }, { 7, 2, .state = JOB_PENDING } }, 2);
    assert_int_equal(job->stage, WATCH_UNFINISHED);
    note(&list, (struct job[]){ { 7, 1, .state = JOB_NODE_FAIL }, { 7, 2, .state = JOB_CANCELLED } }, 2);
    assert_int_equal(job->stage, WATCH_ENDED);
}

TEST(a_job_that_ends_during_a_listing_may_have_been_requeued)
{
    AUTO_WATCH_LIST struct watch_list list = { 0 };
    struct watched *job = watch_list_add(&list, (struct job_key){ 7, NO_TASK }, "7", true);
    struct watched *task = watch_list_add(&list, (struct job_key){ 8, 1 }, "8_1", true);
    struct job pages[] = {
        { 7, 1, .state = JOB_RUNNING },
        { 8, 1, 8, .tasks = "1-2" },
        { 7, 1, .state = JOB_NODE_FAIL },
        { 9, 1, 8, { true, 1 }, .state = JOB_NODE_FAIL },
    };
    note(&list, pages, COUNT_OF(pages));
    assert_true(job->stage == WATCH_UNFINISHED && task->stage == WATCH_UNFINISHED);
}

TEST(a_cancelled_block_ends_only_its_own_tasks)
{
    AUTO_WATCH_LIST struct watch_list list = { 0 };
    for (int64_t task = 1; task <= 5; task++)
        watch_list_add(&list, (struct job_key){ 7, task }, "", true);
    note(&list,
         (struct job[]){ { 7, 1, 7, .tasks = "1,5" }, { 8, 1, 7, .tasks = "2-4", .state = JOB_CANCELLED } },
         2);
    assert_int_equal(list.own_unfinished, 2);
    assert_int_equal(watch_list_find(&list, (struct job_key){ 7, 3 })->stage, WATCH_ENDED);
}

TEST(an_event_asks_only_about_its_own_task)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_WATCH_LIST struct watch_list list = { 0 };
    job_ref_vector refs = { 0 };
    const struct cluster_event events[] = {
        { .id = 8, .array_id = 7, .task = { true, 1 }, .state = JOB_RUNNING },
        { .id = 8, .array_id = 7, .task = { true, 1 }, .state = JOB_COMPLETED },
        { .id = 7, .array_id = 7, .task = { true, 2 }, .state = JOB_COMPLETED },
        { .id = 9, .state = JOB_COMPLETED },
    };
    watch_list_add(&list, (struct job_key){ 7, 1 }, "", true);
    watch_list_add(&list, (struct job_key){ 7, 2 }, "", true);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        watch_list_note_event(&list, &events[i], &arena, &refs);
    assert_int_equal(refs.count, 2);
    assert_true(refs.items[0].id == 8 && !refs.items[0].tasks);
    assert_true(refs.items[1].id == 7 && text_equal(refs.items[1].tasks, "2"));
}

TEST(a_job_that_the_cluster_has_forgotten_is_not_waited_for)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_WATCH_LIST struct watch_list list = { 0 };
    struct watched *own = watch_list_add(&list, (struct job_key){ 7, NO_TASK }, "7", true);
    struct watched *other = watch_list_add(&list, (struct job_key){ 8, NO_TASK }, "8", false);
    job_key_vector keys = watch_list_begin_check(&list, &arena);
    struct watched *late = watch_list_add(&list, (struct job_key){ 9, NO_TASK }, "9", true);
    watch_list_end_check(&list, &keys);
    assert_int_equal(own->final_state, DRMAA_PS_FAILED);
    assert_int_equal(other->stage, WATCH_ABSENT);
    assert_int_equal(late->stage, WATCH_UNFINISHED);
}

TEST(another_sessions_array_is_listed_once_and_then_followed)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_WATCH_LIST struct watch_list list = { 0 };
    watch_list_add(&list, (struct job_key){ 7, 1 }, "7_1", false);
    job_key_vector keys = watch_list_begin_check(&list, &arena);
    job_ref_vector refs = job_keys_to_refs(&arena, &keys);
    assert_true(refs.count == 1 && !refs.items[0].tasks);
    note(&list,
         (struct job[]){ { 7, 1, 7, .tasks = "1,3" }, { 8, 1, 7, { true, 2 }, .state = JOB_CANCELLED } }, 2);
    assert_int_equal(watch_list_find(&list, (struct job_key){ 7, 2 })->stage, WATCH_ENDED);
    assert_int_equal(watch_list_find(&list, (struct job_key){ 7, 3 })->stage, WATCH_UNFINISHED);
    assert_true(!list.own_unfinished && !list.ended.first);
}

TEST(a_stopped_job_that_exits_with_0_is_no_success)
{
    struct allocation allocation = { .outcome = &(struct outcome){ 0 } };
    AUTO_FREE struct ending *ending =
        ending_of(&(struct job){ .state = JOB_TIMEOUT, .allocation = &allocation, .spec = &spec }, NULL);
    int exited, signaled;
    drmaa_wifexited(&exited, ending->status, NULL, 0);
    drmaa_wifsignaled(&signaled, ending->status, NULL, 0);
    assert_true(!exited && signaled && ending->state == DRMAA_PS_FAILED);
}
