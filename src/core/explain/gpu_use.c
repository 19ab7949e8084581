/* gpu_use.c: reports how well a job used the GPUs that it was given. */
#include "core/explain/format.h"
#include "core/explain/gpu_text.h"
#include "core/explain/option_advice.h"
#include "core/explain/thresholds.h"
#include "core/explain/use.h"

static double fraction(uint64_t part, uint64_t whole)
{
    return whole ? MIN((double)part / (double)whole, 1) : 0;
}

/* Returns the time in which each GPU could not have been used. Start-up lasts until the first GPU works. */
static uint64_t excused_ms(const struct summary *summary)
{
    uint64_t startup_ms = MAX_GPU_STARTUP_MS;
    bool has_worked = false;
    vector_each (gpu, &summary->facts->series.gpus) {
        has_worked |= gpu->busy_ms > 0;
        startup_ms = gpu->busy_ms ? MIN(startup_ms, gpu->startup_ms) : startup_ms;
    }
    return (has_worked ? startup_ms : 0) + summary->usage->frozen_ms +
           (uint64_t)summary->job->allocation->suspended_ms;
}

/* Returns the time for which the job could have used its GPUs, added up over all of them. */
static uint64_t usable_ms(const struct summary *summary)
{
    const struct usage *usage = summary->usage;
    return usage->gpu_watched_ms - MIN(excused_ms(summary) * usage->gpus, usage->gpu_watched_ms);
}

double gpu_use_busy(const struct summary *summary)
{
    return fraction(summary->usage->gpu_busy_ms, usable_ms(summary));
}

static double busy_of(const struct gpu_use *gpu, uint64_t excused)
{
    return fraction(gpu->busy_ms, gpu->watched_ms - MIN(excused, gpu->watched_ms));
}

static double busiest(const struct summary *summary)
{
    uint64_t excused = excused_ms(summary);
    double most = 0;
    vector_each (gpu, &summary->facts->series.gpus)
        most = MAX(most, busy_of(gpu, excused));
    return most;
}

/* A figure that is missing must not pass for idleness. So every GPU must have been measured, and for most of
 * the run. */
static bool can_be_judged(const struct summary *summary)
{
    const struct usage *usage = summary->usage;
    size_t held = 0;
    vector_each (alloc, &summary->job->allocation->node_allocs)
        held += alloc->gpus.count;
    vector_each (gpu, &summary->facts->series.gpus) {
        if (!gpu->watched_ms || fraction(gpu->unknown_ms, gpu->watched_ms) > MAX_UNKNOWN_GPU_TIME)
            return false;
    }
    return usage->gpus >= MAX(held, 1) && usable_ms(summary) >= (uint64_t)JUDGED_AFTER_MS * usage->gpus &&
           2 * usage->gpu_watched_ms >= (uint64_t)summary->elapsed_ms * usage->gpus &&
           fraction(usage->gpu_unknown_ms, usage->gpu_watched_ms) <= MAX_UNKNOWN_GPU_TIME;
}

static const char *its_gpus(const struct summary *summary)
{
    uint32_t gpus = summary->usage->gpus;
    return gpus > 1 ? arena_printf(summary->findings->arena, "its %u GPUs", gpus) : "its GPU";
}

/* Returns NULL if the job already has all of a node's CPUs. */
static const char *more_cpus(const struct summary *summary, uint32_t wanted)
{
    uint32_t max_cpus = summary->facts->ceiling.cpus ? summary->facts->ceiling.cpus : UINT32_MAX;
    if (summary->alloc->cpus >= max_cpus)
        return NULL;
    return findings_option(summary->findings, option_advice_cpus(summary->findings->arena, summary->job,
                                                                 summary->alloc, MIN(wanted, max_cpus)));
}

