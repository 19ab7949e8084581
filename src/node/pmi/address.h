/* address.h: tells a rank how to find a PMIx server that may not have started yet. */
#pragma once

#include "base/text.h"

#define PMIX_SERVER_NAME "rota-pmix"
/* PMIx's other stores share files between the server and the ranks, and so tie both to one release of the
 * library. */
#define PMIX_STORE_NAME "hash"
/* Unless it is told which protocol to use, MPICH 5 refuses to start where it is offered both PMI and PMIx, or
 * where it is offered only PMIx and was built without PMIx. A user's MPIR_CVAR_PMI_VERSION overrides this
 * variable. */
#define MPICH_PREFERS_PMI "MPICH_PMI_VERSION=1"

struct pmix_address {
    /* The PMIx namespace. Part of the name must be random: where the kernel does not say who has connected,
     * other users are kept out only because they cannot guess the name. */
    const char *name;
    const char *host;
    uint32_t node;
    uint16_t port;
};

/* Returns a close-on-exec socket that listens at a free port of 127.0.0.1, or -1 with errno set. */
int pmix_address_listen(uint16_t *port);
void pmix_address_tell(const struct pmix_address *address, uint32_t rank, struct arena *arena,
                       string_vector *variables);
struct short_text pmi_random_text(void);
