/* token.h: the text of a join token, which lets a machine join a cluster. The text is one word:
 * rota1.SECRET.AUTHORITY@ADDRESS[,ADDRESS...]
 * It starts with rota2 if the cluster's keys are P-256. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"
#include "tls/key.h"

enum {
    TOKEN_SECRET_BYTES = 16
};

struct token {
    struct bytes secret;
    /* With this digest, the machine verifies the controller before it sends the secret. */
    struct bytes authority_digest;
    string_vector addresses; /* These addresses lead to the controller. It is enough if one of them works. */
    enum key_type key_type;  /* The joining machine makes a key of this type. */
};

const char *token_format(struct arena *arena, const struct token *token);
/* The error never quotes the text. */
bool token_parse(struct arena *arena, const char *text, struct token *token, struct error *err);
/* Returns the key under which the controller stores a token. The key is a digest, so the store holds no
 * secret that would let a machine join. */
const char *token_key(struct arena *arena, struct bytes secret);
