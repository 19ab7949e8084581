/* connections.h: dividing a daemon's descriptors and memory fairly among the commands of its users.
 *
 * A new connection is always accepted. When descriptors are short, a connection that is only waiting is
 * closed, and it is taken from the user who has the most of those. A command that is turned away here gets
 * ERR_TRY_LATER, and its request has had no effect. */
#pragma once

#include "wire/link.h"

struct connection;
struct connections;

struct connections *connections_new(void);
/* Call this after the last connection has been removed. Accepts NULL. */
void connections_free(struct connections *all);
size_t connections_count(const struct connections *all);
/* Call this for each accepted socket, before connections_add. If `descriptors_in_use` leaves the daemon
 * short, one link fails with ERR_TRY_LATER, and that link's on_close must remove its connection. */
void connections_free_descriptor(struct connections *all, size_t descriptors_in_use);
/* From now on, the link fails with ERR_TRY_LATER if a message would take its user over the limit on
 * memory. */
struct connection *connections_add(struct connections *all, struct link *link, uint32_t uid);

/* Protects the connection from being closed until its request is answered, unless the request is of a kind
 * that only waits. Returns false if the user has too many requests under way. */
bool connection_begin_request(struct connection *connection, enum message_kind kind, struct error *err);
/* Protects a connection that was only waiting, once its answer is on the way. */
void connection_keep(struct connection *connection);
/* Call this once the answer has been given to the link. Returns false if the link should be closed, because
 * its user has left far too many bytes unread. */
bool connection_end_request(struct connection *connection);
void connection_remove(struct connection *connection); /* Call this before freeing the link. Accepts NULL. */
