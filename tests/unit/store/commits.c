/* These tests cover commits, epochs, damaged records and copies of a store. */
#include "store/fixture.h"

#include "wire/entries.h"

#include <string.h>

static const struct job_spec spec = { .name = "it's \"odd\"; -- \xff", .uid = 7 };

static void put_jobs(struct store *store, uint64_t first, uint64_t last)
{
    struct batch batch = { .next_id = last + 1 };
    for (uint64_t id = first; id <= last; id++) {
        struct job job = job_of(id, &spec);
        batch_put_live_job(&batch, &job);
    }
    commit(store, &batch);
}

TEST(what_was_committed_is_there_for_the_next_leader)
{
    struct store_place place = fresh_place();
    struct store *store = lead_at(place);
    put_jobs(store, 1, 3);
    struct batch batch = { .next_id = 2 }; /* The stored next id never decreases. */
    batch_drop_live_job(&batch, 2);
    commit(store, &batch);
    uint64_t epoch = store->epoch;
    store_close(store);

    AUTO_STORE struct store *next = lead_at(place);
    assert_string_equal(loaded_ids(next), "next 4: 1 3");
    assert_int_equal(next->epoch, epoch + 1);
}

TEST(a_commit_that_fails_late_leaves_nothing)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    struct batch batch = { .next_id = 5000 };
    for (uint64_t id = 1; id <= 2500; id++) {
        struct job job = job_of(id, &spec);
        batch_put_live_job(&batch, &job);
        batch_put_retry_key(&batch, (struct bytes){ "key", 3 }, 7, id == 1200 ? 1 : id, 0);
    }
    struct error err;
    assert_false(store_commit(store, &batch, &err));
    assert_int_equal(err.code, ERR_STORE);
    batch_free(&batch);
    assert_string_equal(loaded_ids(store), "next 1:");
    put_jobs(store, 1, 1);
    assert_string_equal(loaded_ids(store), "next 2: 1");
}

TEST(a_leader_of_an_earlier_epoch_can_commit_nothing)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    run_sql(store, PLAIN_STATEMENT("UPDATE cluster SET epoch = epoch + 1"));
    struct batch batch = { 0 };
    struct job job = job_of(1, &spec);
    batch_put_live_job(&batch, &job);
    assert_false(store_commit(store, &batch, &(struct error){ 0 }));
    batch_free(&batch);
    assert_int_equal(count_rows(store, "live_jobs"), 0);
}

TEST(payloads_and_retry_keys_hold_any_bytes)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes key = { "a\0b", 3 }, other_key = { "a\0c", 3 }, script = { "\0\xff'\\", 4 }, found;
    struct batch batch = { 0 };
    batch_put_payload(&batch, key, script);
    batch_put_payload(&batch, key, script);
    batch_put_retry_key(&batch, key, 7, 42, 0);
    commit(store, &batch);

    assert_fine(store_read_payload(store, key, &arena, &found, &err));
    assert_int_equal(found.size, script.size);
    assert_memory_equal(found.data, script.data, script.size);
    assert_fine(store_read_payload(store, other_key, &arena, &found, &err));
    assert_null(found.data);
    struct maybe id;
    assert_fine(store_find_retry(store, key, 7, &id, &err));
    assert_int_equal(id.value, 42);
    assert_fine(store_find_retry(store, key, 8, &id, &err));
    assert_false(id.set);
}

static void note_key(void *keys, const struct entry *entry)
{
    buffer_printf(keys, "%s=%zu ", entry->key, ((const struct cluster_secret *)entry->record)->key.size);
}

TEST(entries_are_replaced_and_removed_by_key)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    struct batch batch = { 0 };
    batch_put_entry(&batch,
                    &(struct entry){ &cluster_secret_type, "b", &(struct cluster_secret){ { "1", 1 } } });
    batch_put_entry(&batch,
                    &(struct entry){ &cluster_secret_type, "c", &(struct cluster_secret){ { "1", 1 } } });
    batch_put_entry(&batch,
                    &(struct entry){ &cluster_secret_type, "", &(struct cluster_secret){ { "1", 1 } } });
    batch_put_entry(&batch,
                    &(struct entry){ &cluster_secret_type, "b", &(struct cluster_secret){ { "22", 2 } } });
    batch_put_entry(&batch, &(struct entry){ &cluster_secret_type, "c", NULL });
    commit(store, &batch);
    AUTO_BUFFER struct buffer keys = { 0 };
    assert_fine(store_load_entries(store, &cluster_secret_type, note_key, &keys, &err));
    assert_string_equal(keys.data, "=1 b=2 ");
}

TEST(a_damaged_record_is_set_aside_and_the_rest_loads)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    put_jobs(store, 1, 3);
    /* This changes one letter, so the record would still decode. */
    AUTO_ARENA struct arena arena = { 0 };
    struct rows rows = rows_open(store, NULL, PLAIN_STATEMENT("SELECT record FROM live_jobs WHERE id = 2"));
    assert_true(rows_next(&rows));
    size_t size = rows.cells[0].bytes.size;
    char *record = arena_copy(&arena, rows.cells[0].bytes.data, size);
    assert_fine(rows_close(&rows, &err));
    *(char *)memmem(record, size, "odd", 3) = 'a';
    run_sql(store, STATEMENT("UPDATE live_jobs SET record = ?1 WHERE id = 2",
                             BYTES(((struct bytes){ record, size }))));

    assert_string_equal(loaded_ids(store), "next 4: 1 3");
    assert_int_equal(store_damaged_count(store), 1);
    assert_int_equal(count_rows(store, "set_aside"), 1);
    assert_int_equal(count_rows(store, "live_jobs"), 2);
}

TEST(a_store_from_a_newer_release_is_refused)
{
    struct store_place place = fresh_place();
    struct store *store = lead_at(place);
    assert_fine(store->engine->calls->upgrade(store->engine, "CREATE TABLE later (a INTEGER);",
                                              layout_latest() + 1, &err));
    store_close(store);
    struct error err;
    assert_null(store_open(&place, &err));
    assert_mentions(err.text, "newer release");
}

TEST(a_copy_to_a_file_and_back_is_whole)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct store *store = lead_at(fresh_place());
    put_jobs(store, 8, 9);
    struct batch batch = { 0 };
    for (uint64_t id = 100; id < 3100; id++) {
        struct job job = ended_job(id, &spec, (int64_t)id);
        batch_add_attempt(&batch, &job);
    }
    commit(store, &batch);
    AUTO_STORE struct store *backup = NULL;
    uint64_t row_count;
    assert_fine((backup = store_open(&(struct store_place){ .path = spare_path() }, &err)));
    assert_fine(store_copy(store, backup, &row_count, &err));
    assert_int_equal(row_count, 3003);
    struct error err;
    assert_false(store_copy(backup, store, &row_count, &err));
    assert_mentions(err.text, "holds a cluster already");
    store_close(store);

    struct store_place place = fresh_place();
    assert_fine((store = store_open(&place, &err)));
    assert_fine(store_copy(backup, store, &row_count, &err));
    store_close(store);
    AUTO_STORE struct store *restored = lead_at(place);
    assert_string_equal(loaded_ids(restored), "next 10: 8 9");
    job_vector history = whole_history(restored, (struct job_query){ 0 }, &arena);
    assert_int_equal(history.count, 3000);
    assert_string_equal(history.items[2999].spec->name, spec.name);
}
