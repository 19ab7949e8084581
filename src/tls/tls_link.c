#include "tls/tls_link.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

/* OpenSSL 1.1.1 has no name for this reason, and never gives it. */
#ifndef SSL_R_UNEXPECTED_EOF_WHILE_READING
#define SSL_R_UNEXPECTED_EOF_WHILE_READING 294
#endif

enum {
    MAX_CHAIN_BYTES = 4096
};

struct tls {
    SSL_CTX *context;
    bool accepts;
    char authority_digest[TLS_DIGEST_BYTES]; /* Only tls_for_joining sets this. */
    char shared_key[TLS_DIGEST_BYTES];       /* Only tls_for_step sets this. */
};

static struct tls *tls_new(bool accepts)
{
    struct tls *tls = xmalloc(sizeof *tls);
    SSL_CTX *context = SSL_CTX_new(accepts ? TLS_server_method() : TLS_client_method());
    *tls = (struct tls){ .context = context, .accepts = accepts };
    tls_require(context && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
                SSL_CTX_set_num_tickets(context, 0));
    /* OpenSSL refuses a whole list if it lacks one member, as it lacks X25519 and Ed25519 under FIPS. */
    tls_require(SSL_CTX_set1_groups_list(context, "X25519:P-256") ||
                SSL_CTX_set1_groups_list(context, "P-256"));
    tls_require(SSL_CTX_set1_sigalgs_list(context, "ed25519:ECDSA+SHA256") ||
                SSL_CTX_set1_sigalgs_list(context, "ECDSA+SHA256"));
    ERR_clear_error();
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_max_cert_list(context, MAX_CHAIN_BYTES);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_NO_CHECK_TIME);
    return tls;
}

static struct tls *tls_with(bool accepts, const struct tls_credentials *own)
{
    struct tls *tls = tls_new(accepts);
    EVP_PKEY *key = key_open_private(own->private_key);
    X509 *certificate = certificate_open(own->certificate), *authority = certificate_open(own->authority);
    /* The controller sends the authority's certificate too, since a machine that is joining has only that
     * certificate's digest. */
    tls_require(SSL_CTX_use_certificate(tls->context, certificate) &&
                SSL_CTX_use_PrivateKey(tls->context, key) &&
                X509_STORE_add_cert(SSL_CTX_get_cert_store(tls->context), authority) &&
                (!accepts || SSL_CTX_add1_chain_cert(tls->context, authority)));
    X509_free(authority);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return tls;
}

struct tls *tls_for_controller(const struct tls_credentials *own)
{
    return tls_with(true, own);
}

struct tls *tls_for_node(const struct tls_credentials *own)
{
    return tls_with(false, own);
}

/* If the peer shows a certificate whose digest is the one in the token, trusts that certificate as the
 * authority. The usual checks follow in either case. */
static int verify_by_digest(X509_STORE_CTX *check, void *context)
{
    const struct tls *tls = context;
    AUTO_ARENA struct arena arena = { 0 };
    STACK_OF(X509) *shown = X509_STORE_CTX_get0_untrusted(check);
    for (int i = 0; i < sk_X509_num(shown); i++) {
        X509 *certificate = sk_X509_value(shown, i);
        if (tls_bytes_equal(tls_digest(&arena, certificate_bytes(&arena, certificate)),
                            (struct bytes){ tls->authority_digest, TLS_DIGEST_BYTES }))
            X509_STORE_add_cert(X509_STORE_CTX_get0_store(check), certificate);
    }
    return X509_verify_cert(check) > 0;
}

struct tls *tls_for_joining(struct bytes authority_digest)
{
    struct tls *tls = tls_new(false);
    memcpy(tls->authority_digest, authority_digest.data, TLS_DIGEST_BYTES);
    SSL_CTX_set_cert_verify_callback(tls->context, verify_by_digest, tls);
    return tls;
}

static unsigned give_key(SSL *session, const char *identity, unsigned char *key, unsigned capacity)
{
    (void)identity, (void)capacity; /* OpenSSL always gives PSK_MAX_PSK_LEN bytes. */
    const struct tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(session));
    memcpy(key, tls->shared_key, sizeof tls->shared_key);
    return sizeof tls->shared_key;
}

