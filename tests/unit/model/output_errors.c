/* output_errors.c: tests of the table of known errors, and of the search for a failure's cause. */
#include "model/output_errors.h"

#include "base/text.h"
#include "model/error_key.h"
#include "unit.h"

#include <string.h>

struct sample {
    enum known_error_kind kind;
    const char *advice; /* A phrase of the advice, or NULL if there is to be none. */
    const char *line;
};

/* These lines were printed by bash 5.2, dash 0.5, coreutils 9.1, glibc 2.36, Python 3.11, g++ 12, Open
 * MPI 4.1, conda 26.7, micromamba, Lmod, Environment Modules, OpenJDK, Node, Perl, PyTorch on CPUs, and rota.
 */
static const struct sample recorded[] = {
    { KNOWN_HARMLESS, NULL, "srun: error: n1: task 0: Exited with exit code 3" },
    { KNOWN_HARMLESS, NULL,
      "slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT 2027-01-02T14:20:11 DUE TO TIME LIMIT ***" },
    { KNOWN_HARMLESS, NULL,
      "slurmstepd: error: Detected 1 oom_kill event in StepId=1.batch. Some of the step tasks have been OOM "
      "Killed." },
    { KNOWN_HARMLESS, NULL, "Killed" },
    { KNOWN_HARMLESS, NULL, "rota: killed for memory: process 77, python3" },
    { KNOWN_HARMLESS, NULL, "<string>:1: UserWarning: No such file or directory" },
    { KNOWN_LAUNCHER, NULL, "Primary job  terminated normally, but 1 process returned" },
    { KNOWN_LAUNCHER, NULL, "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:" },
    { KNOWN_LAUNCHER, NULL, "api.py:1002] failed (exitcode: 1) local_rank: 1 (pid: 12002) of binary: " },
    { KNOWN_EFFECT, "another rank", "gloo/transport/tcp/pair.cc:561] Connection closed by peer " },
    { KNOWN_EFFECT, NULL, "subprocess.CalledProcessError: Command 'false' returned non-zero exit status 1." },
    { KNOWN_EFFECT, NULL, "ConnectionResetError: [Errno 104] Connection reset by peer" },
    { KNOWN_SETUP, "conda.sh", "CondaError: Run 'conda init' before 'conda activate'" },
    { KNOWN_SETUP, "shell hook", "critical libmamba Shell not initialized" },
    { KNOWN_SETUP, "conda.sh", "bash: line 1: conda: command not found" },
    { KNOWN_SETUP, "conda.sh", "sh: 1: conda: not found" },
    { KNOWN_SETUP, "conda env list", "EnvironmentNameNotFound: Could not find conda environment: nope" },
    { KNOWN_SETUP, "conda env list", "EnvironmentLocationNotFound: Not a conda environment: /no/pe" },
    { KNOWN_SETUP, "bin/activate", "bash: line 1: venv/bin/activate: No such file or directory" },
    { KNOWN_SETUP, "bash -l", "bash: line 1: module: command not found" },
    { KNOWN_SETUP, "bash -l", "sh: 1: module: not found" },
    { KNOWN_SETUP, "module spider",
      "Lmod has detected the following error: The following module(s) are unknown:" },
    { KNOWN_SETUP, "module avail", "ERROR: Unable to locate a modulefile for 'cuda/12.4'" },
    { KNOWN_SETUP, "#!/bin/bash", "sh: 1: source: not found" },
    { KNOWN_SETUP, "PATH", "bash: fit: command not found" },
    { KNOWN_SETUP, "PATH", "sh: 1: fit: not found" },
    { KNOWN_FATAL, "-Xmx", "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space" },
    { KNOWN_FATAL, NULL,
      "Exception in thread \"main\" java.lang.OutOfMemoryError: Requested array size exceeds VM limit" },
    { KNOWN_FATAL, "--max-old-space-size",
      "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory" },
    { KNOWN_FATAL, "ulimit -v", "terminate called after throwing an instance of 'std::bad_alloc'" },
    { KNOWN_FATAL, "ulimit -v", "MemoryError" },
    { KNOWN_MISSING_MODULE, "environment", "ModuleNotFoundError: No module named 'numpy'" },
    { KNOWN_FATAL, "LD_LIBRARY_PATH",
      "./m: error while loading shared libraries: libfit.so: cannot open shared object file: No such file or "
      "directory" },
    { KNOWN_FATAL, "disk is full", "cp: error writing '/dev/full': No space left on device" },
    { KNOWN_FATAL, "ulimit -n", "OSError: [Errno 24] Too many open files: 'b'" },
    { KNOWN_FATAL, "--ntasks", "There are not enough slots available in the system to satisfy the 99" },
    { KNOWN_MINOR, "port",
      "OSError: [Errno 98] Address already in use (while attempting to bind on address ('127.0.0.1', "
      "21501))" },
    { KNOWN_FATAL, "PERL5LIB",
      "Can't locate Nope/X.pm in @INC (you may need to install the Nope::X module)" },
    { KNOWN_FATAL, "-cp", "Error: Could not find or load main class Nope" },
    { KNOWN_FATAL, "-I", "a.c:1:10: fatal error: nope.h: No such file or directory" },
    { KNOWN_MINOR, "may use", "bash: line 1: ./b.cc: Permission denied" },
    { KNOWN_MISSING_FILE, "path exists", "cat: nope: No such file or directory" },
};

