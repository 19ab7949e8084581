#include "cli/slurm/input_variables.h"

#define SAME_AS(variable, option)              \
    {                                          \
        .env = (variable), .same_as = (option) \
    }
/* Such a variable is read where it is needed, so its row only describes it. */
#define READ_ELSEWHERE(variable, what)               \
    {                                                \
        .env = (variable), .arg = "", .help = (what) \
    }
#define UNUSED(variable, why)                      \
    {                                              \
        .env = (variable), .arg = "", IGNORED(why) \
    }

#define NO_FEDERATION "there is only this cluster"
#define PMI_OVER_A_TREE "PMI's data travels over the step's own tree"

/* clang-format off */
static const struct option_def of_all[] = {
    UNUSED("SLURM_CONF", "ROTA_DIR chooses the cluster"),
    UNUSED("SLURM_DEBUG_FLAGS", "use --verbose, or `rota why`"),
};

static const struct option_def of_submitters[] = {
    READ_ELSEWHERE("SLURM_DIST_PLANESIZE", "the size for --distribution=plane"),
};

static const struct option_def of_new_jobs[] = {
    SAME_AS("SLURM_HINT", "hint"),
};

static const struct option_def of_launchers[] = {
    READ_ELSEWHERE("SLURM_UMASK", "the tasks' umask, in place of this command's"),
    UNUSED("SLURM_STEP_KILLED_MSG_NODE_ID", "the announcement of a stop cannot be moved to another node"),
};

static const struct option_def of_errors[] = {
    READ_ELSEWHERE("SLURM_EXIT_ERROR", "the exit status for a failure of this command itself"),
};

static const struct option_def of_immediate[] = {
    READ_ELSEWHERE("SLURM_EXIT_IMMEDIATE", "the exit status when --immediate gives up"),
};

/* If two variables stand for one option, the variable that is listed later wins. */
static const struct option_def of_srun[] = {
    SAME_AS("SLURM_NNODES", "nodes"), SAME_AS("SLURM_JOB_NUM_NODES", "nodes"),
    SAME_AS("SLURM_NPROCS", "ntasks"), SAME_AS("SLURM_NTASKS", "ntasks"),
    SAME_AS("SLURM_CPUS_PER_TASK", "cpus-per-task"), SAME_AS("SRUN_CPUS_PER_TASK", "cpus-per-task"),
    SAME_AS("SLURM_NTASKS_PER_CORE", "ntasks-per-core"), SAME_AS("SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"),
    SAME_AS("SLURM_NTASKS_PER_NODE", "ntasks-per-node"),
    SAME_AS("SLURM_NTASKS_PER_SOCKET", "ntasks-per-socket"),
    SAME_AS("SLURM_WORKING_DIR", "chdir"), SAME_AS("SLURM_REMOTE_CWD", "chdir"),
    SAME_AS("SLURM_OOMKILLSTEP", "oom-kill-step"), SAME_AS("SLURM_OOM_KILL_STEP", "oom-kill-step"),
    SAME_AS("SLURM_CPU_BIND", "cpu-bind"), SAME_AS("SLURM_CPU_FREQ_REQ", "cpu-freq"),
    SAME_AS("SLURM_DEPENDENCY", "dependency"), SAME_AS("SLURM_RESV_PORTS", "resv-ports"),
    SAME_AS("SLURM_STEP_GRES", "gres"), SAME_AS("SRUN_DEBUG", "verbose"),
    SAME_AS("SRUN_CONTAINER", "container"), SAME_AS("SRUN_CONTAINER_ID", "container-id"),
    SAME_AS("SRUN_RUNTIME", "runtime"), SAME_AS("SRUN_SEGMENT_SIZE", "segment"),
    READ_ELSEWHERE("SLURM_JOB_ID", "the job to run a step in, unless --jobid names another"),
    READ_ELSEWHERE("SLURM_JOBID", "an older name of SLURM_JOB_ID"),
    READ_ELSEWHERE("SLURM_HOSTFILE", "a file that names the node of each task"),
    UNUSED("SLURM_SEND_LIBS", "no libraries are sent, so copy each with sbcast"),
    UNUSED("SLURM_SRUN_REDUCE_TASK_EXIT_MSG", "tasks that end alike on a node share one message"),
    UNUSED("SLURM_TEST_EXEC", "the nodes look for the program, and say if it is missing"),
    UNUSED("PMI_FANOUT", PMI_OVER_A_TREE), UNUSED("PMI_FANOUT_OFF_HOST", PMI_OVER_A_TREE),
    UNUSED("PMI_TIME", PMI_OVER_A_TREE), UNUSED("SLURM_PMI_KVS_NO_DUP_KEYS", PMI_OVER_A_TREE),
};

