#include "controller/requests/node_history.h"

#include "base/text.h"
#include "controller/loop/audit_trail.h"
#include "controller/requests/audit_text.h"
#include "core/accounting.h"
#include "core/cluster_views.h"
#include "core/node_events.h"
#include "os/clock.h"

struct node_history {
    /* Both maps lead from the name of a node that is out of service to a clone of its latest record. */
    struct map draining, stopped;
    struct map maintenance; /* The keys are the names of the reservations that plan down time. */
};

static struct audit_record state_of(const struct core *core, const char *name)
{
    const struct node *node = core_node_record(core, name);
    struct audit_record record = { .at_ms = clock_wall_ms(),
                                   .topic = AUDIT_NODE_STATE,
                                   .action = node ? AUDIT_IN_SERVICE : AUDIT_REMOVED,
                                   .target = name };
    if (!node || !(node->down || node->drain))
        return record;
    record.action = node->down ? AUDIT_DOWN : core_node_is_busy(core, name) ? AUDIT_DRAINING : AUDIT_DRAINED;
    record.uid = (struct maybe){ node->reason_is_operators, node->reason_uid };
    record.details = node->reason;
    return record;
}

/* Remembers the record, and returns whether it differs from the node's last. */
static bool remember(struct node_history *history, const struct audit_record *record)
{
    struct audit_record *last = map_get_text(&history->draining, record->target);
    last = last ? last : map_get_text(&history->stopped, record->target);
    bool is_out = !text_equal(record->action, AUDIT_IN_SERVICE) && !text_equal(record->action, AUDIT_REMOVED);
    if (last ? text_equal(last->action, record->action) && text_equal(last->details, record->details)
             : !is_out)
        return false;
    struct audit_record *kept = is_out ? record_clone(&audit_record_type, record) : NULL;
    bool drains = text_equal(record->action, AUDIT_DRAINING);
    map_put_text(&history->draining, record->target, drains ? kept : NULL);
    map_put_text(&history->stopped, record->target, drains ? NULL : kept);
    free(last);
    return true;
}

static void review(struct controller *controller, const char *name)
{
    struct audit_record record = state_of(controller->core, name);
    if (remember(controller->node_history, &record))
        audit_trail_add(controller, record);
}

/* A reservation that floats never begins. */
static bool plans_down_time(const struct reservation *reservation)
{
    return reservation && reservation->maintenance && !reservation->lead_s.set;
}

/* The plan is recorded in advance, so it counts even if the controller is stopped for the maintenance. */
static void review_reservation(struct controller *controller, const char *name,
                               const struct reservation *reservation)
{
    struct node_history *history = controller->node_history;
    bool is_planned = plans_down_time(reservation);
    if (!is_planned && !map_get_text(&history->maintenance, name))
        return;
    map_put_text(&history->maintenance, name, is_planned ? history : NULL);
    AUTO_ARENA struct arena arena = { 0 };
    struct audit_record record = { .at_ms = clock_wall_ms(),
                                   .topic = AUDIT_NODE_STATE,
                                   .action = AUDIT_MAINTENANCE,
                                   .target = name,
                                   .details = "over" };
    if (is_planned) {
        record.planned_nodes = reservation->nodes;
        record.planned_start_ms = reservation->start_ms;
        record.planned_end_ms = reservation_end_ms(reservation);
        record.details = audit_text_fields(&arena, &reservation_type,
                                           &(struct reservation){ .start_ms = reservation->start_ms,
                                                                  .duration_s = reservation->duration_s,
                                                                  .nodes = reservation->nodes });
    }
    audit_trail_add(controller, record);
}

void node_history_record(struct controller *controller, const struct changes *changes)
{
    vector_each (entry, &changes->entries) {
        if (entry->type == &reservation_type)
            review_reservation(controller, entry->key, entry->record);
    }
    vector_each (node, &changes->nodes)
        review(controller, node->name);
    vector_each (name, &changes->nodes_gone)
        review(controller, *name);
    /* A node's record does not change when its last job ends. */
    AUTO_ARENA struct arena arena = { 0 };
    string_vector emptied = { 0 };
    map_each (entry, &controller->node_history->draining) {
        const char *name = ((const struct audit_record *)entry->value)->target;
        if (!core_node_is_busy(controller->core, name))
            arena_push(&arena, &emptied, arena_strdup(&arena, name));
    }
    vector_each (name, &emptied)
        review(controller, *name);
}

static void forget_all(struct node_history *history)
{
    map_free(&history->draining, free);
    map_free(&history->stopped, free);
    map_free(&history->maintenance, NULL);
}

void node_history_restart(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    node_vector nodes = { 0 };
    forget_all(controller->node_history);
    core_list_nodes(controller->core, NULL, SIZE_MAX, &arena, &nodes);
    vector_each (node, &nodes) {
        struct audit_record record = state_of(controller->core, node->name);
        remember(controller->node_history, &record);
    }
    reservation_vector reservations = core_list_reservations(controller->core, &arena);
    vector_each (reservation, &reservations) {
        if (plans_down_time(reservation))
            map_put_text(&controller->node_history->maintenance, reservation->name, controller->node_history);
    }
}

void node_history_open(struct controller *controller)
{
    controller->node_history = xcalloc(1, sizeof *controller->node_history);
}

void node_history_close(struct controller *controller)
{
    forget_all(controller->node_history);
    free(controller->node_history);
}
