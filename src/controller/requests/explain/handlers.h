/* handlers.h: what the rest of the controller calls in this folder. */
#pragma once

#include "controller/controller.h"

void explanations_handle(struct peer *peer, const struct message *message);
void job_usage_handle(struct peer *peer, const struct message *message);
void logs_handle(struct peer *peer, const struct message *message);
void node_queries_handle_answer(struct peer *peer, const struct message *message);
/* Drops those that still wait for nodes. */
void node_queries_close(struct controller *controller);
