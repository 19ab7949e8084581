/* token.h: the one word that lets a machine join: rota1.SECRET.AUTHORITY@ADDRESS[,ADDRESS...] */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

enum {
    TOKEN_SECRET_BYTES = 16
};

struct token {
    struct bytes secret;
    struct bytes authority_digest; /* By which the machine knows the controller before it tells the secret. */
    string_vector addresses;       /* Ways to reach the controller. One is enough. */
};

const char *token_format(struct arena *arena, const struct token *token);
/* The error never quotes the text. */
bool token_parse(struct arena *arena, const char *text, struct token *token, struct error *err);
/* What the controller keeps a token under, so that its store holds no secret that would let a machine join.
 */
const char *token_key(struct arena *arena, struct bytes secret);
