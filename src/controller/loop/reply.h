/* reply.h: ending a peer's request. The answer leaves when the open commit is on disk. */
#pragma once

#include "controller/loop/peer.h"

void peer_reply(struct peer *peer, enum message_kind kind, const void *body);
void peer_refuse(struct peer *peer, const struct error *err);
/* Replies with MSG_DONE if `done`, and otherwise refuses with `err`. */
void peer_answer(struct peer *peer, bool done, const struct error *err);
