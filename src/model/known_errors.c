#include "model/known_errors.h"

#include "base/alloc.h"
#include "base/pattern.h"

#include <string.h>

static const char
    conda_not_loaded[] = "A script does not read ~/.bashrc, so `conda init` will not help. Put `source "
                         "\"$(conda info --base)/etc/profile.d/conda.sh\"` before `conda activate`.",
    conda_not_found[] = "The job's PATH lacks conda. Put `. DIR/etc/profile.d/conda.sh` before `conda "
                        "activate`, where DIR is what `conda info --base` prints in your own shell.",
    no_environment[] = "conda has no such environment on that node. `conda env list` names them.",
    module_not_found[] = "`module` is a shell function, which a login shell defines. Start the script with "
                         "`#!/bin/bash -l`, or source the `init/bash` file of the modules before it.",
    no_such_module[] = "That node has no such module, so the job ran without it. `module avail` lists them.",
    no_command[] =
        "The job's PATH lacks that command. Check the spelling, and load its module or environment in "
        "the script.",
    java_heap[] =
        "Java's heap is full, and --mem alone does not enlarge it. Give java a larger -Xmx, and keep that "
        "below the job's memory.",
    no_memory[] =
        "The system refused it memory. Check the size that it asked for, and look for a `ulimit -v`.",
    other_rank[] = "It lost touch with another rank, so look for the cause in that rank's output.";

