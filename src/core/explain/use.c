/* use.c: reports how well a job used the CPUs, GPUs, memory and time that it was given. */
#include "core/explain/use.h"
#include "base/duration.h"
#include "core/explain/format.h"
#include "core/explain/option_advice.h"
#include "core/explain/series.h"
#include "core/explain/thresholds.h"

static void advise_cpus_for(const struct summary *summary, uint32_t threads)
{
    struct findings *findings = summary->findings;
    uint32_t wanted = (uint32_t)number_divide_up(threads, summary->nodes),
             max_cpus = summary->facts->ceiling.cpus;
    uint32_t per_task = MAX(summary->cpus / MAX(job_task_count(summary->job), 1), 1);
    const char *each = job_task_count(summary->job) > 1 ? " in each task" : "";
    if (!max_cpus || wanted <= max_cpus)
        findings_advise(findings, "Ask for %s, or start %s%s.",
                        findings_option(findings, option_advice_cpus(findings->arena, summary->job,
                                                                     summary->alloc, wanted)),
                        format_count(per_task, "worker").text, each);
    else if (max_cpus > summary->alloc->cpus)
        findings_advise(findings, "Start %s%s, or ask for %s, the most that a node has, and start that many.",
                        format_count(per_task, "worker").text, each,
                        option_advice_cpus(findings->arena, summary->job, summary->alloc,
                                           max_cpus - max_cpus % MAX(summary->alloc->tasks, 1)));
    else
        findings_advise(findings, "Start %s%s, since no node has more CPUs.",
                        format_count(per_task, "worker").text, each);
}

static bool explain_starvation(const struct summary *summary)
{
    if (!is_starved(summary))
        return false;
    uint32_t threads = busy_threads_of(summary);
    findings_add(summary->findings, "cpu_starved", WEIGHT_ATTENTION, "%s %s for %s and %s %s of the time.",
                 count_workers(summary, threads).text, tense(summary, "competed", "are competing"),
                 format_count(summary->cpus, "CPU").text, tense(summary, "waited", "have waited"),
                 format_percent(part_waiting(summary)).text);
    advise_cpus_for(summary, threads);
    return true;
}

static bool explain_shared_cores(const struct summary *summary)
{
    const struct usage *usage = summary->usage;
    if (!usage->cores || usage->hardware_threads <= usage->cores ||
        summary->running < SHARED_THREADS * usage->cores || summary->running > usage->hardware_threads + 0.5)
        return false;
    uint32_t threads = MIN(busy_threads_of(summary), usage->hardware_threads);
    findings_add(
        summary->findings, "shared_cores", WEIGHT_NOTE,
        "%s %s on %s, as hyperthreads. Threads that share a core each run well below its full speed.",
        count_workers(summary, threads).text, tense(summary, "ran", "are running"),
        format_count(usage->cores, "core").text);
    if (summary->cpus > usage->cores)
        findings_advise(summary->findings, "For a whole core each, add --hint=nomultithread.");
    else
        advise_cpus_for(summary, threads);
    return true;
}

static bool explain_borrowing(const struct summary *summary)
{
    if (summary->running < BORROWED_CPUS * MAX(summary->cpus, summary->usage->hardware_threads))
        return false;
    findings_add(summary->findings, "cpu_borrowed", WEIGHT_NOTE,
                 "It asked for %s and %s %s busy, which works only while its node has some to spare.",
                 format_count(summary->cpus, "CPU").text, tense(summary, "kept", "is keeping"),
                 format_decimal(summary->running).text);
    advise_cpus_for(summary, busy_threads_of(summary));
    return true;
}

static void explain_contention(const struct summary *summary)
{
    if (summary->elapsed_ms < CONTENDED_AFTER_MS || part_waiting(summary) < CONTENDED_WAITING ||
        summary->waiting < STARVED_MIN_QUEUE * summary->cpus)
        return;
    findings_add(summary->findings, "cpu_contended", WEIGHT_ATTENTION,
                 "Its threads fit its %s, and yet %s for one %s of the time: something else %s using them.",
                 format_count(summary->cpus, "CPU").text, tense(summary, "waited", "have waited"),
                 format_percent(part_waiting(summary)).text, tense(summary, "was", "is"));
    findings_advise(summary->findings, "Tell an operator that %s may be running work from outside its jobs.",
                    summary->nodes > 1 ? "a node" : summary->alloc->node);
}

