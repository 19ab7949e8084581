/* receipts.h: the replies to recent commands, so that a repeated command acts once. See wire/receipt.h. */
#pragma once

#include "controller/controller.h"

/* Replaces the receipts in memory with those that are stored. */
bool receipts_load(struct controller *controller, struct error *err);
void receipts_close(struct controller *controller); /* After the peers have gone. */

/* It checks access for the order inside, and gives that its turn. */
void receipts_handle_keyed(struct peer *peer, const struct message *message);
/* For every reply. If it answers a keyed request, its receipt goes in the open commit. */
void receipts_note_reply(struct peer *peer, enum message_kind kind, const void *body);
void receipts_forget(struct peer *peer);
