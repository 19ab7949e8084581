/* api_tokens.h: the tokens of the dashboard and the REST API.
 *
 * The controller grants nothing for a token. `rota web` asks whose the token is, becomes that user, and then
 * makes its requests as that user. */
#pragma once

#include "controller/loop/peer.h"
#include "wire/api_tokens.h"

void api_tokens_open(struct controller *controller);
void api_tokens_close(struct controller *controller);
/* Replaces the tokens in memory with those that are stored. */
bool api_tokens_load(struct controller *controller, struct error *err);
/* The map leads from the digest of a token's secret, which is its key, to its struct api_token. */
const struct map *api_tokens_all(const struct controller *controller);
/* The change joins the open commit. A NULL `token` removes the token that has that key. */
void api_tokens_put(struct controller *controller, const char *key, const struct api_token *token);

void api_tokens_handle_make(struct peer *peer, const struct message *message);
void api_tokens_handle_check(struct peer *peer, const struct message *message);
void api_tokens_handle_list(struct peer *peer, const struct message *message);
void api_tokens_handle_revoke(struct peer *peer, const struct message *message);
