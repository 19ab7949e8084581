#include "cli/slurm/interactive/srun_options.h"

#include "base/signal_name.h"
#include "base/text.h"

#include <limits.h>

static struct srun_request *request_of(const struct option_call *call)
{
    return call->target;
}

static bool read_index(const struct option_call *call, const char *text, const char *expected,
                       struct maybe *index, struct error *err)
{
    uint32_t number;
    if (!number_parse_u32(text, &number) || number > INT_MAX)
        return job_option_expected(call, expected, err);
    *index = maybe_of(number);
    return true;
}

static bool set_relative(const struct option_call *call, struct error *err)
{
    return read_index(call, call->value, "the place of one of the job's nodes, from 0",
                      &request_of(call)->relative, err);
}

static bool set_pty(const struct option_call *call, struct error *err)
{
    return read_index(call, text_or(call->value, "0"), "a terminal's descriptor, or no value",
                      &request_of(call)->terminal_fd, err);
}

static bool set_wait(const struct option_call *call, struct error *err)
{
    return number_parse_u32(call->value, &request_of(call)->launch.wait_s) ||
           job_option_expected(call, "a number of seconds", err);
}

static bool set_kill_on_bad_exit(const struct option_call *call, struct error *err)
{
    uint32_t on = 0;
    bool readable = number_parse_u32(text_or(call->value, "1"), &on);
    request_of(call)->launch.kill_on_bad_exit = on;
    return readable || job_option_expected(call, "0, 1, or no value", err);
}

static bool set_mpi(const struct option_call *call, struct error *err)
{
    struct srun_request *request = request_of(call);
    request->list_mpi = text_equal(call->value, "list");
    return request->list_mpi || mpi_mode_parse(call->value, &request->launch.mpi, err);
}

static bool set_open_mode(const struct option_call *call, struct error *err)
{
    return job_option_read_open_mode(call, &request_of(call)->open_mode, err);
}

static bool set_broadcast(const struct option_call *call, struct error *err)
{
    (void)err;
    request_of(call)->broadcast_path = text_or(call->value, "");
    return true;
}

static bool set_propagate(const struct option_call *call, struct error *err)
{
    (void)err;
    request_of(call)->shared.job.propagate = text_or(call->value, "ALL");
    return true;
}

static bool set_ignored_signals(const struct option_call *call, struct error *err)
{
    string_vector names = text_split(call->arena, call->value, ",");
    vector_each (name, &names) {
        uint32_t signal;
        if (!signal_name_parse(*name, &signal, err))
            return job_option_invalid(call, err);
        sigaddset(&request_of(call)->ignored_signals, (int)signal);
    }
    return true;
}

#define SETS(member) OPTION_SETS(srun_request, member)

