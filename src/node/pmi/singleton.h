/* singleton.h: offers PMIx to a singleton, which is a step of one task that has no relay. This module needs
 * no event loop.
 *
 * Open MPI refuses to run with no launcher once it sees that srun started it. So the task is given a port,
 * and a server starts only if something connects to the port. */
#pragma once

#include "base/vector.h"

struct pmi_singleton {
    /* The listening socket, which is close-on-exec and which the caller closes. It is -1 without PMIx or a
     * loopback network. */
    int fd;
    string_vector variables; /* The variables to give the task. */
};

struct pmi_singleton pmi_singleton_open(struct arena *arena, const char *node);
/* Once `fd` is readable, call this function in a new child that runs as the step's owner and has `fd` as its
 * stdin. The child serves until it is killed. `scratch` comes from pmi_scratch_choose. */
_Noreturn void pmi_singleton_become_server(const struct pmi_singleton *singleton, const char *scratch,
                                           bool has_container);
