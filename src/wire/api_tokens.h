/* api_tokens.h: the tokens with which users authenticate to the dashboard and the REST API. The controller
 * stores the tokens. */
#pragma once

#include "base/record.h"

#define API_TOKEN_PREFIX "rota_"
/* After its prefix, a token has 64 hexadecimal digits. */
#define API_TOKEN_LENGTH (sizeof API_TOKEN_PREFIX - 1 + 64)

struct api_token {
    const char *id; /* The id is safe to show. */
    const char *label;
    uint32_t uid;
    int64_t made_ms, expires_ms;
    /* Only the reply that creates the token has the secret. The store has just a digest of the secret, as the
     * entry's key. */
    const char *secret;
    /* The token was restored from a backup, and may have been revoked since the backup was made. */
    bool awaits_confirmation;
};

struct api_token_request {
    const char *label;
    int64_t life_s;
    struct maybe uid; /* Root may name another user. */
};

/* The text is a secret to check, or the id of a token to revoke. */
struct api_token_name {
    const char *text;
};

struct api_token_list {
    VECTOR(struct api_token) tokens; /* The oldest token comes first. An operator sees every user's tokens. */
};

extern const struct record_type api_token_type, api_token_request_type, api_token_name_type,
    api_token_list_type;
