/* connections.h: sharing a daemon's descriptors and memory among the commands of its users.
 *
 * A new connection always gets in. Where descriptors are short, room is made by closing one that only waits,
 * of the user who has the most. Whoever is turned away here gets ERR_TRY_LATER, and has had nothing done. */
#pragma once

#include "wire/link.h"

struct connection;
struct connections;

struct connections *connections_new(void);
void connections_free(struct connections *all); /* After its last connection. Accepts NULL. */
size_t connections_count(const struct connections *all);
/* Call it for each socket that is accepted, before adding that. If the daemon is short of descriptors with so
 * many in use, one link fails with ERR_TRY_LATER, and its on_close must remove it. */
void connections_make_room(struct connections *all, size_t descriptors_in_use);
/* The link fails with ERR_TRY_LATER at a message that its user has no memory left for. */
struct connection *connections_add(struct connections *all, struct link *link, uint32_t uid);

/* From here to its answer the connection is kept, unless the request is one that merely waits. False if its
 * user has too many requests under way. */
bool connection_begin_request(struct connection *connection, enum message_kind kind, struct error *err);
/* Keeps a connection that merely waited, since its answer is on the way. */
void connection_keep(struct connection *connection);
/* Call it once the answer has been given to the link. False if the link should be closed, because its user
 * leaves far too much unread. */
bool connection_end_request(struct connection *connection);
void connection_remove(struct connection *connection); /* Before its link is freed. Accepts NULL. */

/* Whether such a request may go unanswered for as long as a job takes, and is safe to repeat until then. */
bool request_waits(enum message_kind kind);
