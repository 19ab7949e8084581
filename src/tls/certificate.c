#include "tls/certificate.h"

#include "base/text.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

/* X.509 uses this date for a certificate that never expires. */
#define NEVER_S INT64_C(253402300799)
#define VERSION_3 2 /* X.509 counts its versions from 0. */

void tls_require(bool done)
{
    if (done)
        return;
    ERR_print_errors_fp(stderr);
    abort();
}

struct bytes tls_random(struct arena *arena, size_t size)
{
    unsigned char *data = arena_alloc(arena, size);
    tls_require(RAND_priv_bytes(data, (int)size) == 1);
    return (struct bytes){ (char *)data, size };
}

struct bytes tls_digest(struct arena *arena, struct bytes data)
{
    unsigned char *digest = arena_alloc(arena, TLS_DIGEST_BYTES);
    tls_require(EVP_Digest(data.data, data.size, digest, NULL, EVP_sha256(), NULL));
    return (struct bytes){ (char *)digest, TLS_DIGEST_BYTES };
}

bool tls_bytes_equal(struct bytes a, struct bytes b)
{
    return a.size && a.size == b.size && CRYPTO_memcmp(a.data, b.data, a.size) == 0;
}

X509 *certificate_open(struct bytes der)
{
    return d2i_X509(NULL, &(const unsigned char *){ (const unsigned char *)der.data }, (long)der.size);
}

struct bytes certificate_bytes(struct arena *arena, X509 *certificate)
{
    int size = i2d_X509(certificate, NULL);
    tls_require(size > 0);
    unsigned char *der = arena_alloc(arena, (size_t)size);
    i2d_X509(certificate, &(unsigned char *){ der });
    return (struct bytes){ (char *)der, (size_t)size };
}

static void add_name(X509 *certificate, int field, const char *text)
{
    tls_require(X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                           (const unsigned char *)text, -1, -1, 0));
}

static void add_extension(X509 *certificate, int kind, const char *text)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, text);
    tls_require(extension && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static X509 *draft(const char *name, struct bytes public_key, int64_t now_ms, int64_t until_s)
{
    X509 *certificate = X509_new();
    EVP_PKEY *key = key_open_public(public_key);
    uint64_t serial;
    tls_require(certificate && key && RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
                X509_set_version(certificate, VERSION_3) && X509_set_pubkey(certificate, key) &&
                ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
                ASN1_TIME_set(X509_getm_notBefore(certificate), now_ms / 1000) &&
                ASN1_TIME_set(X509_getm_notAfter(certificate), MIN(until_s, NEVER_S)));
    EVP_PKEY_free(key);
    add_name(certificate, NID_commonName, name);
    return certificate;
}

/* Signs the certificate, frees it, and returns it in DER. */
static struct bytes sign(struct arena *arena, X509 *certificate, const X509 *issuer, struct bytes private_key)
{
    EVP_PKEY *key = key_open_private(private_key);
    tls_require(issuer && key && X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
                X509_sign(certificate, key, key_type_of(private_key) == KEY_P256 ? EVP_sha256() : NULL) > 0);
    struct bytes der = certificate_bytes(arena, certificate);
    EVP_PKEY_free(key);
    X509_free(certificate);
    return der;
}

struct authority authority_new(struct arena *arena, enum key_type type, int64_t now_ms)
{
    struct bytes private_key = key_new_private(arena, type);
    X509 *certificate = draft("rota authority", key_public_half(arena, private_key), now_ms, NEVER_S);
    add_extension(certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    add_extension(certificate, NID_key_usage, "critical,keyCertSign");
    return (struct authority){ private_key, sign(arena, certificate, certificate, private_key) };
}

bool authority_is_sound(const struct authority *authority)
{
    X509 *certificate = certificate_open(authority->certificate);
    EVP_PKEY *key = key_open_private(authority->private_key);
    bool sound = certificate && key && X509_check_private_key(certificate, key) == 1;
    X509_free(certificate);
    EVP_PKEY_free(key);
    ERR_clear_error();
    return sound;
}

struct bytes authority_certify(struct arena *arena, const struct authority *authority,
                               const struct subject *subject, int64_t now_ms)
{
    X509 *certificate = draft(subject->name, subject->key, now_ms, subject->expires_ms / 1000);
    add_name(certificate, NID_organizationalUnitName, role_name(subject->role));
    add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE");
    add_extension(certificate, NID_key_usage, "critical,digitalSignature");
    /* TLS itself checks this extension, so that no node can pose as the controller. */
    add_extension(certificate, NID_ext_key_usage,
                  subject->role == ROLE_CONTROLLER ? "serverAuth" : "clientAuth");
    X509 *issuer = certificate_open(authority->certificate);
    struct bytes der = sign(arena, certificate, issuer, authority->private_key);
    X509_free(issuer);
    return der;
}

static const char *read_name(struct arena *arena, const X509 *certificate, int field)
{
    char text[ub_common_name + 1];
    return X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), field, text, sizeof text) > 0
               ? arena_strdup(arena, text)
               : NULL;
}

bool certificate_read(struct arena *arena, const X509 *certificate, struct subject *subject)
{
    struct tm until;
    if (!certificate || !ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &until))
        return false;
    *subject = (struct subject){ .name = read_name(arena, certificate, NID_commonName),
                                 .key = key_public_bytes(arena, X509_get0_pubkey(certificate)),
                                 .expires_ms = timegm(&until) * INT64_C(1000) };
    const char *role = read_name(arena, certificate, NID_organizationalUnitName);
    while (subject->role <= ROLE_CONTROLLER_HOST && !text_equal(role, role_name(subject->role)))
        subject->role++;
    return subject->name && subject->key.size && subject->role <= ROLE_CONTROLLER_HOST;
}
