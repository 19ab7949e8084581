/* agent_reports.h: what an agent sends after its hello: heartbeats, exits, memory use, health, and that it is
 * leaving. */
#pragma once

#include "controller/loop/peer.h"

void agent_reports_handle_heartbeat(struct peer *peer, const struct message *message);
void agent_reports_handle_exit(struct peer *peer, const struct message *message);
void agent_reports_handle_memory(struct peer *peer, const struct message *message);
void agent_reports_handle_idle_gpus(struct peer *peer, const struct message *message);
void agent_reports_handle_health(struct peer *peer, const struct message *message);
void agent_reports_handle_leaving(struct peer *peer, const struct message *message);
void agent_reports_handle_gpus(struct peer *peer, const struct message *message);
