/* agents.h: making a peer the agent of a node, and undoing that when the peer goes. */
#pragma once

#include "controller/loop/peer.h"

/* What the controller keeps about a connected agent. The struct is in its peer's arena. */
struct agent_state {
    const struct machine *machine; /* The part of the agent's hello that identifies its machine. */
    u64_vector claimants; /* The peers that want this agent's name. They wait until the agent shows that it is
                             alive. */
    /* Runs that the agent should not have, but cannot be told to stop while the store is failing. The agent's
     * lease is not renewed until they have ended. The vector is in the peer's arena. */
    run_id_vector stale_runs;
    struct machine_load load; /* This is from the latest heartbeat, and is never stored. */
    bool has_load;
    struct arena load_arena; /* This holds what `load` points to. */
};

/* Closes any earlier agent of that name. */
void agents_admit(struct peer *peer, const char *name);
/* Makes the peer no agent any more, and tells the core. Does nothing for a peer that is no agent. */
void agents_forget_peer(struct peer *peer);
/* Closes every agent's connection. Each agent will dial again, and report all the runs that it has. */
void agents_hang_up(struct controller *controller);