bool gpu_use_explain_starvation(const struct summary *summary)
{
    struct findings *findings = summary->findings;
    if (!can_be_judged(summary) || !summary->usage->gpu_busy_ms ||
        MAX(gpu_use_busy(summary), busiest(summary)) > STARVED_GPU_USE || !is_starved(summary))
        return false;
    uint32_t threads = busy_threads_of(summary);
    findings_add(findings, "gpu_starved", WEIGHT_ATTENTION,
                 "It %s %s busy only %s of the time, while %s %s for %s and %s %s of the time.",
                 tense(summary, "kept", "has kept"), its_gpus(summary),
                 format_percent(gpu_use_busy(summary)).text, count_workers(summary, threads).text,
                 tense(summary, "competed", "are competing"), format_count(summary->cpus, "CPU").text,
                 tense(summary, "waited", "have waited"), format_percent(part_waiting(summary)).text);
    const char *option = more_cpus(summary, (uint32_t)number_divide_up(threads, summary->nodes));
    if (option)
        findings_advise(findings, "Ask for %s, so that its data loaders need not take turns.", option);
    else
        findings_advise(findings, "No node has more CPUs, so prepare the data beforehand, or on the GPU.");
    return true;
}

static void explain_untouched(const struct summary *summary)
{
    const struct usage *usage = summary->usage;
    uint64_t least_ms = usage->gpu_memory_peak_bytes ? LOADING_GPU_AFTER_MS : UNTOUCHED_GPU_AFTER_MS;
    /* A job that is still running, or was cut short, may not have got past its start-up. */
    if (summary->job->state != JOB_COMPLETED)
        least_ms = MAX_GPU_STARTUP_MS;
    if (usable_ms(summary) < least_ms * usage->gpus)
        return;
    findings_add(summary->findings, "gpu_idle", WEIGHT_ATTENTION, "It %s no work on %s%s.",
                 tense(summary, "did", "has done"), its_gpus(summary), so_far(summary));
    vector_each (gpu, &summary->facts->series.gpus) {
        if (gpu->share_bytes || !gpu_use_was_crowded_out(gpu))
            continue;
        findings_say(summary->findings,
                     "Process %u held %s there. It does not descend from the job, so its work does not "
                     "count, even if a daemon such as Docker's started it for the job.",
                     gpu->holder.pid, format_size(gpu->holder.memory_bytes).text);
        break;
    }
    findings_advise(summary->findings,
                    "Check that the program is built for GPUs and told to use them, or ask for none.");
}

static void advise_fewer_gpus(const struct summary *summary, uint32_t gpus)
{
    findings_advise(summary->findings, "Ask for %s, or spread the work over all of them.",
                    option_advice_gpus(summary->job, gpus).text);
}

static bool explain_unused_gpus(const struct summary *summary)
{
    struct findings *findings = summary->findings;
    const gpu_use_vector *gpus = &summary->facts->series.gpus;
    uint64_t excused = excused_ms(summary);
    double most = busiest(summary);
    string_vector names = { 0 };
    uint32_t unused = 0;
    vector_each (gpu, gpus) {
        if (busy_of(gpu, excused) <= UNUSED_GPU_USE * most && unused++ < MAX_LISTED)
            arena_push(findings->arena, &names, gpu_text_name(findings->arena, gpu));
    }
    if (!unused || most <= IDLE_GPU_USE)
        return false;
    if (unused > MAX_LISTED)
        arena_push(findings->arena, &names, arena_printf(findings->arena, "%u more", unused - MAX_LISTED));
    findings_add(findings, "gpu_idle", WEIGHT_ATTENTION,
                 "It %s %u of its %zu GPUs idle: %s. The busiest %s %s of the time.",
                 tense(summary, "left", "has left"), unused, gpus->count,
                 format_list(findings->arena, &names, "and"), tense(summary, "worked", "has worked"),
                 format_percent(most).text);
    advise_fewer_gpus(summary, (uint32_t)gpus->count - unused);
    return true;
}

static int compare_busy(const void *left, const void *right)
{
    const struct gpu_use *a = left, *b = right;
    return COMPARE(busy_of(a, 0), busy_of(b, 0));
}

/* Ranks that wait in a collective keep a kernel running, so the one that lags is the least busy. Ranks that
 * wait on the CPU leave their GPUs idle, and then it is the busiest. Two GPUs cannot tell these cases apart,
 * and GPUs that no ranks share may simply run different programs. */
