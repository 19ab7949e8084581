/* address.h: how a rank finds a PMIx server that may not have started yet. */
#pragma once

#include "base/text.h"

#define PMIX_SERVER_NAME "rota-pmix"
/* The other stores share files between server and ranks, and tie them to one release of the library. */
#define PMIX_STORE_NAME "hash"
/* MPICH 5 refuses to start where it is offered PMIx as well, or only PMIx and lacks that, unless it is told
 * which to use. A user's MPIR_CVAR_PMI_VERSION overrides this spelling. */
#define MPICH_PREFERS_PMI "MPICH_PMI_VERSION=1"

struct pmix_address {
    /* The namespace. Part of it must be random, for where the kernel does not say who a caller is, all that
     * keeps other users out is that they cannot name this. */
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
