/* enrolment.h: join tokens, the certificates that nodes get in exchange for them, and the renewal of
 * certificates. */
#pragma once

#include "controller/loop/peer.h"

void enrolment_handle_make_token(struct peer *peer, const struct message *message);
void enrolment_handle_revoke_tokens(struct peer *peer, const struct message *message);
/* Handles MSG_ENROL, the one message that a peer without a certificate may send. */
void enrolment_handle(struct peer *peer, const struct message *message);
/* Asks an agent to renew its certificate, if that is due. */
void enrolment_prompt_renewal(struct peer *peer);
void enrolment_handle_renew(struct peer *peer, const struct message *message);
