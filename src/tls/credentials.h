/* credentials.h: what one end of a link proves itself with, and the PEM file in which a node keeps that. */
#pragma once

#include "tls/certificate.h"

struct tls_credentials {
    struct bytes private_key, certificate, authority;
};

/* After a crash the file is wholly old or wholly new. Only its owner can read it. */
bool credentials_save(const char *path, const struct tls_credentials *credentials, struct error *err);
bool credentials_load(const char *path, struct arena *arena, struct tls_credentials *credentials,
                      struct subject *subject, struct error *err);
