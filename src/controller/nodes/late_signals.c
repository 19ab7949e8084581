#include "controller/nodes/late_signals.h"

#include <string.h>

/* A node that never returns loses its oldest. */
enum {
    MAX_SIGNALS_PER_NODE = 1024
};

typedef VECTOR(struct run_signal) signal_vector;

static void free_signals(void *signals)
{
    vector_free((signal_vector *)signals);
    free(signals);
}

/* Each signal names its attempt, so an agent passes over one whose job has ended meanwhile. */
void late_signals_send(struct peer *agent)
{
    signal_vector *signals = map_get_text(&agent->controller->late_signals, agent->node);
    if (!signals)
        return;
    vector_each (signal, signals)
        commits_send(agent->controller, agent->id, MSG_RUN_SIGNAL, signal);
    map_put_text(&agent->controller->late_signals, agent->node, NULL);
    free_signals(signals);
}

void late_signals_keep(struct controller *controller, const struct effect *effect)
{
    signal_vector *signals = map_get_text(&controller->late_signals, effect->node);
    if (!signals)
        map_put_text(&controller->late_signals, effect->node, signals = xcalloc(1, sizeof *signals));
    if (signals->count == MAX_SIGNALS_PER_NODE)
        memmove(signals->items, signals->items + 1, --signals->count * sizeof *signals->items);
    vector_push(signals, effect->signal);
    /* The agent may have come back while the commit was being written. */
    struct peer *agent = map_get_text(&controller->agents, effect->node);
    if (agent)
        late_signals_send(agent);
}

void late_signals_close(struct controller *controller)
{
    map_free(&controller->late_signals, free_signals);
}
