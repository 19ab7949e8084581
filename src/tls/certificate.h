/* certificate.h: Ed25519 keys, and the certificates that a cluster's own authority issues. A key is held as
 * its 32 raw bytes, and a certificate is held in DER. All results are allocated in the given arena. */
#pragma once

#include "base/error.h"
#include "wire/trust_messages.h"

#include <openssl/types.h>

enum {
    TLS_KEY_BYTES = 32,
    TLS_DIGEST_BYTES = 32,
};

/* A subject is what a certificate says about its holder. */
struct subject {
    const char *name;
    enum role role;
    struct bytes key;
    int64_t expires_ms;
};

struct bytes tls_random(struct arena *arena, size_t size);
struct bytes tls_digest(struct arena *arena, struct bytes data); /* The digest is SHA-256. */
bool tls_bytes_equal(struct bytes a, struct bytes b);            /* Absent bytes equal nothing. */
struct bytes tls_private_key_new(struct arena *arena);
struct bytes tls_public_key(struct arena *arena, struct bytes private_key);

struct authority authority_new(struct arena *arena, int64_t now_ms);
bool authority_is_sound(const struct authority *authority);
/* The authority must be sound, and the key must have TLS_KEY_BYTES. */
struct bytes authority_certify(struct arena *arena, const struct authority *authority,
                               const struct subject *subject, int64_t now_ms);

/* The functions below are only for the files in tls/. The first two return NULL for malformed bytes. */
X509 *certificate_open(struct bytes der);
EVP_PKEY *certificate_open_key(struct bytes private_key);
struct bytes certificate_bytes(struct arena *arena, const X509 *certificate);
bool certificate_read(struct arena *arena, const X509 *certificate, struct subject *subject);
/* Aborts unless `done` is true. Use it for calls into OpenSSL that can fail only for lack of memory. */
void tls_require(bool done);
