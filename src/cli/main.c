/* This program can be every command. The name that it is called under chooses the command. */
#include "base/text.h"
#include "cli/common/commands_path.h"
#include "cli/desktop/desktop.h"
#include "cli/qsub/commands.h"
#include "cli/rota/rota.h"
#include "cli/slurm/accounting/commands.h"
#include "cli/slurm/slurm.h"

#include <malloc.h>
#include <string.h>

struct command {
    const char *name;
    int (*run)(struct invocation *cmd);
};

/* The build makes a link in bin/ for each row. */
/* clang-format off */
static const struct command commands[] = {
    { "pbsnodes", pbsnodes_main },
    { "qacct", qacct_main },
    { "qalter", qalter_main },
    { "qconf", qconf_main },
    { "qdel", qdel_main },
    { "qhold", qhold_main },
    { "qhost", qhost_main },
    { "qlogin", qlogin_main },
    { "qmod", qmod_main },
    { "qrls", qrls_main },
    { "qrsh", qrsh_main },
    { "qselect", qselect_main },
    { "qsig", qsig_main },
    { "qstat", qstat_main },
    { "qsub", qsub_main },
    { "rota", rota_main },
    { "sacct", sacct_main },
    { "sacctmgr", sacctmgr_main },
    { "salloc", salloc_main },
    { "sattach", sattach_main },
    { "sbatch", sbatch_main },
    { "sbcast", sbcast_main },
    { "scancel", scancel_main },
    { "scontrol", scontrol_main },
    { "sdiag", sdiag_main },
    { "seff", seff_main },
    { "sinfo", sinfo_main },
    { "sprio", sprio_main },
    { "squeue", squeue_main },
    { "sreport", sreport_main },
    { "srun", srun_main },
    { "sshare", sshare_main },
    { "sstat", sstat_main },
};
/* clang-format on */

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equal(commands[i].name, name))
            return &commands[i];
    }
    return NULL;
}

/* Listings and logs arrive in pages. By default, each page's memory would go back to the kernel, and be
 * faulted in again for the next page. */
static void keep_spare_heap(void)
{
    const int spare_bytes = 16 << 20;
    mallopt(M_TRIM_THRESHOLD, spare_bytes);
    mallopt(M_MMAP_THRESHOLD, spare_bytes);
}

int main(int argc, char **argv)
{
    keep_spare_heap();
    AUTO_ARENA struct arena arena = { 0 };
    const char **words = (const char **)argv, **end = words + argc;
    const struct command *command = argc ? find_command(basename(*words++)) : NULL;
    command = command ? command : find_command("rota");
    if (command->run == rota_main && words < end && find_command(*words)) {
        command = find_command(*words++);
        /* Whoever types `rota sbatch` may have Slurm's own srun on PATH, which the job must not call. */
        commands_path_put_first(&arena);
    }

    struct invocation cmd = { command->name, { .items = words, .count = (size_t)(end - words) }, &arena };
    return command_finish(&cmd, desktop_route(&cmd, command->run));
}
