#include "core/explain/format.h"

#include "base/hostlist.h"

#include <signal.h>
#include <string.h>

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
    MAX_NODE_LIST = 60,
    MAX_TASK_LIST = 20,
};

static struct short_text two_units(int64_t large, const char *large_unit, int64_t small,
                                   const char *small_unit)
{
    return small ? short_text_printf("%" PRId64 " %s %" PRId64 " %s", large, large_unit, small, small_unit)
                 : short_text_printf("%" PRId64 " %s", large, large_unit);
}

struct short_text format_span(int64_t ms)
{
    int64_t s = (ms + 500) / 1000;
    if (ms < 1000)
        return short_text_printf("%" PRId64 " ms", MAX(ms, 0));
    if (s < 10)
        return short_text_printf("%.2g s", (double)ms / 1000);
    if (s < MINUTE_S)
        return short_text_printf("%" PRId64 " s", s);
    if (s < HOUR_S)
        return two_units(s / MINUTE_S, "min", s % MINUTE_S, "s");
    if (s < DAY_S)
        return two_units(s / HOUR_S, "h", s % HOUR_S / MINUTE_S, "min");
    return two_units(s / DAY_S, "d", s % DAY_S / HOUR_S, "h");
}

struct short_text format_decimal(double number)
{
    if (number >= 9.95)
        return short_text_printf("%.0f", number);
    if (number >= 0.095)
        return short_text_printf(number >= 1 ? "%.2g" : "%.1g", number);
    return short_text_printf("%.1g", number >= 0.005 ? MAX(number, 0.01) : 0);
}

struct short_text format_size(uint64_t bytes)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    return short_text_printf(amount < 99.95 ? (amount < 9.95 ? "%.2g %s" : "%.3g %s") : "%.0f %s", amount,
                             units[unit]);
}

struct short_text format_count(uint64_t count, const char *noun)
{
    bool needs_es = noun[strlen(noun) - 1] == 's';
    return short_text_printf("%" PRIu64 " %s%s%s", count, noun, needs_es && count != 1 ? "e" : "",
                             text_plural(count));
}

struct short_text format_percent(double fraction)
{
    return fraction > 0 && fraction < 0.005 ? short_text_printf("under 1%%")
                                            : short_text_printf("%.0f%%", 100 * fraction);
}

struct short_text format_job(const struct job *job)
{
    if (job->het_size)
        return short_text_printf("%" PRIu64 "+%u", job_het_id(job), job->het_offset);
    if (job->task.set)
        return short_text_printf("%" PRIu64 "_%" PRId64, job->array_id, job->task.value);
    if (job->tasks && strlen(job->tasks) <= MAX_TASK_LIST)
        return short_text_printf("%" PRIu64 "_[%s]", job->array_id, job->tasks);
    return short_text_printf("%" PRIu64, job_family(job));
}

struct short_text format_signal(uint32_t signal)
{
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP (hang-up)",
        [SIGINT] = "SIGINT (interrupt)",
        [SIGQUIT] = "SIGQUIT",
        [SIGILL] = "SIGILL (illegal instruction)",
        [SIGTRAP] = "SIGTRAP (breakpoint)",
        [SIGABRT] = "SIGABRT (abort)",
        [SIGBUS] = "SIGBUS (bus error)",
        [SIGFPE] = "SIGFPE (arithmetic error)",
        [SIGKILL] = "SIGKILL",
        [SIGUSR1] = "SIGUSR1",
        [SIGSEGV] = "SIGSEGV (segmentation fault)",
        [SIGUSR2] = "SIGUSR2",
        [SIGPIPE] = "SIGPIPE (broken pipe)",
        [SIGALRM] = "SIGALRM (alarm)",
        [SIGTERM] = "SIGTERM",
        [SIGXCPU] = "SIGXCPU (CPU time limit)",
        [SIGXFSZ] = "SIGXFSZ (file size limit)",
        [SIGSYS] = "SIGSYS (bad system call)",
    };
    return signal < COUNT_OF(names) && names[signal] ? short_text_printf("%s", names[signal])
                                                     : short_text_printf("signal %u", signal);
}

const char *format_list(struct arena *arena, const string_vector *items, const char *conjunction)
{
    AUTO_BUFFER struct buffer list = { 0 };
    for (size_t i = 0; i < items->count; i++) {
        if (i && i + 1 == items->count)
            buffer_printf(&list, " %s ", conjunction);
        else
            buffer_separate(&list, ", ");
        buffer_add(&list, items->items[i]);
    }
    return arena_strdup(arena, buffer_text(&list));
}

const char *format_nodes(struct arena *arena, const string_vector *names)
{
    string_vector sorted = { 0 };
    AUTO_BUFFER struct buffer list = { 0 };
    vector_each (name, names)
        arena_push(arena, &sorted, *name);
    hostlist_sort_unique(&sorted);
    size_t total = sorted.count;
    for (hostlist_fold(&sorted, &list); list.size > MAX_NODE_LIST && sorted.count > 1;) {
        sorted.count /= 2;
        buffer_resize(&list, 0);
        hostlist_fold(&sorted, &list);
    }
    if (sorted.count < total)
        buffer_printf(&list, " and %zu more", total - sorted.count);
    return arena_strdup(arena, buffer_text(&list));
}

static const char *condition_of_pending(const struct job *job)
{
    if (job->hold != HOLD_NONE)
        return job->hold == HOLD_ADMIN ? "is held by an operator" : "is held";
    switch (job->reason) {
    case REASON_DEPENDENCY:
    case REASON_DEPENDENCY_NEVER:
        return "is waiting for other jobs";
    case REASON_BEGIN_TIME:
        return "is waiting for its start time";
    case REASON_NODE_UNAVAILABLE:
        return "is waiting for nodes that are out of service";
    default:
        return "is waiting in the queue";
    }
}

static const char *condition_of_failed(struct arena *arena, const struct job *job)
{
    const struct outcome *outcome = job->allocation ? job->allocation->outcome : NULL;
    if (!outcome || outcome->failure)
        return "could not start";
    /* srun passes on the highest status of its tasks, which may be the signal with which it stopped them
     * after another task had failed. The findings give the cause. */
    if (job->spec->kind == JOB_ATTENDED && (outcome->signal == SIGTERM || outcome->signal == SIGKILL))
        return "failed";
    return outcome->signal ? arena_printf(arena, "was killed by %s", format_signal(outcome->signal).text)
                           : arena_printf(arena, "failed with exit status %u", outcome->exit_code);
}

const char *format_condition(struct arena *arena, const struct job *job)
{
    switch (job->state) {
    case JOB_PENDING:
        return condition_of_pending(job);
    case JOB_RUNNING:
        return "is running";
    case JOB_SUSPENDED:
        return "is suspended";
    case JOB_COMPLETING:
        return "is ending";
    case JOB_COMPLETED:
        return "completed";
    case JOB_CANCELLED:
        return "was cancelled";
    case JOB_FAILED:
        return condition_of_failed(arena, job);
    case JOB_TIMEOUT:
        return "ran out of time";
    case JOB_NODE_FAIL:
        return "lost its node";
    case JOB_PREEMPTED:
        return "was preempted";
    case JOB_DEADLINE:
        return "missed its deadline";
    case JOB_OUT_OF_MEMORY:
        return "ran out of memory";
    case JOB_REQUEUED:
        return "was requeued";
    }
    return "has ended";
}
