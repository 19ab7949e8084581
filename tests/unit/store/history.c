/* These tests cover reading history and events by pages, and purging them. */
#include "store/fixture.h"

#include "os/clock.h"

static const struct job_spec of_seven = { .uid = 7 }, of_eight = { .uid = 8 };

/* Returns a store that holds tasks 0 to 9,999 of array 1, of which the last has the array's own id. The array
 * tasks end in pairs, and every hundredth one fails. */
static struct store *with_big_array(void)
{
    struct store *store = lead_at(fresh_place());
    struct batch batch = { 0 };
    for (uint32_t task = 0; task < 10000; task++) {
        struct job job =
            ended_job(task == 9999 ? 1 : task + 2, task % 2 ? &of_seven : &of_eight, 1000 + task / 2);
        job.array_id = 1;
        job.task = maybe_of(task);
        job.state = task % 100 ? JOB_COMPLETED : JOB_FAILED;
        batch_add_attempt(&batch, &job);
    }
    commit(store, &batch);
    return store;
}

static size_t count_matches(struct store *store, struct job_query query)
{
    AUTO_ARENA struct arena arena = { 0 };
    return whole_history(store, query, &arena).count;
}

TEST(pages_of_history_miss_and_repeat_nothing)
{
    AUTO_STORE struct store *store = with_big_array();
    AUTO_ARENA struct arena arena = { 0 };
    job_vector all = whole_history(store, (struct job_query){ 0 }, &arena);
    assert_int_equal(all.count, 10000);
    for (size_t i = 0; i < all.count; i++)
        assert_int_equal(all.items[i].task.value, i);
}

TEST(history_is_found_by_user_time_state_and_reference)
{
    AUTO_STORE struct store *store = with_big_array();
    uint32_t failed = JOB_STATE_BIT(JOB_FAILED);
    assert_int_equal(count_matches(store, (struct job_query){ .filter.uids = { &(uint32_t){ 7 }, 1 } }),
                     5000);
    assert_int_equal(count_matches(store, (struct job_query){ .since_ms = maybe_of(5990) }), 20);
    assert_int_equal(count_matches(store, (struct job_query){ .until_ms = maybe_of(1004) }), 10);
    assert_int_equal(count_matches(store, (struct job_query){ .filter.states = failed }), 100);
    struct job_ref array = { .id = 1 }, late_tasks = { .id = 1, .tasks = "9000-9004" }, one = { .id = 50 };
    assert_int_equal(count_matches(store, (struct job_query){ .filter.jobs = { &array, 1 } }), 10000);
    assert_int_equal(
        count_matches(store, (struct job_query){ .filter = { .jobs = { &array, 1 }, .states = failed } }),
        100);
    assert_int_equal(count_matches(store, (struct job_query){ .filter.jobs = { &late_tasks, 1 } }), 5);
    assert_int_equal(count_matches(store, (struct job_query){ .filter.jobs = { &one, 1 } }), 1);
}

TEST(events_are_numbered_without_gaps_across_commits)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t last = 0;
    for (uint64_t id = 1; id <= 3000;) {
        struct event_list list = { 0 };
        while (list.events.count < 600)
            arena_push(&arena, &list.events, (struct cluster_event){ .id = id++ });
        struct batch batch = { 0 };
        batch_add_events(&batch, &list, &last);
        commit(store, &batch);
    }
    assert_fine(store_find_last_event(store, &last, &err));
    assert_int_equal(last, 3000);
    for (uint64_t cursor = 100; cursor < last;) {
        struct event_list page;
        assert_fine(store_list_events(store, cursor, &arena, &page, &err));
        assert_true(page.events.count > 0);
        vector_each (event, &page.events) {
            assert_int_equal(event->number, ++cursor);
            assert_int_equal(event->id, cursor);
        }
    }
}

static void purge_at(struct store *store, int64_t now_ms, struct maybe life_ms)
{
    for (struct purge purge = { now_ms, life_ms, true }; !purge.done;)
        assert_fine(store_purge(store, &purge, &err));
}

TEST(a_purge_keeps_recent_history_and_what_live_jobs_need)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    AUTO_ARENA struct arena arena = { 0 };
    int64_t start_ms = clock_wall_ms(), later_ms = start_ms + 10 * DAY_MS;
    struct job_spec old = { .script_hash = { "old", 3 } }, waiting = { .script_hash = { "waiting", 7 } },
                    slow = { .script_hash = { "slow", 4 } };
    struct batch batch = { 0 };
    batch_put_payload(&batch, old.script_hash, old.script_hash);
    batch_put_payload(&batch, waiting.script_hash, waiting.script_hash);
    batch_put_payload(&batch, slow.script_hash, slow.script_hash);
    for (uint64_t id = 10; id < 1210; id++) {
        struct job job = ended_job(id, &old, start_ms);
        batch_add_attempt(&batch, &job);
        batch_add_step(&batch, &(struct job_step){ .job = id, .end_ms = job.end_ms });
        batch_put_retry_key(&batch, old.script_hash, 7, id, start_ms);
    }
    struct job live = job_of(1, &waiting), recent = ended_job(2, &slow, later_ms);
    recent.submit_ms = start_ms;
    batch_put_live_job(&batch, &live);
    batch_add_attempt(&batch, &recent);
    batch_put_array(&batch, &(struct array){ .id = 3, .ended = true });
    batch_put_array(&batch, &(struct array){ .id = 4 });
    commit(store, &batch);

    purge_at(store, later_ms, (struct maybe){ 0 });
    assert_int_equal(count_rows(store, "history"), 1201);
    assert_int_equal(count_rows(store, "retry_keys"), 1);
    purge_at(store, later_ms, maybe_of(DAY_MS));
    assert_int_equal(count_rows(store, "history"), 1);
    assert_int_equal(count_rows(store, "steps"), 1);
    assert_int_equal(count_rows(store, "arrays"), 1);
    assert_int_equal(count_rows(store, "payloads"), 2);
    struct bytes found;
    assert_fine(store_read_payload(store, old.script_hash, &arena, &found, &err));
    assert_null(found.data);
}

TEST(a_leader_of_an_earlier_epoch_purges_nothing)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    struct batch batch = { 0 };
    for (uint64_t id = 1; id <= 3; id++) {
        struct job job = ended_job(id, &(struct job_spec){ 0 }, 1000);
        batch_add_attempt(&batch, &job);
        batch_add_step(&batch, &(struct job_step){ .job = id, .end_ms = job.end_ms });
    }
    commit(store, &batch);
    run_sql(store, PLAIN_STATEMENT("UPDATE cluster SET epoch = epoch + 1"));
    purge_at(store, 10 * DAY_MS, maybe_of(DAY_MS));
    assert_int_equal(count_rows(store, "history"), 3);
    assert_int_equal(count_rows(store, "steps"), 3);
}