/* These programs need a GPU, a quota or a server, or are old, so their lines are as public bug reports give
 * them. */
static const struct sample reported[] = {
    { KNOWN_HARMLESS, NULL,
      "E tensorflow/stream_executor/cuda/cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no "
      "CUDA-capable device is detected" },
    { KNOWN_EFFECT, "another rank",
      "ncclRemoteError: A call failed possibly due to a network error or a remote process exiting "
      "prematurely." },
    { KNOWN_EFFECT, "never joined",
      "[Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=6764, OpType=ALLREDUCE" },
    { KNOWN_GPU_MEMORY, NULL, "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 132.00 MiB." },
    { KNOWN_GPU_MEMORY, NULL, "RuntimeError: CUDA error: out of memory" },
    { KNOWN_GPU_MEMORY, NULL,
      "failed to alloc 2740606464 bytes unified memory; result: CUDA_ERROR_OUT_OF_MEMORY: out of memory" },
    { KNOWN_GPU_MEMORY, NULL,
      "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`" },
    { KNOWN_GPU_MEMORY, NULL, "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 1.12 GiB." },
    { KNOWN_GPU_MEMORY, NULL,
      "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 1,610,612,736 bytes" },
    { KNOWN_GPU_MEMORY, NULL,
      "jaxlib.xla_extension.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate "
      "7406166528 bytes." },
    { KNOWN_GPU_MEMORY, NULL,
      "  (0) Resource exhausted: OOM when allocating tensor with shape[16,112,112,147] and type float on "
      "/job:localhost/replica:0/task:0/device:GPU:0 by allocator GPU_0_bfc" },
    { KNOWN_NO_GPU, NULL, "RuntimeError: No CUDA GPUs are available" },
    { KNOWN_NO_GPU, NULL, "RuntimeError: No HIP GPUs are available" },
    { KNOWN_NO_GPU, NULL, "RuntimeError: cuda runtime error (100) : no CUDA-capable device is detected" },
    { KNOWN_NO_GPU, NULL, "RuntimeError: Found no NVIDIA driver on your system." },
    { KNOWN_GPU_ORDINAL, NULL, "RuntimeError: cuda runtime error (101) : invalid device ordinal" },
    { KNOWN_FATAL, "model of GPU",
      "RuntimeError: CUDA error: no kernel image is available for execution on the device" },
    { KNOWN_SETUP, "conda.sh",
      "CommandNotFoundError: Your shell has not been properly configured to use 'conda activate'." },
    { KNOWN_FATAL, "-Xmx",
      "Exception in thread \"main\" java.lang.OutOfMemoryError: GC overhead limit exceeded" },
    { KNOWN_MINOR, "SSH keys", "git@github.com: Permission denied (publickey)." },
    { KNOWN_FATAL, "quota", "OSError: [Errno 122] Disk quota exceeded" },
};

static void check_samples(const struct sample *samples, size_t count, bool *is_tested)
{
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        const struct known_error *row = known_errors_match(sample->line);
        if (!row || row->kind != sample->kind || !row->advice != !sample->advice) {
            fail_msg("\"%s\" matches %s", sample->line, row ? row->sign : "nothing");
            return;
        }
        if (sample->advice)
            assert_mentions(row->advice, sample->advice);
        is_tested[row - known_errors] = true;
    }
}

