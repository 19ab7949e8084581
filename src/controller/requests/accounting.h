/* accounting.h: the requests about accounts and reservations, and the site's say in submissions. */
#pragma once

#include "controller/controller.h"

/* accounting.c */

void accounting_handle_list_accounts(struct peer *peer, const struct message *message);
void accounting_handle_account_command(struct peer *peer, const struct message *message);
void accounting_handle_list_reservations(struct peer *peer, const struct message *message);
void accounting_handle_reservation_command(struct peer *peer, const struct message *message);

/* submit_hook.c */

/* Goes on with history_fetch_then and the request as the hook has amended it, unless the hook refuses. */
void submit_hook_then(struct peer *peer, const struct history_fetch_plan *plan,
                      const struct submit_request *request);
/* Drops the request of a peer that is going, unless the hook has it already. */
void submit_hook_forget(struct peer *peer);
void submit_hook_close(struct controller *controller);
