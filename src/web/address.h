/* address.h: where the server listens. */
#pragma once

#include "base/error.h"
#include "web/settings.h"

#include <openssl/types.h>

struct web_address {
    VECTOR(int) listeners;
    SSL_CTX *tls; /* NULL: plain HTTP. */
    const char *url;
};

/* Refuses any address but loopback, unless the settings have TLS or say to do without. Adds this machine's
 * names to the settings' hosts. */
bool web_address_open(struct web_settings *settings, struct arena *arena, struct web_address *address,
                      struct error *err);
void web_address_close(struct web_address *address);
