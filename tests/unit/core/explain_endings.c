/* explain_endings.c: tests of what `rota why` says about each way in which a job can end. */
#include "base/size.h"
#include "explain_case.h"

#include <signal.h>

static const struct job_step failed_step = {
    .id = 2, .name = "solver", .state = JOB_FAILED, .outcome.exit_code = 4
};

static const struct job_step abandoned_step = { .name = "solver",
                                                .state = JOB_CANCELLED,
                                                .stop_cause = STOP_FINISHED };

#define FOUR_TASKS .node_allocs = { (struct node_alloc[]){ { "n1", 4 } }, 1 }

static const struct job_step step_stopped_after_a_crash = {
    .name = "solver",
    .state = JOB_CANCELLED,
    FOUR_TASKS,
    .stop_cause = STOP_CANCEL,
    .outcome = { .signal = SIGTERM, .first_failed = &(struct failed_task){ 3, "n1", .signal = SIGSEGV } }
};

static const struct job_step step_hung_after_a_failure = {
    .name = "solver",
    .state = JOB_TIMEOUT,
    FOUR_TASKS,
    .time_limit_s = { true, 60 },
    .stop_cause = STOP_TIME_LIMIT,
    .outcome = { .signal = SIGTERM, .first_failed = &(struct failed_task){ 1, "n1", .exit_code = 3 } }
};

static const struct job_step step_cancelled_by_its_owner = {
    .name = "solver",
    .state = JOB_CANCELLED,
    FOUR_TASKS,
    .stop_cause = STOP_CANCEL,
    .cancelled_by = { true, 0 },
    .outcome = { .signal = SIGTERM, .first_failed = &(struct failed_task){ 1, "n1", .signal = SIGTERM } }
};

static const struct job_step step_whose_srun_left_first = {
    .name = "solver",
    .state = JOB_CANCELLED,
    .desired_stop = STOP_CANCEL,
    .outcome = { .signal = SIGSEGV, .first_failed = &(struct failed_task){ 0, "n1", .signal = SIGSEGV } }
};

#define TRACEBACK "Traceback (most recent call last):\n  File \"a.py\"\nValueError: nan\n"
#define NINE_LINES "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