static unsigned offer_key(SSL *session, const char *hint, char *identity, unsigned identity_capacity,
                          unsigned char *key, unsigned capacity)
{
    snprintf(identity, identity_capacity, "step");
    return give_key(session, hint, key, capacity);
}

/* Neither end has a certificate or trusts any, so only the shared key can complete a handshake. */
struct tls *tls_for_step(bool accepts, struct bytes key)
{
    struct tls *tls = tls_new(accepts);
    tls_require(key.size == sizeof tls->shared_key && SSL_CTX_set_app_data(tls->context, tls) &&
                SSL_CTX_set_ciphersuites(tls->context, "TLS_AES_128_GCM_SHA256"));
    memcpy(tls->shared_key, key.data, key.size);
    /* A shared key resumes a session, which a server that asks for certificates would refuse. */
    SSL_CTX_set_verify(tls->context, accepts ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_psk_server_callback(tls->context, give_key);
    SSL_CTX_set_psk_client_callback(tls->context, offer_key);
    return tls;
}

void tls_free(struct tls *tls)
{
    if (tls)
        SSL_CTX_free(tls->context);
    free(tls);
}

static void explain(struct bufferevent *stream, struct error *err)
{
    int cause = errno;
    long verdict = SSL_get_verify_result(bufferevent_openssl_get_ssl(stream));
    unsigned long failure = 0;
    for (unsigned long each; (each = bufferevent_get_openssl_error(stream));)
        failure = ERR_GET_LIB(each) == ERR_LIB_SSL ? each : failure;
    ERR_clear_error();
    if (verdict != X509_V_OK)
        error_fill(err, ERR_PERMISSION, "its certificate is not of this cluster (%s)",
                   X509_verify_cert_error_string(verdict));
    else if (failure && ERR_GET_REASON(failure) != SSL_R_UNEXPECTED_EOF_WHILE_READING)
        error_fill(err, ERR_PROTOCOL, "TLS failed (%s)", ERR_reason_error_string(failure));
    else
        error_fill(err, ERR_DISCONNECTED, "%s",
                   !failure && cause && cause != EAGAIN ? strerror(cause) : "it hung up");
}

static void shut_down(struct bufferevent *stream)
{
    SSL_shutdown(bufferevent_openssl_get_ssl(stream));
    ERR_clear_error();
}

static void send_last(struct bufferevent *stream, struct bytes frames)
{
    SSL_write(bufferevent_openssl_get_ssl(stream), frames.data, (int)frames.size);
    ERR_clear_error();
}

struct link *tls_link_new(struct event_base *base, const struct tls *tls, int fd,
                          const struct link_handlers *handlers, void *context)
{
    static const struct link_transport transport = { explain, shut_down, send_last };
    SSL *session = SSL_new(tls->context);
    tls_require(session);
    /* Callbacks are deferred, so that no handler runs from inside a call that sends. */
    struct bufferevent *stream = bufferevent_openssl_socket_new(
        base, fd, session, tls->accepts ? BUFFEREVENT_SSL_ACCEPTING : BUFFEREVENT_SSL_CONNECTING,
        BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
    tls_require(stream);
    return link_over(stream, &transport, handlers, context);
}

static const X509 *peer_certificate(const SSL *session)
{
    SSL_SESSION *agreed = SSL_get_session(session);
    return agreed ? SSL_SESSION_get0_peer(agreed) : NULL;
}

bool tls_link_is_certified(const struct link *link)
{
    const SSL *session = bufferevent_openssl_get_ssl(link_stream(link));
    /* OpenSSL's verdict is also "OK" if no certificate was shown. */
    return peer_certificate(session) && SSL_get_verify_result(session) == X509_V_OK;
}

bool tls_link_peer(const struct link *link, struct arena *arena, struct subject *subject)
{
    const SSL *session = bufferevent_openssl_get_ssl(link_stream(link));
    return tls_link_is_certified(link) && certificate_read(arena, peer_certificate(session), subject);
}
