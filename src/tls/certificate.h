/* certificate.h: Ed25519 keys and the certificates of a cluster's own authority. Keys are their 32 raw bytes,
 * and certificates are in DER. Results are in the arena. */
#pragma once

#include "base/error.h"
#include "wire/trust_messages.h"

#include <openssl/types.h>

enum {
    TLS_KEY_BYTES = 32,
    TLS_DIGEST_BYTES = 32,
};

/* What a certificate says. */
struct subject {
    const char *name;
    enum role role;
    struct bytes key;
    int64_t expires_ms;
};

struct bytes tls_random(struct arena *arena, size_t size);
struct bytes tls_digest(struct arena *arena, struct bytes data); /* SHA-256 */
bool tls_bytes_equal(struct bytes a, struct bytes b);            /* Absent bytes equal nothing. */
struct bytes tls_private_key_new(struct arena *arena);
struct bytes tls_public_key(struct arena *arena, struct bytes private_key);

struct authority authority_new(struct arena *arena, int64_t now_ms);
bool authority_is_sound(const struct authority *authority);
/* The authority must be sound, and the key must have TLS_KEY_BYTES. */
struct bytes authority_certify(struct arena *arena, const struct authority *authority,
                               const struct subject *subject, int64_t now_ms);

/* For this folder's own use. The first two give NULL for malformed bytes. */
X509 *certificate_open(struct bytes der);
EVP_PKEY *certificate_open_key(struct bytes private_key);
struct bytes certificate_bytes(struct arena *arena, const X509 *certificate);
bool certificate_read(struct arena *arena, const X509 *certificate, struct subject *subject);
/* For calls into OpenSSL that fail only for want of memory. */
void tls_insist(bool done);