static bool explain_io(const struct summary *summary)
{
    const struct usage *usage = summary->usage;
    double held_up = (double)usage->io_wait_us / 1000 / (double)summary->elapsed_ms;
    if (summary->elapsed_ms < IO_BOUND_AFTER_MS || held_up < IO_BOUND_WAITING)
        return false;
    findings_add(summary->findings, "io_bound", WEIGHT_NOTE,
                 "It %s for I/O %s of the time, to read %s and write %s.",
                 tense(summary, "waited", "has waited"), format_percent(MIN(held_up, 1)).text,
                 format_size(MAX(usage->read_bytes, usage->disk_read_bytes)).text,
                 format_size(MAX(usage->write_bytes, usage->disk_write_bytes)).text);
    findings_advise(
        summary->findings,
        "More CPUs will not help. Work on the node's own disk, and use fewer, larger reads and writes.");
    return true;
}

static void advise_fewer_cpus(const struct summary *summary, uint32_t needed)
{
    struct findings *findings = summary->findings;
    const struct job *job = summary->job;
    uint32_t tasks = job_task_count(job);
    if (tasks > 1 && !job->allocation->steps_made && needed < tasks && !job->spec->qsub) {
        findings_advise(
            findings,
            "A script runs once, however many tasks it asks for. Start the program with `srun` to "
            "run %u copies, or ask for %s--ntasks=%u.",
            tasks, summary->nodes > 1 ? "--nodes=1 " : "", needed);
        return;
    }
    const char *flag = option_advice_cpus(findings->arena, job, summary->alloc,
                                          (uint32_t)number_divide_up(needed, summary->nodes));
    findings_advise(findings, "Ask for %s%s, or tell the program to use %s.",
                    job->spec->resources.exclusive ? flag : findings_option(findings, flag),
                    job->spec->resources.exclusive ? " without --exclusive" : "",
                    format_count(MAX(summary->cpus / MAX(tasks, 1), 2), "thread").text);
}

static void explain_idle_cpus(const struct summary *summary)
{
    const struct job *job = summary->job;
    const struct resources *asked = &job->spec->resources;
    /* CPUs that the job got only through rounding up to whole cores do not count as its waste. */
    uint32_t cpus =
        asked->exclusive ? summary->cpus : MIN(summary->cpus, resources_cpu_count(asked, summary->nodes));
    double wanted = summary->running + summary->waiting;
    if (cpus < 2 || wanted > IDLE_CPU_USE * cpus || gpu_use_busy(summary) >= BUSY_GPU_USE)
        return;
    const struct usage_series *series = &summary->facts->series;
    /* The kernel accounts for waiting time in coarse steps, so on a busy node one thread can seem to be a
     * little more than one. */
    uint32_t needed = MAX(nearest(MAX(wanted + 0.25, series_demand_above(series, IGNORED_BURSTS))), 1);
    if (summary->running < 0.05)
        findings_add(summary->findings, "cpu_idle", WEIGHT_ATTENTION, "It %s almost none of its %u CPUs%s.",
                     tense(summary, "used", "has used"), summary->cpus, so_far(summary));
    else
        findings_add(summary->findings, "cpu_idle", WEIGHT_ATTENTION, "It %s %s of its %u CPUs busy%s (%s).",
                     tense(summary, "kept", "has kept"), format_decimal(summary->running).text, summary->cpus,
                     so_far(summary), format_percent(summary->running / summary->cpus).text);
    if (needed == 1 && wanted >= 0.5)
        findings_say(summary->findings, "Its work %s not parallel.", tense(summary, "was", "is"));
    if (needed < cpus) {
        advise_fewer_cpus(summary, needed);
        return;
    }
    /* The series includes the time for which the job was frozen, which would distort this figure. */
    if (!summary->usage->frozen_ms)
        findings_say(summary->findings, "More than half of them were busy for only %s of the time.",
                     format_percent(series_part_above(series, IDLE_CPU_USE * cpus)).text);
    findings_advise(summary->findings,
                    "Move the serial part into a smaller job of its own, joined by --dependency=afterok.");
}

