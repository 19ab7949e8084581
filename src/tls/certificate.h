/* certificate.h: the certificates that a cluster's own authority issues. A certificate is held in DER. All
 * results are allocated in the given arena. */
#pragma once

#include "base/error.h"
#include "tls/key.h"
#include "wire/trust_messages.h"

#include <openssl/x509.h>

enum {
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

struct authority authority_new(struct arena *arena, enum key_type type, int64_t now_ms);
bool authority_is_sound(const struct authority *authority);
/* The authority must be sound, and the key must pass key_is_public. */
struct bytes authority_certify(struct arena *arena, const struct authority *authority,
                               const struct subject *subject, int64_t now_ms);

/* The functions below are only for the files in tls/. The first returns NULL for malformed bytes. */
X509 *certificate_open(struct bytes der);
struct bytes certificate_bytes(struct arena *arena, X509 *certificate);
bool certificate_read(struct arena *arena, const X509 *certificate, struct subject *subject);
/* Aborts unless `done` is true. Use it for calls into OpenSSL that can fail only for lack of memory. */
void tls_require(bool done);
