/* This program is a single command, which the build names in COMMAND_NAME and COMMAND_MAIN. It starts faster
 * than rota does, because the loader need not relocate the tables of all the other commands. */
#include "cli/desktop/desktop.h"
#include "cli/slurm/slurm.h"
#include "os/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (!argc)
        return EXIT_FAILURE;
    string_vector words = { .items = (const char **)argv + 1, .count = (size_t)argc - 1 };
    struct invocation cmd = { COMMAND_NAME, words, &arena };
    if (desktop_route_is_direct(&cmd))
        return command_finish(&cmd, COMMAND_MAIN(&cmd));

    /* Only rota has the code that reaches another host, or opens a nest that has ended. */
    const char *rota = arena_printf(&arena, "%s/rota", program_commands_folder(&arena));
    argv[0] = (char *)COMMAND_NAME;
    execv(rota, argv);
    return command_fail(&cmd, 1, "cannot run %s: %s; install rota again", rota, strerror(errno));
}
