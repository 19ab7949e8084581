/* address.h: opens the sockets on which the web server listens. */
#pragma once

#include "base/error.h"
#include "web/settings.h"

#include <openssl/ssl.h>

struct web_address {
    VECTOR(int) listeners;
    SSL_CTX *tls; /* NULL means plain HTTP. */
    const char *url;
};

/* Refuses any address but loopback, unless the settings have a certificate or --insecure. Adds this
 * machine's names to the hosts in the settings. */
bool web_address_open(struct web_settings *settings, struct arena *arena, struct web_address *address,
                      struct error *err);
void web_address_close(struct web_address *address);
