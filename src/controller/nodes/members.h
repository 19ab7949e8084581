/* members.h: the cluster's certificate authority, its join tokens, and its members: the nodes that have
 * joined.
 *
 * All three are stored, and each change joins the open commit. A certificate is good only while its member is
 * listed here, so removing the member revokes the certificate. docs/cluster.md gives the rules. */
#pragma once

#include "controller/loop/peer.h"
#include "wire/trust_messages.h"

/* Replaces what is in memory with what is stored. Call this only while the store's thread is idle. */
bool members_load(struct controller *controller, struct error *err);
void members_close(struct controller *controller);

/* Makes the authority if there is none. This waits for the disk, so it is only for start-up. */
const struct authority *members_ensure_authority(struct controller *controller, struct error *err);
/* Returns NULL if the cluster has never listened on a network. */
const struct authority *members_authority(const struct controller *controller);

const struct map *
members_all(const struct controller *controller); /* From a node's name to its struct member. */
const struct member *members_find(const struct controller *controller, const char *name);
const struct member *members_of(const struct peer *peer); /* Returns the peer's node, or NULL. */
bool member_has_key(const struct member *member, struct bytes key);
/* A NULL `member` removes the member of that name. */
void members_put(struct controller *controller, const char *name, const struct member *member);

/* The map leads from the key of a token's secret to its struct join_token. */
const struct map *members_join_tokens(const struct controller *controller);
/* A NULL `join_token` removes the token that has that key. */
void members_put_join_token(struct controller *controller, const char *key,
                            const struct join_token *join_token);

/* Whether the cluster accepts a node that would serve this user alone. A NULL owner stands for a node that
 * serves everyone. */
bool members_check_owner(const struct controller *controller, const struct user_ids *owner,
                         struct error *err);
/* Whether the caller is root or the cluster's owner, on a host that is trusted to say so. */
bool members_caller_owns_cluster(const struct caller *caller);
/* Whether the caller is an operator, or the member's owner. `member` may be NULL. */
bool members_caller_may_manage(const struct caller *caller, const struct member *member);

void members_handle_list(struct peer *peer, const struct message *message);
