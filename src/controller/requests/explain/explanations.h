/* explanations.h: `rota why`: gathering a job's facts for the rules in core/explain. */
#pragma once

#include "controller/loop/peer.h"

void explanations_handle(struct peer *peer, const struct message *message);
