/* postgres_lead.h: deciding which of the controllers that share a database is the leader.
 *
 * The table `leader` has one row, which names the leader's session and holds the time of its last heartbeat.
 * All times in that row are from the server's clock. The lead decides only which controller may try to
 * commit. Safety rests on the epoch, which each commit checks. */
#pragma once

#include "store/engines/postgres_link.h"

struct lead;

/* Takes the lead for `connection`, if nobody holds the lead or its holder has fallen silent. A thread with a
 * connection of its own then sends heartbeats, so that a long commit or load does not look like silence.
 * Fails with ERR_BUSY if another controller may be leading, and with ERR_DISCONNECTED if the database is away
 * or hangs. */
struct lead *lead_take(PGconn *connection, const char *url, const char *name, struct error *err);
/* Turns false before another controller could take the lead because of this one's silence, and then stays
 * false. */
bool lead_is_held(struct lead *lead);
void lead_free(struct lead *lead); /* Accepts NULL. */