static bool explain_straggler(const struct summary *summary)
{
    struct findings *findings = summary->findings;
    gpu_use_vector gpus = { 0 };
    vector_each (gpu, &summary->facts->series.gpus) {
        if (!gpu->rank.set)
            return false;
        arena_push(findings->arena, &gpus, *gpu);
    }
    vector_sort(&gpus, compare_busy);
    if (gpus.count < 3 || gpus.items[0].rank.value == gpus.items[gpus.count - 1].rank.value)
        return false;
    uint64_t excused = excused_ms(summary);
    const struct gpu_use *least = gpus.items, *most = &gpus.items[gpus.count - 1];
    bool is_least =
        busy_of(least + 1, excused) >= MAX(STRAGGLER_BUSY, busy_of(least, excused) + STRAGGLER_GAP);
    if (!is_least && busy_of(most, excused) < MAX(STRAGGLER_BUSY, busy_of(most - 1, excused) + STRAGGLER_GAP))
        return false;
    const struct gpu_use *odd = is_least ? least : most;
    findings_add(findings, "gpu_straggler", WEIGHT_ATTENTION,
                 "Rank %" PRId64 " %s %s busy %s of the time, against %s %s for the other %zu. If the ranks "
                 "work in step, the others wait for it.",
                 odd->rank.value, tense(summary, "kept", "has kept"), gpu_text_name(findings->arena, odd),
                 format_percent(busy_of(odd, excused)).text, is_least ? "at least" : "at most",
                 format_percent(busy_of(is_least ? least + 1 : most - 1, excused)).text, gpus.count - 1);
    findings_advise(findings,
                    is_least
                        ? "Look at what that rank does between its kernels, such as loading data or logging."
                        : "Check that it gets no more work than the others, and that its GPU is not slower.");
    return true;
}

static bool explain_idle(const struct summary *summary)
{
    struct findings *findings = summary->findings;
    const struct usage *usage = summary->usage;
    double busy = gpu_use_busy(summary);
    /* Without each GPU's figures, a low average may mean that some GPUs were spare. */
    bool has_spare = usage->gpus > 1 && busy <= SPARE_GPUS_USE && !summary->facts->series.gpus.count;
    if ((busy > IDLE_GPU_USE && !has_spare) || summary->alloc->gpu_thousandths)
        return false;
    const char *memory = arena_printf(findings->arena, ", with at most %s of %s in use",
                                      format_size(usage->gpu_memory_peak_bytes).text,
                                      format_size(usage->gpu_memory_size_bytes).text);
    findings_add(findings, "gpu_idle", WEIGHT_ATTENTION, "It %s %s busy %s of the time%s.",
                 tense(summary, "kept", "has kept"), its_gpus(summary), format_percent(busy).text,
                 usage_lacks_gpu_memory(usage) ? "" : memory);
    const char *option = summary->running >= SATURATED_CPU_USE * summary->cpus
                             ? more_cpus(summary, LIMIT_GROWTH * summary->alloc->cpus)
                             : NULL;
    if (option)
        findings_advise(findings,
                        "Its CPUs were all busy, so they may be what holds it up. Try %s, with more loaders.",
                        option);
    else if (has_spare)
        advise_fewer_gpus(summary, MAX(nearest(busy * usage->gpus + 0.4), 1));
    else
        findings_advise(findings,
                        "Use larger batches, or move the work that needs no GPU into a job of its own.");
    return true;
}

/* "Busy" says only that some kernel was running. The SMs' activity says how much of the GPU worked, and on a
 * GPU that does not give it, so does the power. Either must cover most of the run. */
