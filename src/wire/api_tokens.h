/* api_tokens.h: the tokens with which users reach the dashboard and REST. The controller keeps them. */
#pragma once

#include "base/record.h"

#define API_TOKEN_PREFIX "rota_"
#define API_TOKEN_LENGTH (sizeof API_TOKEN_PREFIX - 1 + 64) /* The rest is hexadecimal. */

struct api_token {
    const char *id; /* Safe to show. */
    const char *label;
    uint32_t uid;
    int64_t made_ms, expires_ms;
    const char *secret; /* Only in the reply that makes it. The store has a digest, as the entry's key. */
    bool awaits_confirmation; /* It is from a backup, and may have been revoked since. */
};

struct api_token_request {
    const char *label;
    int64_t life_s;
    struct maybe uid; /* Root may name another user. */
};

/* A secret to check, or an id to revoke. */
struct api_token_name {
    const char *text;
};

struct api_token_list {
    VECTOR(struct api_token) tokens; /* Oldest first. An operator sees everyone's. */
};

extern const struct record_type api_token_type, api_token_request_type, api_token_name_type,
    api_token_list_type;
