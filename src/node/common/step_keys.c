#include "node/common/step_keys.h"

#include "tls/certificate.h"

#include <openssl/hmac.h>
#include <string.h>

static struct bytes derive(struct arena *arena, struct bytes key, struct bytes data)
{
    unsigned char *code = arena_alloc(arena, TLS_DIGEST_BYTES);
    tls_require(HMAC(EVP_sha256(), key.size ? key.data : "", (int)key.size, (const unsigned char *)data.data,
                     data.size, code, NULL));
    return (struct bytes){ (const char *)code, TLS_DIGEST_BYTES };
}

struct bytes step_key_of_ticket(struct arena *arena, struct bytes run_key, struct bytes digest)
{
    return derive(arena, run_key, digest);
}

struct bytes step_key_for(struct arena *arena, struct bytes ticket_key, enum step_key_use use)
{
    static const char *const labels[] = {
        [STEP_KEY_HELLO] = "knock", [STEP_KEY_TLS] = "tls", [STEP_KEY_NONCE] = "nonce"
    };
    return derive(arena, ticket_key, (struct bytes){ labels[use], strlen(labels[use]) });
}
