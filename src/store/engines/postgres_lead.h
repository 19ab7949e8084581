/* postgres_lead.h: which of the controllers that share a database leads.
 *
 * The one row of `leader` names the leader's connection, and says when it last gave a sign of life. All times
 * there are the server's. This settles only who may try: safety rests on the epoch that each commit checks.
 */
#pragma once

#include "store/engines/postgres_link.h"

struct lead;

/* Takes the lead for `connection` if nobody has it or its holder has fallen silent, and then keeps it from a
 * thread and a connection of its own, so that a long commit or load does not look like silence. */
struct lead *lead_take(PGconn *connection, const char *url, const char *name, struct error *err);
/* False from before the moment at which another could take it for silence, and then for good. */
bool lead_is_held(struct lead *lead);
void lead_free(struct lead *lead); /* Accepts NULL. */