static const struct option_def of_times[] = {
    READ_ELSEWHERE("SLURM_TIME_FORMAT", "how dates look: standard, relative, or a format of strftime"),
};

static const struct option_def of_arrays[] = {
    READ_ELSEWHERE("SLURM_BITSTR_LEN", "the most bytes in a list of an array's tasks, or 0 for any"),
};

static const struct option_def of_squeue[] = {
    SAME_AS("SQUEUE_ALL", "all"), SAME_AS("SQUEUE_LOCAL", "local"),
    SAME_AS("SQUEUE_FEDERATION", "federation"), SAME_AS("SQUEUE_SIBLING", "sibling"),
    READ_ELSEWHERE("SQUEUE_FORMAT", "the default for --format"),
    READ_ELSEWHERE("SQUEUE_FORMAT2", "the default for --Format"),
    READ_ELSEWHERE("SQUEUE_SORT", "the default for --sort"),
};

/* Slurm's manual gives sinfo's --future the variable of scontrol's. */
static const struct option_def of_sinfo[] = {
    SAME_AS("SINFO_ALL", "all"), SAME_AS("SINFO_LOCAL", "local"), SAME_AS("SINFO_FEDERATION", "federation"),
    SAME_AS("SINFO_FUTURE", "future"), SAME_AS("SCONTROL_FUTURE", "future"), SAME_AS("SINFO_SORT", "sort"),
    READ_ELSEWHERE("SINFO_FORMAT", "the default for --format"),
    READ_ELSEWHERE("SINFO_FORMAT2", "the default for --Format"),
};

static const struct option_def of_sacct[] = {
    SAME_AS("SACCT_LOCAL", "local"), SAME_AS("SACCT_FEDERATION", "federation"),
    READ_ELSEWHERE("SACCT_FORMAT", "the default for --format"),
};

static const struct option_def of_scontrol[] = {
    UNUSED("SLURM_CONF_OUT", "`scontrol show config` prints the configuration"),
    UNUSED("SLURM_TOPO_LEN", "a switch's line is never cut"),
};

static const struct option_def of_sdiag[] = {
    UNUSED("SLURM_CLUSTERS", NO_FEDERATION),
};

static const struct {
    const char *commands; /* NULL stands for every command. */
    struct option_table table;
} groups[] = {
    { "srun", OPTION_TABLE(of_srun) },
    { "sbatch,salloc", OPTION_TABLE(of_new_jobs) },
    { "sbatch,salloc,srun", OPTION_TABLE(of_submitters) },
    { "sbatch,srun", OPTION_TABLE(of_launchers) },
    { "sbatch,salloc,srun,sattach", OPTION_TABLE(of_errors) },
    { "salloc,srun", OPTION_TABLE(of_immediate) },
    { "squeue", OPTION_TABLE(of_squeue) },
    { "sinfo", OPTION_TABLE(of_sinfo) },
    { "sacct", OPTION_TABLE(of_sacct) },
    { "scontrol", OPTION_TABLE(of_scontrol) },
    { "sdiag", OPTION_TABLE(of_sdiag) },
    { "squeue,sinfo,sacct,scontrol", OPTION_TABLE(of_times) },
    { "squeue,sacct,scontrol", OPTION_TABLE(of_arrays) },
    { NULL, OPTION_TABLE(of_all) },
};
/* clang-format on */

void input_variables_add(struct option_parser *parser, const char *command)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (!groups[i].commands || text_list_has(groups[i].commands, command))
            options_append(parser, groups[i].table);
    }
}
