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
        if (text_equal(state->action, AUDIT_MAINTENANCE))
            continue;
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

bool client_list_maintenance(struct client *client, struct arena *arena, maintenance_span_vector *spans,
                             struct error *err)
{
    audit_record_vector states = { 0 };
    if (!client_list_audit(client, (struct audit_query){ .only_node_states = true }, arena, &states, err))
        return false;
    struct map later = { 0 }; /* This leads from a reservation's name to its next record. */
    for (size_t i = states.count; i-- > 0;) {
        struct audit_record *plan = &states.items[i];
        if (!text_equal(plan->action, AUDIT_MAINTENANCE))
            continue;
        const struct audit_record *next = map_get_text(&later, plan->target);
        struct maintenance_span span = { plan->planned_nodes, MAX(plan->planned_start_ms, plan->at_ms),
                                         MIN(plan->planned_end_ms, next ? next->at_ms : INT64_MAX) };
        if (span.nodes && span.since_ms < span.until_ms)
            arena_push(arena, spans, span);
        map_put_text(&later, plan->target, plan);
    }
    map_free(&later, NULL);
    return true;
}
