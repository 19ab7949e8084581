#include "client/audit.h"

#include "base/map.h"
#include "base/text.h"

bool client_list_audit(struct client *client, struct audit_query query, struct arena *arena,
                       audit_record_vector *records, struct error *err)
{
    for (bool more = true; more;) {
        const struct audit_page *page =
            client_call(client, MSG_LIST_AUDIT, &query, MSG_AUDIT_PAGE, arena, err);
        if (!page)
            return false;
        vector_each (record, &page->records)
            arena_push(arena, records, *record);
        query.after = page->cursor;
        more = page->more;
    }
    return true;
}

bool client_list_node_outages(struct client *client, struct arena *arena, node_outage_vector *outages,
                              struct error *err)
{
    audit_record_vector states = { 0 };
    if (!client_list_audit(client, (struct audit_query){ .only_node_states = true }, arena, &states, err))
        return false;
    struct map open = { 0 }; /* This leads from a node's name to the index of the outage that it is in. */
    vector_each (state, &states) {
        const size_t *index = map_get_text(&open, state->target);
        if (index)
            outages->items[*index].end_ms = maybe_of(MAX(state->at_ms, outages->items[*index].start->at_ms));
        bool is_out = text_equal(state->action, AUDIT_DOWN) || text_equal(state->action, AUDIT_DRAINED);
        map_put_text(&open, state->target, is_out ? arena_copy(arena, &outages->count, sizeof *index) : NULL);
        if (is_out)
            arena_push(arena, outages, (struct node_outage){ state });
    }
    map_free(&open, NULL);
    return true;
}
