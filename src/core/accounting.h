/* accounting.h: an operator's commands about accounts, QOS and reservations, and their listings. A command
 * that is refused changes nothing. Listings borrow from the core until the next event, and from `arena`. */
#pragma once

#include "core/core.h"
#include "model/account.h"
#include "model/reservation.h"

/* Ages and expected starts in views are reckoned from the last moment that the core was told of. */
void core_note_time(struct core *core, int64_t now_ms);

bool core_change_accounts(struct core *core, int64_t now_ms, const struct caller *caller,
                          const struct account_command *command, struct error *err);
/* The tree from the root, each account before its users and then its children. Gives the revision. */
uint64_t core_list_accounts(struct core *core, int64_t now_ms, struct arena *arena,
                            association_usage_vector *associations, qos_vector *qos);

/* *made is the reservation as it now stands, or stood before it was deleted. */
bool core_change_reservation(struct core *core, int64_t now_ms, const struct caller *caller,
                             const struct reservation_command *command, struct arena *arena,
                             struct reservation *made, struct error *err);
reservation_vector core_list_reservations(const struct core *core, struct arena *arena);
