/* These tests cover the audit trail's rings and pages, and its arrival in an older store. */
#include "store/audit.h"
#include "store/fixture.h"

static void add(struct store *store, struct audit_record record, int count)
{
    struct batch batch = { 0 };
    for (int i = 0; i < count; i++, record.at_ms++)
        batch_add_audit(&batch, &record);
    commit(store, &batch);
}

static audit_record_vector list(struct store *store, struct audit_query query, struct arena *arena)
{
    audit_record_vector records = { 0 };
    for (struct audit_page page = { .more = true }; page.more; query.after = page.cursor) {
        assert_fine(store_list_audit(store, &query, arena, &page, &err));
        vector_each (record, &page.records)
            arena_push(arena, &records, *record);
    }
    return records;
}

TEST(a_flood_of_refusals_pushes_out_only_that_users_oldest_refusals)
{
    AUTO_STORE struct store *store = lead_at(fresh_place());
    AUTO_ARENA struct arena arena = { 0 };
    add(store, (struct audit_record){ .uid = maybe_of(7), .action = "drain" }, 1);
    add(store, (struct audit_record){ .uid = maybe_of(8), .refusal = "no" }, 1);
    add(store, (struct audit_record){ .uid = maybe_of(7), .refusal = "no" }, AUDIT_REFUSALS_KEPT + 30);

    audit_record_vector own = list(store, (struct audit_query){ .uid = maybe_of(7) }, &arena);
    assert_int_equal(own.count, 1 + AUDIT_REFUSALS_KEPT);
    assert_string_equal(own.items[0].action, "drain");
    assert_int_equal(own.items[1].at_ms, 30);
    assert_int_equal(list(store, (struct audit_query){ 0 }, &arena).count, 2 + AUDIT_REFUSALS_KEPT);
    assert_int_equal(list(store, (struct audit_query){ 0, maybe_of(900), maybe_of(909) }, &arena).count, 10);
}

TEST(a_store_of_the_first_format_gains_the_audit_trail_and_keeps_its_next_id)
{
    struct store_place place = fresh_place();
    struct error open_error;
    struct store *first = store_open(&place, &open_error);
    assert_fine(layout_upgrade(first, 1, &err));
    run_sql(first, PLAIN_STATEMENT("UPDATE cluster SET next_id = 42"));
    store_close(first);

    AUTO_STORE struct store *store = lead_at(place);
    AUTO_ARENA struct arena arena = { 0 };
    add(store, (struct audit_record){ .topic = AUDIT_NODE_STATE, .uid = maybe_of(0), .target = "n1" }, 1);
    add(store, (struct audit_record){ .topic = AUDIT_NODE, .uid = maybe_of(0), .target = "n1" }, 1);
    assert_string_equal(loaded_ids(store), "next 42:");
    assert_int_equal(list(store, (struct audit_query){ .only_node_states = true }, &arena).count, 1);
}
