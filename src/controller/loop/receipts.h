/* receipts.h: the replies to recent commands, kept so that a repeated command acts once. See wire/receipt.h.
 */
#pragma once

#include "controller/loop/peer.h"
#include "wire/receipt.h"

void receipts_open(struct controller *controller);
void receipts_close(struct controller *controller);
/* Replaces the receipts in memory with those that are stored. */
bool receipts_load(struct controller *controller, struct error *err);

/* Notes that the peer's request carries this key. Closes any other peer that awaits the answer to the same
 * request. */
void receipts_begin_request(struct peer *peer, struct bytes key);
/* Returns the receipt of an earlier copy of the request that the peer has begun, or NULL. */
const struct receipt *receipts_find(const struct peer *peer);
/* Call this for every reply. If the reply answers a keyed request, its receipt joins the open commit. */
void receipts_note_reply(struct peer *peer, enum message_kind kind, const void *body);
/* Ends the peer's keyed request, if it has one, without a receipt. */
void receipts_forget_peer(struct peer *peer);
/* Stores how far the peer's job command has come, if it has a key. The reply's receipt replaces this one. */
void receipts_note_progress(struct peer *peer, const struct command_progress *progress,
                            const struct job_command_result *result);
