#include "controller/nodes/memory_use.h"

#include "core/memory_use.h"
#include "os/clock.h"

/* A report that is dropped in trouble comes again with the agent's next hello. */
void memory_use_handle_report(struct peer *peer, const struct message *message)
{
    if (!controller_has_store_error(peer->controller))
        core_note_memory_use(peer->controller->core, clock_wall_ms(), peer->node, message->body);
}
