/* adoption.h: after a restore, taking in the jobs that a node has started since the backup was made. */
#pragma once

#include "controller/loop/peer.h"
#include "wire/agent_messages.h"

/* Whether the agent should say hello again, this time with the launch of each run, so that its jobs can be
 * adopted. */
bool adoption_needs_launches(const struct peer *peer, const struct agent_hello *hello);
/* Adopts the jobs in the hello that are newer than the backup, if any can be. Call this before the core hears
 * the hello. */
void adoption_take_jobs(struct peer *peer, const struct agent_hello *hello);
