#include "node/confine/idleness.h"

#include "base/text.h"
#include "node/confine/waits.h"
#include "os/clock.h"

#include <signal.h>

/* The allowances let a process poll, as a shell does that waits for a file with `sleep` in a loop. */
enum {
    CPU_US_PER_MS = 10, /* This is 1% of a CPU. */
    CPU_TICKS_US = 20000,
    READ_BYTES_PER_MS = 16,
    MIN_SPAN_MS = 1000,
    WAITS_AFTER_MS = 1000,
};

/* CPU time is taken from the processes alone, because the meter's total jumps when it is settled against the
 * cgroup's. Time in which a GPU could not be measured may have been work. */
static struct work_counters counters_of(const struct meter *meter)
{
    const struct usage *usage = &meter->usage;
    uint64_t cpu_us = usage_cpu_us(&meter->reaped) + meter->seen_wait_ns / 1000;
    vector_each (entry, &meter->tree.processes)
        cpu_us += entry->is_exempt ? 0 : entry->process.user_us + entry->process.system_us;
    return (struct work_counters){ cpu_us, usage->read_bytes, usage->write_bytes,
                                   usage->gpu_busy_ms + usage->gpu_unknown_ms };
}

static bool has_worked(const struct idleness *idleness, const struct meter *meter, int64_t now_ms)
{
    struct work_counters now = counters_of(meter), before = idleness->counters;
    uint64_t span_ms = (uint64_t)MAX(now_ms - idleness->checked_ms, MIN_SPAN_MS);
    return !idleness->checked_ms || idleness->is_frozen ||
           now.cpu_us > before.cpu_us + CPU_TICKS_US + CPU_US_PER_MS * span_ms ||
           now.read_bytes > before.read_bytes + READ_BYTES_PER_MS * span_ms ||
           now.write_bytes > before.write_bytes || now.gpu_ms > before.gpu_ms;
}

static uint64_t idle_ms(const struct idleness *idleness, const struct meter *meter)
{
    int64_t now_ms = clock_steady_ms();
    return has_worked(idleness, meter, now_ms) ? 0 : (uint64_t)(now_ms - idleness->worked_ms);
}

void idleness_check(struct idleness *idleness, const struct meter *meter)
{
    int64_t now_ms = clock_steady_ms();
    if (has_worked(idleness, meter, now_ms))
        idleness->worked_ms = now_ms;
    idleness->checked_ms = now_ms;
    idleness->counters = counters_of(meter);
}

void idleness_note_freeze(struct idleness *idleness, bool is_frozen)
{
    if (is_frozen != idleness->is_frozen)
        idleness->worked_ms = clock_steady_ms();
    idleness->is_frozen = is_frozen;
}

/* Python empties its buffer when it exits, but not when a signal kills it. Reading the arguments of a
 * process that is held up in the kernel could block the shepherd. */
static bool would_lose_output(const struct process *process)
{
    return text_after(process->name, "python") && process->state != 'D' &&
           !process_catches(process, SIGTERM) && !processes_has_argument(process->pid, "-u") &&
           !processes_has_variable(process->pid, "PYTHONUNBUFFERED");
}

void idleness_note_signal(struct idleness *idleness, const struct meter *meter, int signal, const char *node,
                          struct arena *arena)
{
    if (signal != SIGTERM && (signal != SIGKILL || idleness->is_stopping))
        return;
    struct usage now = { 0 };
    idleness_describe(idleness, meter, node, arena, &now);
    idleness->is_stopping = true;
    idleness->idle_ms = now.idle_ms;
    idleness->waits = now.waits;
    vector_each (entry, &meter->tree.processes) {
        if (signal == SIGTERM && !entry->is_exempt && !idleness->lost_python_output)
            idleness->lost_python_output = would_lose_output(&entry->process);
    }
}

void idleness_describe(const struct idleness *idleness, const struct meter *meter, const char *node,
                       struct arena *arena, struct usage *usage)
{
    usage->idle_ms = idle_ms(idleness, meter);
    usage->waits = usage->idle_ms >= WAITS_AFTER_MS ? waits_describe(arena, &meter->tree, node) : NULL;
}

void idleness_finish(const struct idleness *idleness, const struct meter *meter, struct arena *arena,
                     struct usage *usage)
{
    usage->idle_ms = idleness->is_stopping ? idleness->idle_ms : idle_ms(idleness, meter);
    usage->waits = arena_strdup(arena, idleness->waits);
    usage->lost_python_output = idleness->lost_python_output;
}
