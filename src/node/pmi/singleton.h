/* singleton.h: PMIx for a step of one task that has no relay. It needs no event loop.
 *
 * Open MPI refuses to run with no launcher once it sees that srun started it. So the task is told of a port,
 * and a server starts only if something connects. */
#pragma once

#include "base/vector.h"

struct pmi_singleton {
    int fd; /* Close-on-exec, and the caller's to close. -1 without PMIx or a loopback network. */
    string_vector variables; /* For the task. */
};

struct pmi_singleton pmi_singleton_open(struct arena *arena, const char *node);
/* Once `fd` is readable, call this in a new child that is the step's owner and has `fd` as its stdin. It
 * serves until it is killed. `scratch` is from pmi_scratch_choose. */
_Noreturn void pmi_singleton_become_server(const struct pmi_singleton *singleton, const char *scratch);
