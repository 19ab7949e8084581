#include "node/pmi/lone.h"

#include "node/pmi/address.h"
#include "os/program.h"

#include <signal.h>
#include <unistd.h>

struct pmi_lone pmi_lone_open(struct arena *arena, const char *node)
{
    struct pmix_address address = { .name = arena_printf(arena, "rota.%s", pmi_random_text().text),
                                    .host = node };
    struct pmi_lone lone = { .fd = pmix_address_listen(&address.port) };
    if (lone.fd >= 0)
        pmix_address_tell(&address, 0, arena, &lone.variables);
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
