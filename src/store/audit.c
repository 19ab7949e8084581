#include "store/audit.h"

#include "store/database.h"

#include <string.h>

#define PAGE_ROWS 500
#define PAGE " ORDER BY position LIMIT 500"
#define AFTER_CURSOR "SELECT record, position, at_ms FROM audit WHERE position > ?1"
#define LAST_SERIAL "(SELECT coalesce(max(serial), 0) FROM audit WHERE ring = ?1)"
#define NODE_STATE_UID INT64_C(-1)

struct ring {
    const char *name;
    int64_t size, uid;
};

static struct ring ring_of(struct arena *arena, const struct audit_record *record)
{
    if (record->topic == AUDIT_NODE_STATE)
        return (struct ring){ arena_printf(arena, "node %s", record->target), AUDIT_NODE_STATES_KEPT,
                              NODE_STATE_UID };
    struct ring ring = { "changes", AUDIT_CHANGES_KEPT };
    if (record->refusal)
        ring = (struct ring){ "refusals", AUDIT_REFUSALS_KEPT };
    else if (record->topic == AUDIT_JOB || record->topic == AUDIT_TOKEN)
        ring = (struct ring){ audit_topic_name(record->topic), AUDIT_OWN_CHANGES_KEPT };
    ring.uid = record->uid.value;
    ring.name = arena_printf(arena, "%s %" PRId64, ring.name, ring.uid);
    return ring;
}

void batch_add_audit(struct batch *batch, const struct audit_record *record)
{
    struct ring ring = ring_of(&batch->arena, record);
    struct bytes name = { ring.name, strlen(ring.name) };
    batch_add(batch, STATEMENT("INSERT INTO audit VALUES (" NEXT_POSITION("audit") ", ?1, " LAST_SERIAL
                                                                                   " + 1, ?2, ?3, ?4)",
                               BYTES(name), NUMBER(ring.uid), NUMBER(record->at_ms),
                               BYTES(batch_encode(batch, &audit_record_codec, record))));
    batch_add(batch, STATEMENT("DELETE FROM audit WHERE ring = ?1 AND serial <= " LAST_SERIAL " - ?2",
                               BYTES(name), NUMBER(ring.size)));
}

/* The times are compared here and not in the query, so that the work for one page is bounded. */
bool store_list_audit(struct store *store, const struct audit_query *query, struct arena *arena,
                      struct audit_page *page, struct error *err)
{
    struct maybe uid = query->only_node_states ? maybe_of(NODE_STATE_UID) : query->uid;
    struct rows rows = rows_open(
        store, "audit",
        uid.set ? STATEMENT(AFTER_CURSOR " AND uid = ?2" PAGE, NUMBER(query->after), NUMBER(uid.value))
                : STATEMENT(AFTER_CURSOR PAGE, NUMBER(query->after)));
    *page = (struct audit_page){ .cursor = query->after };
    while (rows_next(&rows)) {
        page->cursor = (uint64_t)rows_number(&rows, 1);
        int64_t at_ms = rows_number(&rows, 2);
        bool is_wanted =
            at_ms >= maybe_or(query->since_ms, at_ms) && at_ms <= maybe_or(query->until_ms, at_ms);
        struct audit_record *record = is_wanted ? rows_record(&rows, &audit_record_codec, arena) : NULL;
        if (record) {
            record->number = page->cursor;
            arena_push(arena, &page->records, *record);
        }
    }
    page->more = rows.count == PAGE_ROWS;
    return rows_close(&rows, err);
}
