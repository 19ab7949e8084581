/* address.h: how a rank finds a PMIx server that may not have started yet. */
#pragma once

#include "base/text.h"

#define PMIX_SERVER_NAME "rota-pmix"
/* The other stores share files between server and ranks, and tie them to one release of the library. */
#define PMIX_STORE_NAME "hash"

struct pmix_address {
    /* The namespace. PMIx believes whatever user a caller claims to be, but turns away one who cannot name
     * this, so part of it must be random. */
    const char *name;
    const char *host;
    uint32_t node;
    uint16_t port;
};

/* A close-on-exec socket at a free port of 127.0.0.1, or -1 with errno set. */
int pmix_address_listen(uint16_t *port);
void pmix_address_tell(const struct pmix_address *address, uint32_t rank, struct arena *arena,
                       string_vector *variables);
struct short_text pmi_random_text(void);