static const struct explain_case cases[] = {
    { "a cause above the end", JOB_FAILED, 2, 1, .outcome.exit_code = 1, .errors = TRACEBACK NINE_LINES,
      .codes = "exit_status", .says = { "above the end of err: | Traceback", "ValueError: nan" } },
    { "a traceback in a job that completed", JOB_COMPLETED, 2, 1, .errors = TRACEBACK NINE_LINES,
      .codes = "output_error", .says = { "ValueError: nan", "set -e" } },
    { "a failed activation, and its effect", JOB_FAILED, 2, 1, .outcome.exit_code = 1,
      .errors = "CondaError: Run 'conda init' before 'conda activate'\n" TRACEBACK,
      .codes = "exit_status output_error", .says = { "conda.sh" } },
    { "a crash of a step's only task", JOB_COMPLETED, 2, 1, .step = &step_whose_srun_left_first,
      .codes = "signal", .says = { "SIGSEGV" } },
    { "a warning that reached nobody", JOB_COMPLETED, 2, 1, .outcome.warning = WARNING_REACHED_NOBODY,
      .codes = "signal_missed", .says = { "B:" } },
    { "Python at the time limit", JOB_TIMEOUT, 600, 1, .limit_s = 600, .usage.lost_python_output = true,
      .codes = "time_limit", .says = { "python -u" } },
    { "a status, with the last errors", JOB_FAILED, 2, 1, .outcome.exit_code = 3,
      .errors = "10%\r99%\n\nboom\n", .codes = "exit_status",
      .says = { "status 3 after 2 s", "| 99% | boom" } },
    { "a known error", JOB_FAILED, 2, 1, .outcome.exit_code = 1,
      .errors = "RuntimeError: CUDA out of memory\n", .codes = "exit_status gpu_out_of_memory",
      .says = { "--mem does not change" } },
    { "a missing command", JOB_FAILED, 2, 1, .outcome.exit_code = 127, .codes = "exit_status",
      .says = { "PATH" } },
    { "a crash", JOB_FAILED, 2, 1, .outcome.signal = SIGSEGV, .codes = "signal",
      .says = { "segmentation fault" } },
    { "a crash seen through the shell", JOB_FAILED, 2, 1, .outcome.exit_code = 128 + SIGABRT,
      .codes = "exit_status signal", .says = { "SIGABRT" } },
    { "no start", JOB_FAILED, 0, 1, .outcome.failure = "cannot open /a/b: Not a directory",
      .codes = "cannot_start", .says = { "/a/b: Not a directory" } },
    { "a child killed for memory", JOB_OUT_OF_MEMORY, 2, 1, 100 * MIB,
      .usage = { .oom_kills = 1, .oom_victim = { "python3", 77 } }, .codes = "out_of_memory",
      .says = { "its 100 MiB", "python3 (process 77)", "status 0", "--mem=200M" } },
    { "a kill within its request", JOB_OUT_OF_MEMORY, 2, 1, 400 * MIB,
      .usage = { .oom_kills = 1, .oom_limit.kind = MEMORY_LIMIT_MACHINE }, .codes = "out_of_memory",
      .says = { "within its 400 MiB", "not at fault" } },
    { "no reservation", JOB_OUT_OF_MEMORY, 2, 1,
      .usage = { .oom_kills = 1,
                 .node_memory_peak_bytes = 100 * MIB,
                 .oom_limit = { MEMORY_LIMIT_UNRESERVED, 100 * MIB } },
      .codes = "out_of_memory", .says = { "the 100 MiB that other jobs left", "--mem=200M" } },
    { "all of a node's memory", JOB_OUT_OF_MEMORY, 2, 1, 4 * GIB, .ceiling.memory_bytes = 4 * GIB,
      .codes = "out_of_memory", .says = { "No node of partition p has more" } },
    { "the time limit", JOB_TIMEOUT, 600, 1, .limit_s = 600, .codes = "time_limit",
      .says = { "10 min", "--time=00:20:00" } },
    { "the partition's time limit", JOB_TIMEOUT, 600, 1, .limit_s = 600, .ceiling.time_s = 600,
      .codes = "time_limit", .says = { "allows no more time" } },
    { "a lost node", JOB_NODE_FAIL, 60, 1, .codes = "node_lost", .says = { "n1", "--requeue" } },
    { "preemption", JOB_PREEMPTED, 60, 1, .codes = "preempted" },
    { "a failed step in a job that completed", JOB_COMPLETED, 2, 1, .step = &failed_step,
      .codes = "exit_status", .says = { "Step 12.2 (solver) exited with status 4" } },
    { "a step that the script did not wait for", JOB_COMPLETED, 2, 1, .step = &abandoned_step,
      .codes = "cancelled", .says = { "Step 12.0 (solver) was cut short", "`wait`" } },
    { "a step that srun stopped because a task crashed", JOB_COMPLETED, 2, 1,
      .step = &step_stopped_after_a_crash, .codes = "signal",
      .says = { "step 12.0 (solver) to fail was task 3 on n1, which was killed by SIGSEGV" } },
    { "a step that hung because a task failed", JOB_COMPLETED, 2, 1, .step = &step_hung_after_a_failure,
      .codes = "exit_status time_limit", .says = { "task 1 on n1, which exited with status 3" } },
    { "a task that a cancellation reached early", JOB_COMPLETED, 2, 1, .step = &step_cancelled_by_its_owner,
      .codes = "" },
    { "a warning from submission", JOB_COMPLETED, 2, 1, .warning = "line 3 is ignored",
      .codes = "script_warning", .says = { "line 3 is ignored" } },
};

TEST(each_ending_is_put_into_words)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        explain_case_check(&cases[i]);
}
