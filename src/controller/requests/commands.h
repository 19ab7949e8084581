/* commands.h: the commands that change jobs, nodes and partitions, as from scancel and `scontrol update`. */
#pragma once

#include "controller/loop/peer.h"

void commands_handle_jobs(struct peer *peer, const struct message *message);
void commands_handle_nodes(struct peer *peer, const struct message *message);
void commands_handle_partition(struct peer *peer, const struct message *message);