/* clang-format off */
static const struct option_def own_options[] = {
    { "jobid", .arg = "JOB", SETS(job_id), .help = "run a step in this job" },
    { "het-group", .arg = "PARTS", SETS(het_groups), .help = "run in these parts of a heterogeneous job, such as 0,2-3" },
    { "pack-group", .arg = "PARTS", SETS(het_groups) },
    { "exact", .env = "SLURM_EXACT", SETS(exact),
      .help = "take only the CPUs that the tasks need, and leave the rest" },
    { "overlap", .env = "SLURM_OVERLAP", SETS(overlap), .help = "share CPUs with the job's other steps" },
    { "external-launcher", .env = "SLURM_EXTERNAL_LAUNCHER", SETS(external_launcher),
      .help = "give a launcher's daemons all that the job has, and take none" },
    { "relative", 'r', "N", .apply = set_relative, .help = "start from this one of the job's nodes" },
    { "multi-prog", SETS(multi_prog), .help = "the command is a file that gives each rank its program" },
    { "mpi", .arg = "KIND", .env = "SLURM_MPI_TYPE", .apply = set_mpi,
      .help = "serve only pmix or pmi2, or none; list prints the kinds" },
    { "bcast", .arg = "PATH", .arg_optional = true, .env = "SLURM_BCAST", .apply = set_broadcast,
      .help = "copy the program to the nodes first" },

    /* These are older names of the next three variables, which win. */
    { .arg = "FROM", .env = "SLURM_STDINMODE", SETS(input) },
    { .arg = "TO", .env = "SLURM_STDOUTMODE", SETS(output) },
    { .arg = "TO", .env = "SLURM_STDERRMODE", SETS(error) },
    { "input", 'i', "FROM", .env = "SRUN_INPUT", SETS(input),
      .help = "send stdin to all, none or one rank, or read this file" },
    { "output", 'o', "TO", .env = "SRUN_OUTPUT", SETS(output),
      .help = "show all, none or one rank, or write files such as out-%t" },
    { "error", 'e', "TO", .env = "SRUN_ERROR", SETS(error), .help = "the same for errors" },
    { "open-mode", .arg = "append|truncate", .env = "SLURM_OPEN_MODE", .apply = set_open_mode,
      .help = "keep or replace what those files hold" },
    { "label", 'l', .env = "SLURM_LABELIO", SETS(label), .help = "start each line with its task's rank" },
    { "unbuffered", 'u', .env = "SLURM_UNBUFFEREDIO", SETS(launch.unbuffered),
      .help = "pass output on at once, not in whole lines" },
    { "pty", .arg = "FD", .arg_optional = true, .apply = set_pty, .help = "give task 0 a terminal" },

    { .arg = "LIST", .env = "SLURM_EXPORT_ENV", SETS(shared.job.export) },
    { "export", .arg = "LIST", .env = "SRUN_EXPORT_ENV", SETS(shared.job.export),
      .help = "pass on these variables: ALL, NONE, NAME, NAME=VALUE" },
    { "preserve-env", 'E', SETS(preserve_env),
      .help = "leave SLURM_NTASKS and SLURM_NNODES as they are here" },
    { "propagate", .arg = "LIMITS", .arg_optional = true, .apply = set_propagate,
      .help = "pass on these ulimits: ALL, NONE, or STACK,NOFILE,..." },
    { "prolog", .arg = "PROGRAM", .env = "SLURM_PROLOG", SETS(prolog), .help = "run this here before the step" },
    { "epilog", .arg = "PROGRAM", .env = "SLURM_EPILOG", SETS(epilog), .help = "run this here after it" },
    { "task-prolog", .arg = "PROGRAM", .env = "SLURM_TASK_PROLOG", SETS(launch.task_prolog),
      .help = "run this on the node before each task" },
    { "task-epilog", .arg = "PROGRAM", .env = "SLURM_TASK_EPILOG", SETS(launch.task_epilog),
      .help = "run this on the node after each task, for at most 5 seconds" },

    { "kill-on-bad-exit", 'K', "0|1", .arg_optional = true, .env = "SLURM_KILL_BAD_EXIT", .apply = set_kill_on_bad_exit,
      .help = "end all tasks when one fails" },
    { "wait", 'W', "SECONDS", .env = "SLURM_WAIT", .apply = set_wait,
      .help = "end all tasks this long after the first has ended" },
    { "disable-status", 'X', .env = "SLURM_DISABLE_STATUS", SETS(disable_status),
      .help = "pass the first Ctrl-C on to the tasks" },
    { "quit-on-interrupt", SETS(quit_on_interrupt), .help = "end the step at the first Ctrl-C" },
    { "ignore-signals", .arg = "SIGNALS", .apply = set_ignored_signals,
      .help = "do nothing when srun gets these" },

    { "bcast-exclude", .arg = "FOLDERS", .env = "SLURM_BCAST_EXCLUDE", IGNORED("no libraries are sent") },
    { "compress", .arg = "KIND", .arg_optional = true, .env = "SLURM_COMPRESS",
      IGNORED("files are sent as they are") },
    { "msg-timeout", .arg = "SECONDS", IGNORED("srun waits for a controller that is away") },
    { "slurmd-debug", .arg = "LEVEL", .env = "SLURMD_DEBUG", IGNORED("nodes always say why a task failed") },
    { "threads", 'T', "N", .env = "SLURM_THREADS", IGNORED("tasks are started over a tree") },
    { "treewidth", .arg = "N", IGNORED("the tree's width is fixed") },

    { "async", REFUSED("put srun in the background with &, and `wait` for it") },
    { "parsable", REFUSED("it goes with --async; a task finds its step in SLURM_STEP_ID") },
    { "no-allocate", 'Z', REFUSED("every task belongs to a job, so use --jobid and --overlap") },
    { "send-libs", .arg = "yes|no", .arg_optional = true, REFUSED("copy each library with sbcast") },
    { "wait-for-children", REFUSED("end the task's script with `wait`") },
};
/* clang-format on */

const struct attended_options srun_options = { OPTION_TABLE(own_options), "SLURM_", "srun" };
