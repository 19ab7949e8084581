#include "wire/step_parts.h"

#include "base/map.h"
#include "base/text.h"
#include "model/container_guard.h"
#include "model/variables.h"
#include "wire/message.h"

#include <string.h>

RECORD_TYPE(step_part, FIELD_IN_PLACE(step_part, grant, step_grant),
            FIELD_IN_PLACE(step_part, launch, step_launch));

RECORD_TYPE(step_parts, FIELD_VECTOR_OF(step_parts, parts, step_part));

void joined_step_add(struct arena *arena, struct joined_step *joined, const struct step_ticket *ticket)
{
    if (!joined->tickets.count) {
        joined->ticket = *ticket;
        joined->ticket.step.node_allocs = (__typeof__(ticket->step.node_allocs)){ 0 };
        joined->ticket.addresses = (string_vector){ 0 };
    }
    vector_each (alloc, &ticket->step.node_allocs) {
        arena_push(arena, &joined->ticket.step.node_allocs, *alloc);
        arena_push(arena, &joined->part_of_node, (uint32_t)joined->tickets.count);
    }
    vector_each (address, &ticket->addresses)
        arena_push(arena, &joined->ticket.addresses, *address);
    arena_push(arena, &joined->tickets, ticket);
}

/* Every node gets every part, and the variables grow with the number of parts, so each environment is sent as
 * its difference from the first. A bare name unsets its variable. */
static string_vector difference(struct arena *arena, const string_vector *first, const string_vector *later)
{
    string_vector changes = { 0 };
    struct map unmatched = { 0 };
    vector_each (entry, first)
        map_put(&unmatched, *entry, strcspn(*entry, "="), (void *)*entry);
    vector_each (entry, later) {
        size_t length = strcspn(*entry, "=");
        if (!text_equal(map_get(&unmatched, *entry, length), *entry))
            arena_push(arena, &changes, *entry);
        map_put(&unmatched, *entry, length, NULL);
    }
    map_each (left, &unmatched)
        arena_push(arena, &changes, arena_copy(arena, left->value, strcspn(left->value, "=")));
    map_free(&unmatched, NULL);
    return changes;
}

void step_parts_add(struct arena *arena, struct step_parts *parts, const struct step_grant *grant,
                    const struct step_launch *launch)
{
    struct step_part part = { *grant, container_guard_add(arena, launch) };
    if (parts->parts.count)
        part.launch.context.environment =
            difference(arena, &parts->parts.items->launch.context.environment, &launch->context.environment);
    arena_push(arena, &parts->parts, part);
}

bool step_parts_join(struct arena *arena, const struct step_parts *parts, struct joined_step *joined,
                     struct error *err)
{
    *joined = (struct joined_step){ 0 };
    vector_each (part, &parts->parts) {
        const struct step_ticket *ticket = codec_decode(&step_ticket_codec, part->grant.ticket, arena, NULL);
        if (!ticket || !ticket->addresses.count || ticket->addresses.count != ticket->step.node_allocs.count)
            return error_set(err, ERR_PROTOCOL, "the ticket of one of the step's parts is malformed");
        joined_step_add(arena, joined, ticket);
    }
    return parts->parts.count || error_set(err, ERR_PROTOCOL, "the step has no parts");
}

struct step_launch step_parts_launch(struct arena *arena, const struct step_parts *parts, size_t index)
{
    struct step_launch launch = parts->parts.items[index].launch;
    struct variables whole = { arena };
    variables_put_all(&whole, &parts->parts.items->launch.context.environment);
    variables_put_all(&whole, &launch.context.environment);
    launch.context.environment = (string_vector){ 0 };
    for (const char **entry = variables_finish(&whole); *entry; entry++)
        arena_push(arena, &launch.context.environment, *entry);
    return launch;
}