/* The first row that matches wins, so a row comes before any that is more general. */
const struct known_error known_errors[] = {
    { KNOWN_HARMLESS, "srun: error: ", .shape = "*:?task*" },
    { KNOWN_HARMLESS, "slurmstepd: error: *** " },
    { KNOWN_HARMLESS, "slurmstepd: error: Detected " },
    { KNOWN_HARMLESS, "rota: ", .shape = "rota:*memory*" },
    { KNOWN_HARMLESS, "Killed", .shape = "Killed|*:?line?*[0-9]?Killed*" },
    { KNOWN_HARMLESS, "failed call to cuInit" },
    { KNOWN_LAUNCHER, "ChildFailedError" },
    { KNOWN_LAUNCHER, "failed (exitcode: " },
    { KNOWN_LAUNCHER, "Primary job  terminated normally" },
    { KNOWN_HARMLESS, "Warning: " },

    { KNOWN_EFFECT, "CalledProcessError" },
    { KNOWN_EFFECT, "Connection closed by peer", other_rank },
    { KNOWN_EFFECT, "Connection reset by peer" },
    { KNOWN_EFFECT, "remote process exit", other_rank },
    { KNOWN_EFFECT, "Watchdog caught collective operation timeout",
      "Some rank never joined a collective operation. Look for a rank that failed, hung or took another "
      "branch." },

    { KNOWN_GPU_MEMORY, "CUDA out of memory" },
    { KNOWN_GPU_MEMORY, "CUDA error: out of memory" },
    { KNOWN_GPU_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY" },
    { KNOWN_GPU_MEMORY, "CUBLAS_STATUS_ALLOC_FAILED" },
    { KNOWN_GPU_MEMORY, "HIP out of memory" },
    { KNOWN_GPU_MEMORY, "cupy.cuda.memory.OutOfMemoryError" },
    { KNOWN_GPU_MEMORY, "RESOURCE_EXHAUSTED: Out of memory while trying" },
    { KNOWN_GPU_MEMORY, "OOM when allocating tensor", .shape = "*device:GPU*" },
    { KNOWN_NO_GPU, "No CUDA GPUs are available" },
    { KNOWN_NO_GPU, "No HIP GPUs are available" },
    { KNOWN_NO_GPU, "no CUDA-capable device" },
    { KNOWN_NO_GPU, "Found no NVIDIA driver" },
    { KNOWN_GPU_ORDINAL, "invalid device ordinal" },
    { KNOWN_FATAL, "no kernel image is available",
      "The program was not built for that model of GPU. Install a build that is, or ask for another model." },

    { KNOWN_SETUP, "Run 'conda init' before", conda_not_loaded },
    { KNOWN_SETUP, "properly configured to use 'conda activate'", conda_not_loaded },
    { KNOWN_SETUP, "libmamba Shell not initialized",
      "A script does not read ~/.bashrc. Put `eval \"$(micromamba shell hook --shell bash)\"` before the "
      "activation, or the same with `mamba`." },
    { KNOWN_SETUP, " conda: ", conda_not_found, "*not?found" },
    { KNOWN_SETUP, "EnvironmentNameNotFound", no_environment },
    { KNOWN_SETUP, "EnvironmentLocationNotFound", no_environment },
    { KNOWN_SETUP, "activate: No such file or directory",
      "The environment was not activated. Give the full path of its `bin/activate`, as the node sees it." },
    { KNOWN_SETUP, " module: ", module_not_found, "*not?found" },
    { KNOWN_SETUP, "Lmod has detected the following error",
      "A module was not loaded. `module spider NAME` lists its versions, and what must be loaded first." },
    { KNOWN_SETUP, "Unable to locate a modulefile", no_such_module },
    { KNOWN_SETUP, " source: not found",
      "sh has no `source`. Write `.` instead, or start the script with `#!/bin/bash`." },
    { KNOWN_SETUP, ": command not found", no_command },
    { KNOWN_SETUP, ": not found", no_command, "*:?[0-9]*:?*:?not?found" },

    { KNOWN_FATAL, "OutOfMemoryError: Java heap space", java_heap },
    { KNOWN_FATAL, "GC overhead limit exceeded", java_heap },
    { KNOWN_FATAL, "JavaScript heap out of memory",
      "Node's heap is full, and --mem alone does not enlarge it. Give node a larger --max-old-space-size." },
    { KNOWN_FATAL, "std::bad_alloc", no_memory },
    { KNOWN_FATAL, "OutOfMemoryError" },
    { KNOWN_FATAL, "MemoryError", no_memory },
    { KNOWN_MISSING_MODULE, "No module named ",
      "Python lacks a module there. Activate the environment in the script, and check that the node can see "
      "it." },
    { KNOWN_FATAL, " in @INC",
      "Perl lacks a module there. Load it in the script, or set PERL5LIB to its folder.", "*Can't?locate?*" },
    { KNOWN_FATAL, "Could not find or load main class",
      "Java lacks that class. Check its name, and give its folder or jar with -cp." },
    { KNOWN_FATAL, "fatal error: ",
      "The compiler lacks a header. Load the library's module in the script, or give its folder with -I.",
      "*.h*:?No?such?file?or?directory" },
    { KNOWN_FATAL, "error while loading shared libraries",
      "The node lacks a library. Load its module in the script, or set LD_LIBRARY_PATH there." },
    { KNOWN_FATAL, "No space left on device", "A disk is full. Free some room, or write somewhere else." },
    { KNOWN_FATAL, "Disk quota exceeded",
      "Your disk quota is used up. Free some room, or write somewhere else." },
    { KNOWN_FATAL, "Too many open files",
      "Raise the limit with `ulimit -n` in the script, or close files sooner." },
    { KNOWN_FATAL, "There are not enough slots available",
      "mpirun was asked for more ranks than the job has tasks. Leave out its -n, or raise --ntasks." },
    { KNOWN_MINOR, "ddress already in use",
      "Another process on the node has that port. Derive the port from $SLURM_JOB_ID, so that jobs differ." },
    { KNOWN_MINOR, "Permission denied (publickey",
      "The server refused the job's SSH keys. A job has no terminal on which to ask for a passphrase." },
    { KNOWN_MINOR, "Permission denied", "Check that you may use that file from the job's node." },
    { KNOWN_MISSING_FILE, "No such file",
      "Check that the path exists on the job's node, and that a relative one starts from its working "
      "folder." },
};

const size_t known_error_count = COUNT_OF(known_errors);

const struct known_error *known_errors_match(const char *line)
{
    for (const struct known_error *row = known_errors; line && row < known_errors + known_error_count;
         row++) {
        if (strstr(line, row->sign) && (!row->shape || pattern_matches(row->shape, line)))
            return row;
    }
    return NULL;
}
