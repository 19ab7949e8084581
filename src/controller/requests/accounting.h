/* accounting.h: the requests that list and change accounts, QOS and reservations. */
#pragma once

#include "controller/loop/peer.h"

void accounting_handle_list_accounts(struct peer *peer, const struct message *message);
void accounting_handle_account_command(struct peer *peer, const struct message *message);
void accounting_handle_list_reservations(struct peer *peer, const struct message *message);
void accounting_handle_reservation_command(struct peer *peer, const struct message *message);
