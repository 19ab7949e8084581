#include "node/pmi/singleton.h"

#include "model/mpi_mode.h"
#include "node/pmi/address.h"
#include "os/program.h"

#include <signal.h>
#include <unistd.h>

struct pmi_singleton pmi_singleton_open(struct arena *arena, const char *node)
{
    struct pmix_address address = { .name = arena_printf(arena, "rota.%s", pmi_random_text().text),
                                    .host = node };
    struct pmi_singleton singleton = { .fd = mpi_has_pmix() ? pmix_address_listen(&address.port) : -1 };
    if (singleton.fd >= 0) {
        pmix_address_tell(&address, 0, arena, &singleton.variables);
        arena_push(arena, &singleton.variables, arena_printf(arena, "PMI_PORT=127.0.0.1:%u", address.port));
        arena_push(arena, &singleton.variables, "PMI_ID=0");
        arena_push(arena, &singleton.variables, MPICH_PREFERS_PMI);
    }
    return singleton;
}

void pmi_singleton_become_server(const struct pmi_singleton *singleton, const char *scratch,
                                 bool has_container)
{
    struct arena arena = { 0 };
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* The namespace is passed in variables, because arguments are visible to other users. */
    vector_each (variable, &singleton->variables)
        putenv((char *)*variable);
    execl(program_helper_path(&arena, "rota-pmix"), "rota-pmix",
          has_container ? "alone-in-container" : "alone", scratch, NULL);
    _exit(1);
}
