/* rota env: prints the shell lines that put rota's commands on PATH. This file also prints the advice to
 * run that verb. */
#include "base/text.h"
#include "cli/common/shell_word.h"
#include "cli/rota/rota.h"
#include "cluster/cluster_dir.h"
#include "os/program.h"
#include "os/spawn.h"

struct request {
    const char *dir;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
};

static bool commands_are_on_path(struct arena *arena)
{
    string_vector folders = spawn_path_folders(arena);
    return strings_contain(&folders, program_commands_folder(arena));
}

void rota_advise_env(struct arena *arena, const char *dir)
{
    bool found_anyway = text_equal(dir, cluster_dir_default(arena));
    if (!found_anyway || !commands_are_on_path(arena))
        printf("For sbatch and the other commands: eval \"$(%s env%s%s)\"\n",
               shell_word(arena, arena_printf(arena, "%s/rota", program_commands_folder(arena))),
               found_anyway ? "" : " --dir ", found_anyway ? "" : shell_word(arena, dir));
}

int rota_env(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Print the shell line that puts sbatch and the other commands on PATH. Use it as: eval \"$(rota "
        "env)\"",
        OPTION_TABLE(options),
    };
    struct request request = { 0 };
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    AUTO_FREE char *dir = request.dir ? realpath(request.dir, NULL) : NULL;
    if (request.dir && !dir)
        return command_fail(cmd, VERB_FAILED, "there is no cluster in %s; start one with `rota up --dir`",
                            request.dir);
    printf("export PATH=%s:\"$PATH\"\n", shell_word(cmd->arena, program_commands_folder(cmd->arena)));
    if (dir)
        printf("export ROTA_DIR=%s\n", shell_word(cmd->arena, dir));
    return 0;
}
