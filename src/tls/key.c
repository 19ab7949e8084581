#include "tls/key.h"

#include "base/text.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/x509.h>

enum {
    P256_PUBLIC_BYTES = 91
};

/* Returns NULL if OpenSSL lacks the type. */
static EVP_PKEY *generate(enum key_type type)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(type == KEY_P256 ? EVP_PKEY_EC : EVP_PKEY_ED25519, NULL);
    EVP_PKEY *key = NULL;
    if (context && EVP_PKEY_keygen_init(context) > 0 &&
        (type != KEY_P256 || EVP_PKEY_CTX_set_ec_paramgen_curve_nid(context, NID_X9_62_prime256v1) > 0))
        EVP_PKEY_keygen(context, &key);
    EVP_PKEY_CTX_free(context);
    ERR_clear_error();
    return key;
}

static bool is_available(enum key_type type)
{
    EVP_PKEY *key = generate(type);
    bool available = key;
    EVP_PKEY_free(key);
    return available;
}

enum key_type key_type_for_new_cluster(void)
{
    return *text_or(getenv("ROTA_P256"), "") || !is_available(KEY_ED25519) ? KEY_P256 : KEY_ED25519;
}

bool key_type_check(enum key_type type, struct error *err)
{
    return is_available(type) ||
           error_set(err, ERR_CONFIG, "%s",
                     type == KEY_P256
                         ? "this host's OpenSSL cannot make a P-256 key; check its configuration"
                         : "the cluster's keys are Ed25519, which this host's OpenSSL lacks, as under FIPS; "
                           "make a new cluster with `ROTA_P256=1 rota up --listen ADDRESS`");
}

enum key_type key_type_of(struct bytes key)
{
    return key.size == KEY_ED25519_BYTES ? KEY_ED25519 : KEY_P256;
}

EVP_PKEY *key_open_private(struct bytes key)
{
    const unsigned char *data = (const unsigned char *)key.data;
    return key_type_of(key) == KEY_ED25519
               ? EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, data, key.size)
               : d2i_PrivateKey(EVP_PKEY_EC, NULL, &data, (long)key.size);
}

EVP_PKEY *key_open_public(struct bytes key)
{
    const unsigned char *data = (const unsigned char *)key.data;
    if (key_type_of(key) == KEY_ED25519)
        return EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, data, key.size);
    return key.size == P256_PUBLIC_BYTES ? d2i_PUBKEY(NULL, &data, (long)key.size) : NULL;
}

static struct bytes encode(struct arena *arena, EVP_PKEY *key, bool is_private)
{
    int type = key ? EVP_PKEY_base_id(key) : EVP_PKEY_NONE;
    if (type == EVP_PKEY_ED25519) {
        size_t size = KEY_ED25519_BYTES;
        unsigned char *raw = arena_alloc(arena, size);
        if ((is_private ? EVP_PKEY_get_raw_private_key : EVP_PKEY_get_raw_public_key)(key, raw, &size) == 1)
            return (struct bytes){ (char *)raw, size };
    } else if (type == EVP_PKEY_EC) {
        int size = (is_private ? i2d_PrivateKey : i2d_PUBKEY)(key, NULL);
        unsigned char *der = size > 0 ? arena_alloc(arena, (size_t)size) : NULL;
        if (der && (is_private ? i2d_PrivateKey : i2d_PUBKEY)(key, &(unsigned char *){ der }) == size)
            return (struct bytes){ (char *)der, (size_t)size };
    }
    return (struct bytes){ 0 };
}

struct bytes key_private_bytes(struct arena *arena, EVP_PKEY *key)
{
    return encode(arena, key, true);
}

struct bytes key_public_bytes(struct arena *arena, EVP_PKEY *key)
{
    return encode(arena, key, false);
}

struct bytes key_new_private(struct arena *arena, enum key_type type)
{
    EVP_PKEY *key = generate(type);
    struct bytes private_key = key_private_bytes(arena, key);
    EVP_PKEY_free(key);
    return private_key;
}

struct bytes key_public_half(struct arena *arena, struct bytes private_key)
{
    EVP_PKEY *key = key_open_private(private_key);
    struct bytes public_key = key_public_bytes(arena, key);
    EVP_PKEY_free(key);
    return public_key;
}

bool key_is_public(struct bytes key, enum key_type type)
{
    AUTO_ARENA struct arena arena = { 0 };
    EVP_PKEY *opened = key_type_of(key) == type ? key_open_public(key) : NULL;
    struct bytes again = key_public_bytes(&arena, opened);
    EVP_PKEY_free(opened);
    ERR_clear_error();
    return again.size && again.size == key.size && CRYPTO_memcmp(again.data, key.data, key.size) == 0;
}
