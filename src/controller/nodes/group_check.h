/* group_check.h: holding the groups that a command comes with against those that its user has now.
 *
 * A command has the groups of the login or the job that it was started from, however long ago that was. */
#pragma once

#include "controller/loop/peer.h"

struct checked_request {
    struct message message;
    request_handler *proceed;
    u32_vector listed_groups; /* Filled in: those that this host lists for the user. */
};

typedef void group_check_handler(struct peer *peer, const struct checked_request *request);

void group_checks_open(struct controller *controller);
void group_checks_close(struct controller *controller);

/* Takes from the peer's caller the groups that the user does not have, and then calls `decide`, if the peer
 * is still there. That is at once where a recent store read settles it. `from_trusted_host` is false for a
 * node that might make groups up. */
void group_check_then(struct peer *peer, bool from_trusted_host, struct checked_request request,
                      group_check_handler *decide);
/* The groups that this host last listed for the job's owner, for a node that does not know the user. Empty if
 * they can be no different from the job's. It never waits, but has an old answer renewed for the next call.
 */
u32_vector group_check_owner_groups(struct controller *controller, const struct job *job,
                                    struct arena *arena);
