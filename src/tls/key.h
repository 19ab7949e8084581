/* key.h: the keys of a cluster's members, which all have the type of the authority's key.
 *
 * An Ed25519 key is held as its 32 raw bytes, and a P-256 key in DER, which is longer. All results are
 * allocated in the given arena. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <openssl/evp.h>

enum {
    KEY_ED25519_BYTES = 32
};

enum key_type {
    KEY_ED25519,
    KEY_P256,
};

/* Returns the type for a new cluster. That is P-256 if OpenSSL lacks Ed25519, as under FIPS, or if ROTA_P256
 * is set. */
enum key_type key_type_for_new_cluster(void);
/* Fails, naming the cure, if this host's OpenSSL cannot use keys of the type. */
bool key_type_check(enum key_type type, struct error *err);
enum key_type key_type_of(struct bytes key); /* The key may be private or public. */

/* The type must pass key_type_check. */
struct bytes key_new_private(struct arena *arena, enum key_type type);
struct bytes key_public_half(struct arena *arena, struct bytes private_key);
/* Whether the bytes are a public key of the type, in exactly the form that a certificate will give back. */
bool key_is_public(struct bytes key, enum key_type type);

/* The functions below are only for the files in tls/. They return NULL or absent bytes for a bad key. */
EVP_PKEY *key_open_private(struct bytes key);
EVP_PKEY *key_open_public(struct bytes key);
struct bytes key_private_bytes(struct arena *arena, EVP_PKEY *key);
struct bytes key_public_bytes(struct arena *arena, EVP_PKEY *key);
