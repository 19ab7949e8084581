/* credentials.h: the key and certificates with which one end of a link proves its identity, and the PEM file
 * in which a node keeps them. */
#pragma once

#include "tls/certificate.h"

struct tls_credentials {
    struct bytes private_key, certificate, authority;
};

/* Replaces the file atomically, so that after a crash it is wholly old or wholly new. Only the file's owner
 * can read it. */
bool credentials_save(const char *path, const struct tls_credentials *credentials, struct error *err);
bool credentials_load(const char *path, struct arena *arena, struct tls_credentials *credentials,
                      struct subject *subject, struct error *err);
