#include "tls/credentials.h"

#include "base/size.h"
#include "os/files.h"

#include <openssl/err.h>
#include <openssl/pem.h>

bool credentials_save(const char *path, const struct tls_credentials *credentials, struct error *err)
{
    BIO *text = BIO_new(BIO_s_mem());
    EVP_PKEY *key = key_open_private(credentials->private_key);
    X509 *own = certificate_open(credentials->certificate),
         *authority = certificate_open(credentials->authority);
    bool saved = text && key && own && authority && X509_check_private_key(own, key) == 1 &&
                 PEM_write_bio_X509(text, own) && PEM_write_bio_X509(text, authority) &&
                 PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL);
    if (saved) {
        char *data;
        size_t size = (size_t)BIO_get_mem_data(text, &data);
        saved = file_replace(path, (struct bytes){ data, size }, 0600, err);
    } else {
        error_fill(err, ERR_PROTOCOL, "the controller sent a certificate that is not for this node's key");
    }
    X509_free(authority);
    X509_free(own);
    EVP_PKEY_free(key);
    BIO_free(text);
    ERR_clear_error();
    return saved;
}

bool credentials_load(const char *path, struct arena *arena, struct tls_credentials *credentials,
                      struct subject *subject, struct error *err)
{
    AUTO_BUFFER struct buffer content = { 0 };
    if (!file_read(path, MIB, &content, err))
        return false;
    BIO *text = BIO_new_mem_buf(buffer_text(&content), (int)content.size);
    X509 *own = PEM_read_bio_X509(text, NULL, NULL, NULL),
         *authority = PEM_read_bio_X509(text, NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, NULL, (char[]){ "" });
    struct bytes private_key = key_private_bytes(arena, key);
    bool sound = authority && private_key.size && certificate_read(arena, own, subject) &&
                 X509_check_private_key(own, key) == 1;
    if (sound)
        *credentials = (struct tls_credentials){ private_key, certificate_bytes(arena, own),
                                                 certificate_bytes(arena, authority) };
    EVP_PKEY_free(key);
    X509_free(authority);
    X509_free(own);
    BIO_free(text);
    ERR_clear_error();
    return sound ||
           error_set(err, ERR_INVALID, "%s is damaged; join again with a new token from `rota token`", path);
}
