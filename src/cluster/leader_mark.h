/* leader_mark.h: how commands on the host of one of several controllers find the one that leads.
 *
 * The host's agent follows the leader, and passes commands on to it from a socket of its own. Commands use
 * that while the host's controller is not running, or hangs in the belief that it still leads. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

const char *leader_mark_relay_path(struct arena *arena, const char *dir);

/* A controller calls the first function when it starts, and the second when it becomes the leader. */
void leader_mark_clear(const char *dir);
void leader_mark_set(const char *dir, uint64_t epoch);
/* For the agent, when the leader of this epoch has welcomed it. */
void leader_mark_supersede(const char *dir, uint64_t epoch);
/* Whether this host's controller has been replaced and has not noticed. It can then commit nothing. */
bool leader_mark_is_superseded(const char *dir);
