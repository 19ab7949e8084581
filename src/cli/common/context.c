#include "cli/common/context.h"

#include "base/text.h"
#include "cli/common/origin.h"
#include "model/limits.h"
#include "model/process_limits.h"
#include "model/text_limits.h"
#include "os/program.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The prefixes of the variables that describe a job or a step. Settings such as SLURM_CONF belong to the
 * user, so they are not listed and are passed on. */
/* clang-format off */
static const char *const job_variables[] = {
    "SLURM_JOB", "SLURM_ARRAY_", "SLURM_STEP", "SLURM_TASK", "SLURM_NTASKS", "SLURM_NPROCS=", "SLURM_NNODES=",
    "SLURM_NODE", "SLURM_CPU", "SLURM_MEM_", "SLURM_GPU", "SLURM_SHARDS_", "SLURM_TRES_", "SLURM_PROCID=",
    "SLURM_LOCALID=", "SLURM_GTIDS=", "SLURM_SUBMIT_", "SLURM_RESTART_COUNT=", "SLURM_DIST", "SLURM_HINT=",
    "SLURM_THREADS_PER_CORE=", "SLURM_OVERCOMMIT=", "SLURM_OPEN_MODE=", "SLURM_EXPORT_ENV=", "SLURM_UMASK=",
    "SLURM_OOM_KILL_STEP=", "SLURM_PRIO_PROCESS=", "SLURM_TOPOLOGY_", "SLURM_LAUNCH_NODE_",
    "SLURM_SRUN_COMM_", "SLURM_PTY_", "SLURM_HET_", "SLURM_CLUSTER_NAME=", "SLURM_SCRIPT_CONTEXT=",
    "SLURM_PMI", "SLURMD_", "PMI_", "PMIX_RANK=", "PMIX_NAMESPACE=", "PMIX_SERVER_", "ENVIRONMENT=",
    "ROTA_RUN=", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=", "ZE_AFFINITY_MASK=",
};
static const char *const qsub_job_variables[] = {
    "JOB_ID=", "JOB_NAME=", "JOB_SCRIPT=", "REQUEST=", "REQNAME=", "QUEUE=", "NSLOTS=", "NHOSTS=", "NQUEUES=",
    "RESTARTED=", "PE=", "PE_HOSTFILE=", "SGE_TASK_", "SGE_STD", "SGE_O_", "SGE_CWD_PATH=", "SGE_ACCOUNT=",
    "PBS_JOB", "PBS_ARRAY", "PBS_O_", "PBS_NODE", "PBS_NUM_", "PBS_NP=", "PBS_QUEUE=", "PBS_ENVIRONMENT=",
    "PBS_TASKNUM=", "PBS_VNODENUM=", "PBS_WALLTIME=", "PBS_ACCOUNT=", "NCPUS=", "TMPDIR=", "TMP=",
};
/* clang-format on */

void environment_put(struct arena *arena, string_vector *environment, const char *entry)
{
    size_t length = strcspn(entry, "=") + 1;
    vector_each (earlier, environment) {
        if (strncmp(*earlier, entry, length) == 0) {
            *earlier = entry;
            return;
        }
    }
    arena_push(arena, environment, entry);
}

void environment_inherit(struct arena *arena, string_vector *environment, const char *name)
{
    const char *value = getenv(name);
    if (value)
        environment_put(arena, environment, arena_printf(arena, "%s=%s", name, value));
}

static bool starts_with_any(const char *entry, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_after(entry, starts[i]))
            return true;
    }
    return false;
}

void environment_inherit_all(struct arena *arena, string_vector *environment, const char *prefix)
{
    bool in_qsub_job = getenv("SGE_TASK_ID") || getenv("PBS_JOBID");
    bool in_job = in_qsub_job || getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID");
    for (char **entry = environ; *entry; entry++) {
        bool describes_job =
            (in_job && starts_with_any(*entry, job_variables, COUNT_OF(job_variables))) ||
            (in_qsub_job && starts_with_any(*entry, qsub_job_variables, COUNT_OF(qsub_job_variables)));
        if (text_after(*entry, prefix) && strchr(*entry, '=') && !describes_job)
            arena_push(arena, environment, *entry);
    }
}

bool context_capture_process(struct arena *arena, const char *limits, struct job_context *context,
                             struct error *err)
{
    context->umask = program_umask();

    uint32_t chosen;
    if (!process_limits_parse(limits, &chosen, err))
        return false;
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        if ((chosen & 1U << resource) && getrlimit(resource, &limit) == 0)
            arena_push(arena, &context->limits, (struct process_limit){ (uint32_t)resource, limit.rlim_cur });
    }
    return true;
}

const char *context_path_under(struct arena *arena, const char *folder, const char *path)
{
    if (*path == '/')
        return path;
    path = text_or(text_after(path, "./"), path);
    if (!*path || text_equal(path, "."))
        return folder;
    return arena_printf(arena, "%s/%s", text_equal(folder, "/") ? "" : folder, path);
}

bool context_capture_place(const struct invocation *cmd, struct job_spec *spec, struct error *err)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return error_errno(err, "cannot find the current folder, so change to one that exists");
    spec->submit_dir = arena_strdup(cmd->arena, folder);
    spec->work_dir = context_path_under(cmd->arena, spec->submit_dir, text_or(spec->work_dir, "."));

    struct utsname system;
    if (uname(&system) == 0)
        spec->submit_host = arena_strdup(cmd->arena, system.nodename);
    /* The whole command line repeats the job's arguments, which would then count twice against the limit. */
    const char *line = origin_quote_line(cmd->arena, cmd->name, &cmd->words);
    spec->submit_line = text_limits_cut(cmd->arena, line, LIMIT_JOB_LINE_BYTES);
    return true;
}

bool context_capture_origin(const struct invocation *cmd, struct job_spec *spec, struct error *err)
{
    if (!context_capture_place(cmd, spec, err))
        return false;
    origin_note_commit(cmd->arena, spec);
    return true;
}

bool context_check_size(const struct submit_request *request, struct error *err)
{
    size_t total = 0;
    const char *longest = "";
    size_t longest_size = 0;
    vector_each (entry, &request->context.environment) {
        size_t size = strlen(*entry) + 1;
        total += size;
        if (size > longest_size) {
            longest = *entry;
            longest_size = size;
        }
    }
    if (total > LIMIT_ENVIRONMENT_BYTES)
        return error_set(err, ERR_TOO_LARGE,
                         "the environment has %zu bytes and the limit is %s; export less, starting with %.*s",
                         total, size_text(LIMIT_ENVIRONMENT_BYTES).text, (int)MIN(strcspn(longest, "="), 80),
                         longest);

    const struct job_spec *spec = &request->submission.spec;
    if (spec->name && strlen(spec->name) > LIMIT_NAME_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the job's name has %zu bytes and the limit is %d; shorten it",
                         strlen(spec->name), LIMIT_NAME_BYTES);
    AUTO_BUFFER struct buffer whole = { 0 };
    /* Only the spec is measured, because a list of dependencies may well be longer than the limit. */
    record_fingerprint(&job_spec_type, spec, &whole);
    return whole.size <= LIMIT_SPEC_BYTES ||
           error_set(
               err, ERR_TOO_LARGE,
               "the options and arguments come to %zu bytes and the limit is %s; pass long lists in a file",
               whole.size, size_text(LIMIT_SPEC_BYTES).text);
}
