/* accounting.h: an operator's commands about accounts, QOS and reservations, and the listings of all three.
 *
 * A command that is refused changes nothing. A listing points into `arena` and into the core, so it is valid
 * only until the next event. */
#pragma once

#include "core/core.h"
#include "model/account.h"
#include "model/reservation.h"

/* Tells the core the time. Views compute ages and expected starts from the last time that the core was
 * told. */
void core_note_time(struct core *core, int64_t now_ms);

bool core_change_accounts(struct core *core, int64_t now_ms, const struct caller *caller,
                          const struct account_command *command, struct error *err);
/* Lists the account tree from the root: each account, then its users, then its child accounts. Returns the
 * revision of the definitions, which a later account command must quote. */
uint64_t core_list_accounts(struct core *core, int64_t now_ms, struct arena *arena,
                            association_usage_vector *associations, qos_vector *qos);

/* Creates, updates or deletes a reservation. *made receives the reservation as it now is or, for a deletion,
 * as the command gave it. */
bool core_change_reservation(struct core *core, int64_t now_ms, const struct caller *caller,
                             const struct reservation_command *command, struct arena *arena,
                             struct reservation *made, struct error *err);
reservation_vector core_list_reservations(const struct core *core, struct arena *arena);
