#include "node/pmi/lone.h"

#include "model/mpi_mode.h"
#include "node/pmi/address.h"
#include "os/program.h"

#include <signal.h>
#include <unistd.h>

struct pmi_lone pmi_lone_open(struct arena *arena, const char *node)
{
    struct pmix_address address = { .name = arena_printf(arena, "rota.%s", pmi_random_text().text),
                                    .host = node };
    struct pmi_lone lone = { .fd = mpi_has_pmix() ? pmix_address_listen(&address.port) : -1 };
    if (lone.fd >= 0) {
        pmix_address_tell(&address, 0, arena, &lone.variables);
        arena_push(arena, &lone.variables, arena_printf(arena, "PMI_PORT=127.0.0.1:%u", address.port));
        arena_push(arena, &lone.variables, "PMI_ID=0");
        arena_push(arena, &lone.variables, MPICH_PREFERS_PMI);
    }
    return lone;
}

void pmi_lone_become_server(const struct pmi_lone *lone, const char *scratch)
{
    struct arena arena = { 0 };
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* Unlike arguments, variables are hidden from other users. */
    vector_each (variable, &lone->variables)
        putenv((char *)*variable);
    execl(program_helper_path(&arena, "rota-pmix"), "rota-pmix", "alone", scratch, NULL);
    _exit(1);
}