static bool explain_underuse(const struct summary *summary)
{
    const struct usage *usage = summary->usage;
    double busy = fraction(usage->gpu_busy_ms, usage->gpu_watched_ms), limit_mj = 0;
    vector_each (gpu, &summary->facts->series.gpus)
        limit_mj += (double)gpu->power_limit_mw * (double)gpu->energy_ms / 1000;
    const char *evidence = NULL;
    if (gpu_use_busy(summary) < BUSY_GPU_USE || summary->alloc->gpu_thousandths)
        return false;
    if (2 * usage->gpu_activity_ms >= usage->gpu_watched_ms) {
        double sm = fraction(usage->gpu_sm_ms, usage->gpu_activity_ms);
        if (sm <= UNDERUSED_SM * busy)
            evidence =
                arena_printf(summary->findings->arena, "%s of the SMs and %s of the tensor cores were active",
                             format_percent(sm).text,
                             format_percent(fraction(usage->gpu_tensor_ms, usage->gpu_activity_ms)).text);
    } else if (2 * usage->gpu_energy_ms >= usage->gpu_watched_ms && busy >= UNDERUSED_BUSY && limit_mj > 0 &&
               (double)usage->gpu_energy_mj <= UNDERUSED_POWER * limit_mj) {
        evidence = arena_printf(summary->findings->arena, "the power was %.0f W of the %.0f W allowed",
                                (double)usage->gpu_energy_mj / (double)usage->gpu_energy_ms,
                                limit_mj / (double)usage->gpu_energy_ms);
    }
    if (!evidence)
        return false;
    findings_add(summary->findings, "gpu_underused", WEIGHT_ATTENTION,
                 "Its kernels %s on %s %s of the time, but on average only %s.",
                 tense(summary, "ran", "have run"), its_gpus(summary),
                 format_percent(gpu_use_busy(summary)).text, evidence);
    findings_advise(summary->findings,
                    "Give each kernel more to do, with larger batches or fused operations.");
    return true;
}

static void explain_share(const struct summary *summary)
{
    const struct usage *usage = summary->usage;
    uint64_t peak = usage->gpu_memory_peak_bytes;
    if (usage->gpus != 1 || summary->alloc->gpu_thousandths || summary->job->spec->qsub || !peak ||
        fraction(peak, usage->gpu_memory_size_bytes) > SHARE_MEMORY_USE ||
        (summary->ended && summary->job->state != JOB_COMPLETED))
        return;
    findings_add(summary->findings, "gpu_fits_share", WEIGHT_NOTE,
                 "It %s at most %s of its GPU's %s%s, so it would fit in a share.",
                 tense(summary, "used", "has used"), format_size(peak).text,
                 format_size(usage->gpu_memory_size_bytes).text, so_far(summary));
    findings_advise(summary->findings, "%s for %s in place of a whole GPU, and it will fit in sooner.",
                    tense(summary, "Ask", "If that holds, ask"),
                    gpu_text_memory_option((uint64_t)(MEMORY_HEADROOM * (double)peak)).text);
}

static void explain_unmeasured(const struct summary *summary)
{
    struct findings *findings = summary->findings;
    /* If memory was measured, the driver names the job's processes, and only lacks their busy time. */
    if (summary->usage->gpu_memory_peak_bytes) {
        findings_add(findings, "gpu_unmeasured", WEIGHT_NOTE,
                     "The driver did not say how busy the job's own processes kept %s, so it is credited "
                     "with no busy time.",
                     its_gpus(summary));
        return;
    }
    findings_add(
        findings, "gpu_unmeasured", WEIGHT_NOTE,
        "Its work on %s could not be told from that of other processes, so it is credited with none.",
        its_gpus(summary));
    findings_advise(
        findings,
        "If the node's agent runs in a container, an operator can give it the host's pid namespace.");
}

void gpu_use_explain(const struct summary *summary, bool was_starved)
{
    const struct usage *usage = summary->usage;
    if (usage->gpu_unknown_ms >= MAX(usage->gpu_watched_ms, (uint64_t)JUDGED_AFTER_MS * MAX(usage->gpus, 1)))
        explain_unmeasured(summary);
    if (!can_be_judged(summary) || was_starved)
        return;
    if (!usage->gpu_busy_ms) {
        explain_untouched(summary);
    } else if (!explain_unused_gpus(summary) && !explain_straggler(summary)) {
        bool does_little = explain_idle(summary) || explain_underuse(summary);
        if (does_little || gpu_use_busy(summary) <= BUSY_GPU_USE)
            explain_share(summary);
    }
}
