#include "drmaa/ending.h"

#include "base/signal_name.h"
#include "base/size.h"
#include "drmaa/results.h"

#include <signal.h>
#include <string.h>

/* A status has the layout that wait(2) gives it, with one more bit for a job that never ran. */
enum {
    SIGNAL_MASK = 0x7f,
    EXIT_SHIFT = 8,
    EXIT_MASK = 0xff,
    ABORTED = 1 << 16,
};

/* A job in Grid Engine's error state stays queued until somebody acts, so callers are told that it failed. */
static bool is_in_error_state(const struct job *job)
{
    return job->state == JOB_PENDING && job->hold == HOLD_AFTER_EXIT &&
           qsub_dialect(job->spec->qsub) == DIALECT_GRID_ENGINE;
}

bool ending_has_come(const struct job *job)
{
    return job_state_is_final(job->state) || is_in_error_state(job);
}

static int status_of(const struct job *job)
{
    if (!job->allocation)
        return ABORTED;
    const struct outcome *outcome = job->allocation->outcome;
    if (!outcome)
        return SIGKILL;
    if (outcome->failure)
        return ABORTED;
    if (outcome->signal)
        return (int)outcome->signal & SIGNAL_MASK;
    /* A job that was stopped must not pass for a success, even if its command went on to exit with 0. */
    if (!outcome->exit_code && job->state != JOB_COMPLETED)
        return job->state == JOB_OUT_OF_MEMORY ? SIGKILL : SIGTERM;
    return ((int)outcome->exit_code & EXIT_MASK) << EXIT_SHIFT;
}

static bool has_exited(int status)
{
    return !(status & (ABORTED | SIGNAL_MASK));
}

/* A job that did not exit gets a shell's status too, for callers that read nothing else. */
static int exit_status_of(int status)
{
    if (status & ABORTED)
        return 1;
    return status & SIGNAL_MASK ? 128 + (status & SIGNAL_MASK) : status >> EXIT_SHIFT & EXIT_MASK;
}

int ending_state_of(const struct job *job)
{
    if (job->state == JOB_PENDING && !is_in_error_state(job))
        return job->hold == HOLD_NONE   ? DRMAA_PS_QUEUED_ACTIVE
               : job->hold == HOLD_USER ? DRMAA_PS_USER_ON_HOLD
                                        : DRMAA_PS_SYSTEM_ON_HOLD;
    if (job->state == JOB_RUNNING || job->state == JOB_COMPLETING)
        return DRMAA_PS_RUNNING;
    if (job->state == JOB_SUSPENDED)
        return job->allocation && job->allocation->preemption.by ? DRMAA_PS_SYSTEM_SUSPENDED
                                                                 : DRMAA_PS_USER_SUSPENDED;
    /* In Grid Engine, a job that exits by itself is done, whatever its exit code. */
    bool exit_suffices = job->state == JOB_FAILED && qsub_dialect(job->spec->qsub) == DIALECT_GRID_ENGINE;
    return job->state == JOB_COMPLETED || (exit_suffices && has_exited(status_of(job))) ? DRMAA_PS_DONE
                                                                                        : DRMAA_PS_FAILED;
}

/* The names are those that the DRMAA libraries of Grid Engine and Slurm give. */
static void format_usage(const struct job *job, int status, struct buffer *out)
{
    int64_t end_ms = maybe_or(job->end_ms, job->submit_ms);
    int64_t elapsed_ms = job->allocation ? job_elapsed_ms(job, end_ms) : 0;
    struct usage usage = job_usage(job);
    buffer_printf(out, "submission_time=%" PRId64 "\nstart_time=%" PRId64 "\nend_time=%" PRId64 "\n",
                  job->submit_ms / 1000, job->allocation ? job->allocation->start_ms / 1000 : 0,
                  end_ms / 1000);
    buffer_printf(out, "exit_status=%d\nsignal=%d\nwalltime=%" PRId64 "\n", exit_status_of(status),
                  status & SIGNAL_MASK, elapsed_ms / 1000);
    /* The fractions are not printed with %f, because the caller's locale may write a decimal comma. */
    const struct {
        const char *name;
        uint64_t ms;
    } spans[] = { { "ru_wallclock", (uint64_t)elapsed_ms },
                  { "cpu", usage_cpu_us(&usage) / 1000 },
                  { "ru_utime", usage.user_us / 1000 },
                  { "ru_stime", usage.system_us / 1000 } };
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        buffer_printf(out, "%s=%" PRIu64 ".%03" PRIu64 "\n", spans[i].name, spans[i].ms / 1000,
                      spans[i].ms % 1000);
    buffer_printf(out, "maxvmem=%" PRIu64 "\nru_maxrss=%" PRIu64 "\n", usage.memory_peak_bytes,
                  (uint64_t)(usage.max_rss_bytes / KIB));
    if (job->allocation) {
        buffer_add(out, "hosts=");
        job_format_nodes(job, out);
    }
}

static struct ending *make_ending(int state, int status, const char *usage)
{
    size_t size = strlen(usage) + 1;
    struct ending *ending = xmalloc(sizeof *ending + size);
    *ending = (struct ending){ state, status };
    memcpy(ending->usage, usage, size);
    return ending;
}

struct ending *ending_of(const struct job *job, const struct job *previous)
{
    const struct job *attempt = is_in_error_state(job) && previous ? previous : job;
    AUTO_BUFFER struct buffer usage = { 0 };
    format_usage(attempt, status_of(attempt), &usage);
    return make_ending(ending_state_of(job), status_of(attempt), buffer_text(&usage));
}

struct ending *ending_of_lost_job(void)
{
    return make_ending(DRMAA_PS_FAILED, ABORTED, "");
}

static int answer(int *place, int value, struct text_out out)
{
    if (!place)
        return result_lacks(out, "the place for the answer");
    *place = value;
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_wifexited(int *exited, int status, char *diagnosis, size_t diagnosis_size)
{
    return answer(exited, has_exited(status), DIAGNOSIS);
}

int drmaa_wexitstatus(int *exit_status, int status, char *diagnosis, size_t diagnosis_size)
{
    return answer(exit_status, exit_status_of(status), DIAGNOSIS);
}

int drmaa_wifsignaled(int *signaled, int status, char *diagnosis, size_t diagnosis_size)
{
    return answer(signaled, (status & SIGNAL_MASK) != 0, DIAGNOSIS);
}

int drmaa_wtermsig(char *name, size_t name_size, int status, char *diagnosis, size_t diagnosis_size)
{
    if (!name)
        return result_lacks(DIAGNOSIS, "the buffer");
    uint32_t number = (uint32_t)status & SIGNAL_MASK;
    struct short_text text = signal_name_of(number) ? short_text_printf("SIG%s", signal_name_of(number))
                                                    : short_text_printf("SIG%u", number);
    result_copy((struct text_out){ name, name_size }, number ? text.text : "");
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_wcoredump(int *core_dumped, int status, char *diagnosis, size_t diagnosis_size)
{
    (void)status;
    return answer(core_dumped, false, DIAGNOSIS);
}

int drmaa_wifaborted(int *aborted, int status, char *diagnosis, size_t diagnosis_size)
{
    return answer(aborted, (status & ABORTED) != 0, DIAGNOSIS);
}
