#include "controller/nodes/late_signals.h"

#include "controller/loop/open_commit.h"

#include <string.h>

/* Beyond this many, a node's oldest signal is dropped. That bounds the memory for a node that never returns.
 */
enum {
    MAX_SIGNALS_PER_NODE = 1024
};

typedef VECTOR(struct run_signal *) signal_vector; /* Each signal is a clone. */

struct late_signals {
    struct map by_node; /* From a node's name to its signal_vector. */
};

static void free_signals(void *signals)
{
    vector_each (signal, (signal_vector *)signals)
        free(*signal);
    vector_free((signal_vector *)signals);
    free(signals);
}

/* Each signal names its attempt, so the agent ignores a signal whose attempt has ended meanwhile. */
void late_signals_send(struct peer *agent)
{
    signal_vector *signals = map_get_text(&agent->controller->late_signals->by_node, agent->node);
    if (!signals)
        return;
    vector_each (signal, signals)
        open_commit_send(agent->controller, agent->id, MSG_RUN_SIGNAL, *signal);
    map_put_text(&agent->controller->late_signals->by_node, agent->node, NULL);
    free_signals(signals);
}

void late_signals_keep(struct controller *controller, const struct effect *effect)
{
    signal_vector *signals = map_get_text(&controller->late_signals->by_node, effect->node);
    if (!signals)
        map_put_text(&controller->late_signals->by_node, effect->node, signals = xcalloc(1, sizeof *signals));
    if (signals->count == MAX_SIGNALS_PER_NODE) {
        free(signals->items[0]);
        memmove(signals->items, signals->items + 1, --signals->count * sizeof *signals->items);
    }
    vector_push(signals, record_clone(&run_signal_type, &effect->signal));
    /* The agent may have come back while the commit was being written. */
    struct peer *agent = peers_find_agent(controller, effect->node);
    if (agent)
        late_signals_send(agent);
}

void late_signals_open(struct controller *controller)
{
    controller->late_signals = xcalloc(1, sizeof *controller->late_signals);
}

void late_signals_close(struct controller *controller)
{
    map_free(&controller->late_signals->by_node, free_signals);
    free(controller->late_signals);
}
