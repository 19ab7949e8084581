/* group_check.h: checking the groups that a command comes with against the groups that its user has now.
 *
 * A command has the groups of the login or the job that started it, however long ago that was. */
#pragma once

#include "controller/loop/peer.h"

struct checked_request {
    struct message message;
    request_handler *proceed;
    u32_vector listed_groups; /* The check fills this in with the groups that this host lists for the user. */
};

typedef void group_check_handler(struct peer *peer, const struct checked_request *request);

void group_checks_open(struct controller *controller);
void group_checks_close(struct controller *controller);

/* Removes from the peer's caller the groups that the user does not have. Then calls `decide`, if the peer is
 * still there. The call comes at once if a recent look-up settles the matter. `from_trusted_host` is false
 * for a node that might make groups up. */
void group_check_then(struct peer *peer, bool from_trusted_host, struct checked_request request,
                      group_check_handler *decide);
/* Returns the groups that this host last listed for the job's owner, for the sake of a node that does not
 * know the user. The result is empty if those groups cannot differ from the job's own. This never waits, but
 * it has an outdated answer renewed for the next call. */
u32_vector group_check_owner_groups(struct controller *controller, const struct job *job,
                                    struct arena *arena);