TEST(every_known_error_matches_a_real_programs_line)
{
    AUTO_FREE bool *is_tested = xcalloc(known_error_count, sizeof *is_tested);
    check_samples(recorded, COUNT_OF(recorded), is_tested);
    check_samples(reported, COUNT_OF(reported), is_tested);
    for (size_t i = 0; i < known_error_count; i++) {
        if (!is_tested[i])
            fail_msg("no sample has \"%s\"", known_errors[i].sign);
    }
    assert_null(known_errors_match("checkpoint: not found"));
    assert_null(
        known_errors_match("OOM when allocating tensor on /job:localhost/device:CPU:0 by allocator cpu"));
}

#define TRACEBACK(label, exception)                                                                       \
    label "Traceback (most recent call last):\n" label "  File \"train.py\", line 9, in <module>\n" label \
          "    step()\n" label exception "\n"
#define TORCHRUN(rank)                                                                                    \
    "E0102 api.py:869] failed (exitcode: 1) local_rank: " rank " (pid: 7) of binary: python\n" TRACEBACK( \
        "", "torch.distributed.elastic.multiprocessing.errors."                                           \
            "ChildFailedError: ") "@Root Cause (first observed "                                          \
                                  "failure):\n[0]:\n  rank      : " rank " (local_rank: " rank            \
                                  ")\n  error_file: <N/A>\n"

/* In a row's text, '@' stands for 1,000 ordinary lines, and '~' for 50. */
static const struct {
    const char *name, *text, *cause, *setup;
    struct error_search search;
    bool is_old, is_beside_script;
} searches[] = {
    { "nothing", "epoch 1\n" },
    { "the last of one program's errors",
      TRACEBACK("", "RuntimeError: CUDA out of memory") "retrying\n" TRACEBACK("", "KeyError: 'lr'"),
      "KeyError" },
    { "above a launcher's summary", TRACEBACK("", "ValueError: nan") TORCHRUN("0"), "ValueError" },
    { "above an unknown launcher's summary", "RuntimeError: CUDA out of memory\n~~", "CUDA" },
    { "the rank that torchrun names",
      TRACEBACK("[rank0]: ", "KeyError: 0") TRACEBACK("[rank2]: ", "ValueError: 2")
          TRACEBACK("[rank1]: ", "KeyError: 1") TORCHRUN("2"),
      "ValueError" },
    { "the task that srun names",
      TRACEBACK(" 0: ", "KeyError: 0")
          TRACEBACK("11: ", "ValueError: 11") "~" TRACEBACK(" 1: ", "KeyError: 1"),
      "ValueError", .search.rank = { true, 11 } },
    { "the earliest of unlabelled ranks",
      TRACEBACK("", "ValueError: first") TRACEBACK("", "KeyError: second"), "first",
      .search.rank = { true, 1 } },
    { "not a rank that lost its peer",
      TRACEBACK("[rank0]: ", "RuntimeError: Connection closed by peer")
          TRACEBACK("[rank1]: ", "ValueError: 1") TORCHRUN("0"),
      "ValueError" },
    { "a lost peer, if that is all", TRACEBACK("", "RuntimeError: Connection closed by peer"), "peer" },
    { "not source code",
      "Traceback (most recent call last):\n    check('CUDA out of memory')\nAssertionError\n",
      "AssertionError" },
    { "not an exception that Python ignored",
      TRACEBACK("", "ValueError: nan") "Exception ignored in: <function f>\n" TRACEBACK("", "KeyError: 1"),
      "ValueError" },
    { "a known error that was wrapped",
      TRACEBACK("", "OSError: Disk quota exceeded") "The above exception was the direct cause of the "
                                                    "following exception:\n" TRACEBACK("",
                                                                                       "SaveError: failed"),
      "quota" },
    { "not an error that was handled",
      TRACEBACK("", "OSError: Disk quota exceeded") "During handling of the above exception, another "
                                                    "exception occurred:\n" TRACEBACK("", "KeyError: 1")
                                                        TORCHRUN("0"),
      "KeyError" },
    { "not a complaint long before the end", "rm: old: No such file or directory\n~diverged\n" },
    { "an error that was survived", "RuntimeError: CUDA out of memory\n@diverged\n", "CUDA", .is_old = true },
    { "a failed set-up, and its effect",
      "s: line 2: module: command not found\n@" TRACEBACK("", "ImportError: x"), "ImportError", "module" },
    { "not a hint", "hint: if you see CUDA out of memory, lower the batch\nbad key\n" },
    { "not a logged warning", "2025-01-31 10:00:00 - fit - WARNING - CUDA out of memory\nbad key\n" },
    { "not an error that is retried", "RuntimeError: CUDA out of memory; retrying\nbad key\n" },
    { "not a test that passed", "test_full: ValueError: No space left on device ... ok\n1 failed\n" },
    { "an error that names a level", "RuntimeError: NCCL failed; set NCCL_DEBUG=INFO\n", "NCCL" },
    { "a traceback in colour", TRACEBACK("", "\033[1;35mKeyError\033[0m: \033[35m1\033[0m"), "KeyError: 1",
      .search.has_succeeded = true },
    { "a missing command alone", "s: line 2: fit: command not found\n", "fit" },
    { "only a traceback after a success", "ValueError: in a message\ncat: a: No such file or directory\n",
      .search.has_succeeded = true },
    { "a missing command in a success", "s: 1: fit: not found\n" TRACEBACK("", "Oops"), "Oops", "fit",
      .search.has_succeeded = true },
    { "a file beside the copy", "/spool/script-1: line 2: /spool/lib.sh: No such file or directory\n",
      "lib.sh", .search.script_folder = "/spool", .is_beside_script = true },
    { "another file", "/spool/script-1: line 2: lib.sh: No such file or directory\n", "lib.sh",
      .search.script_folder = "/spool" },
    { "a module beside the copy",
      "Traceback (most recent call last):\n  File \"/spool/script-1\", line 2\n    import "
      "lib\nModuleNotFoundError: No module named 'lib'\n",
      "lib", .search.script_folder = "/spool", .is_beside_script = true },
};