static void explain_unused_memory(const struct summary *summary)
{
    uint64_t own = summary->usage->node_memory_peak_bytes,
             peak = MAX(own, summary->facts->siblings.memory_bytes);
    uint64_t given = summary->alloc->memory_bytes;
    if (summary->job->spec->resources.memory.basis == MEMORY_NONE || !own || summary->usage->oom_kills ||
        (double)peak > UNUSED_MEMORY_USE * (double)given || given - peak < UNUSED_MEMORY_BYTES)
        return;
    findings_add(summary->findings, "memory_unused", WEIGHT_ATTENTION,
                 "%s %s at most %s of %s %s of memory%s%s (%s).", peak > own ? "The array's tasks" : "It",
                 tense(summary, "used", peak > own ? "have used" : "has used"), format_size(peak).text,
                 peak > own ? "their" : "its", format_size(given).text,
                 summary->nodes > 1 ? " on a node" : "", so_far(summary),
                 format_percent((double)peak / (double)given).text);
    findings_advise(
        summary->findings, "%s for %s, and it will fit in sooner.",
        tense(summary, "Ask", "If that holds, ask"),
        findings_option(
            summary->findings,
            option_advice_memory(summary->job, summary->alloc,
                                 MAX((uint64_t)(MEMORY_HEADROOM * (double)peak), MIN_MEMORY_ADVISED), 0)
                .text));
}

static void explain_unused_time(const struct summary *summary)
{
    const struct job *job = summary->job;
    int64_t limit_ms = 1000 * job->time_limit_s,
            longest_ms = MAX(summary->elapsed_ms, summary->facts->siblings.elapsed_ms);
    if (!job->spec->time_limit_s.set || job->time_limit_s >= DURATION_UNLIMITED ||
        (double)longest_ms > UNUSED_TIME_USE * (double)limit_ms || limit_ms - longest_ms < UNUSED_TIME_MS)
        return;
    findings_add(summary->findings, "time_unused", WEIGHT_NOTE, "%s %s of the %s asked for.",
                 longest_ms > summary->elapsed_ms ? "The array's longest task took" : "It took",
                 format_span(longest_ms).text, format_span(limit_ms).text);
    findings_advise(
        summary->findings, "Ask for %s. Short jobs start sooner, since they fit into gaps.",
        option_advice_time(job, MAX(TIME_HEADROOM * longest_ms / 1000, MIN_TIME_ADVISED_S), 0).text);
}

void use_explain(struct findings *findings, const struct job_facts *facts)
{
    const struct job *job = facts->job;
    int64_t elapsed_ms = MAX(job_elapsed_ms(job, facts->now_ms) - (int64_t)facts->usage.frozen_ms, 1);
    const struct summary summary = {
        .findings = findings,
        .facts = facts,
        .job = job,
        .usage = &facts->usage,
        .alloc = &job->allocation->node_allocs.items[0],
        .elapsed_ms = elapsed_ms,
        .ended = job_state_is_final(job->state),
        .cpus = MAX(job_cpu_count(job), 1),
        .nodes = (uint32_t)job->allocation->node_allocs.count,
        .running = (double)usage_cpu_us(&facts->usage) / 1000 / (double)elapsed_ms,
        .waiting = (double)facts->usage.cpu_wait_us / 1000 / (double)elapsed_ms,
    };
    if (facts->usage.source == USAGE_NONE || facts->usage_is_partial)
        return;
    bool settled = !summary.ended && elapsed_ms >= SETTLED_AFTER_MS;
    bool gpus_starved = gpu_use_explain_starvation(&summary);
    if (elapsed_ms >= JUDGED_AFTER_MS && !gpus_starved && !explain_starvation(&summary) &&
        !explain_shared_cores(&summary) && !explain_borrowing(&summary) && !explain_io(&summary)) {
        explain_contention(&summary);
        explain_idle_cpus(&summary);
    }
    if (summary.ended || settled)
        gpu_use_explain(&summary, gpus_starved);
    /* A job that was cut short may never have reached its peak. */
    if (job->state == JOB_COMPLETED || settled)
        explain_unused_memory(&summary);
    if (job->state == JOB_COMPLETED)
        explain_unused_time(&summary);
}
