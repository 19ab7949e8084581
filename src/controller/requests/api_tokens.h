/* api_tokens.h: keeping the tokens of the dashboard and REST.
 *
 * A token opens nothing here. `rota web` asks whose it is, becomes that user, and then calls as they would.
 */
#pragma once

#include "controller/controller.h"

bool api_tokens_load(struct controller *controller, struct error *err);
void api_tokens_handle_make(struct peer *peer, const struct message *message);
void api_tokens_handle_check(struct peer *peer, const struct message *message);
void api_tokens_handle_list(struct peer *peer, const struct message *message);
void api_tokens_handle_revoke(struct peer *peer, const struct message *message);