static bool holds(const char *line, const char *phrase)
{
    return phrase ? line && strstr(line, phrase) : !line;
}

TEST(the_cause_is_found_among_other_lines)
{
    for (size_t i = 0; i < COUNT_OF(searches); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        AUTO_BUFFER struct buffer text = { 0 };
        for (const char *at = searches[i].text; *at; at++) {
            for (int line = 0; line < (*at == '@' ? 1000 : *at == '~' ? 50 : 0); line++)
                buffer_printf(&text, "step %d\n", line);
            buffer_append(&text, at, !strchr("@~", *at));
        }
        struct output_errors found = output_errors_find(&arena, buffer_bytes(&text), searches[i].search);
        if (!holds(found.cause, searches[i].cause) || !holds(found.setup, searches[i].setup) ||
            found.cause_is_old != searches[i].is_old ||
            found.cause_is_beside_script != searches[i].is_beside_script)
            fail_msg("%s: the cause is \"%s\", after \"%s\"", searches[i].name, text_or(found.cause, ""),
                     text_or(found.setup, ""));
    }
}

static bool share_key(const char *a, const char *b, enum error_key_detail detail)
{
    AUTO_BUFFER struct buffer first = { 0 }, second = { 0 };
    error_key_add(&(struct output_errors){ .last_line = a }, true, detail, &first);
    error_key_add(&(struct output_errors){ .last_line = b }, true, detail, &second);
    return text_equal(first.data, second.data);
}

TEST(errors_that_differ_only_in_numbers_share_a_key)
{
    enum error_key_detail numbers = ERROR_KEY_WITHOUT_NUMBERS, names = ERROR_KEY_WITHOUT_NAMES;
    assert_true(share_key("loss 1.5e-3 at step 7, at 0x7f3a", "loss -12 at step 1,024, at 0xb0", numbers));
    assert_true(share_key("cannot allocate 20.00 MiB", "cannot allocate 1.5 GiB", numbers));
    assert_true(share_key("CUDA out of memory. Process 7 has 1 GiB", "CUDA out of memory.", numbers));
    assert_true(
        share_key("/a/script-ab.Xy: line 2: fit: oops", "/b/script-cd.Zw: line 2: fit: oops", numbers));
    assert_false(share_key("KeyError: 'lr'", "KeyError: 'seed'", numbers));
    assert_true(share_key("KeyError: 'lr'", "KeyError: 'seed'", names));
    assert_true(share_key("ValueError: bad a/cat.png", "ValueError: bad b/dog.png", names));
    assert_false(share_key("KeyError: 'lr'", "ValueError: 'lr'", names));
    assert_false(share_key("a.KeyError: 'lr'", "a.ValueError: 'lr'", names));
}
