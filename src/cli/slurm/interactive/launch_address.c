#include "cli/slurm/interactive/launch_address.h"

#include "base/text.h"
#include "os/files.h"
#include "wire/step_address.h"
#include "wire/tcp_socket.h"

/* Returns the local address from which this host would reach the node, or NULL if there is no route.
 * Connecting a datagram socket makes the kernel choose the route, and sends nothing. */
static const char *own_end_towards(struct arena *arena, const struct step_address *node)
{
    endpoint_vector ends = { 0 };
    if (!tcp_resolve(arena, tcp_address_format(arena, node->host, node->port), &ends, &(struct error){ 0 }) ||
        !ends.count)
        return NULL;
    AUTO_CLOSE int fd = socket(ends.items->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, &ends.items->any, sizeof *ends.items) < 0)
        return NULL;
    struct endpoint own = tcp_own_end(fd);
    return arena_strdup(arena, endpoint_host(&own).text);
}

const char *launch_address_find(struct arena *arena, const struct step_ticket *ticket)
{
    struct step_address chosen = { 0 }, node;
    vector_each (text, &ticket->addresses) {
        if (step_address_parse(arena, *text, &node, &(struct error){ 0 }) && node.host)
            chosen = node;
        if (chosen.host && !chosen.is_here)
            break;
    }
    return text_or(chosen.host ? own_end_towards(arena, &chosen) : NULL, "127.0.0.1");
}
