#include "core/explain/gpu_errors.h"

#include "core/explain/ending_text.h"
#include "core/explain/format.h"
#include "core/explain/gpu_text.h"
#include "core/explain/option_advice.h"
#include "core/explain/thresholds.h"

#include <string.h>

/* Reads a size that follows `phrase`, as in PyTorch's "Tried to allocate 2.00 GiB". Returns 0 if there is
 * none. */
static uint64_t size_after(const char *line, const char *phrase)
{
    const char *found = strcasestr(text_or(line, ""), phrase);
    if (!found)
        return 0;
    char *unit;
    double amount = strtod(found + strlen(phrase), &unit);
    uint64_t scale = text_after(unit, " GiB") ? GIB : text_after(unit, " MiB") ? MIB : 0;
    return amount > 0 && amount < 1e6 ? (uint64_t)(amount * (double)scale) : 0;
}

/* Returns the GPU that came nearest to being full, or NULL if none was measured. */
static const struct gpu_use *fullest_gpu(const struct job_facts *facts)
{
    const struct gpu_use *fullest = NULL;
    double most = -1;
    vector_each (gpu, &facts->series.gpus) {
        double part = (double)(gpu->memory_peak_bytes + gpu->others_memory_bytes) /
                      (double)MAX(gpu->memory_size_bytes, 1);
        if (part > most) {
            fullest = gpu;
            most = part;
        }
    }
    return fullest;
}

static void blame_others(struct findings *findings, const struct gpu_use *gpu)
{
    const struct gpu_holder *holder = &gpu->holder;
    findings_say(findings, "Other processes held %s of the %s of %s.",
                 format_size(gpu->others_memory_bytes).text, format_size(gpu->memory_size_bytes).text,
                 gpu_text_name(findings->arena, gpu));
    if (holder->job)
        findings_say(findings, "Job %" PRIu64 " held %s.", holder->job,
                     format_size(holder->memory_bytes).text);
    else if (holder->pid)
        findings_say(findings, "Process %u of uid %u held %s.", holder->pid, holder->uid,
                     format_size(holder->memory_bytes).text);
    findings_advise(findings, "The memory was this job's to use, so run it again unchanged.");
    if (!holder->job)
        findings_advise(findings, "Tell an operator if that process is still there.");
}

static void advise_larger_share(struct findings *findings, const struct job_facts *facts,
                                uint64_t needed_bytes)
{
    const gpu_model_vector *models = &facts->gpu_models;
    uint64_t largest = models->count ? models->items[models->count - 1].memory_bytes / GIB * GIB : UINT64_MAX;
    uint64_t bytes = MIN((uint64_t)(MEMORY_HEADROOM * (double)needed_bytes), largest);
    if (bytes < needed_bytes)
        findings_advise(findings, "Ask for a whole GPU, or use smaller batches.");
    else
        findings_advise(findings, "Ask for %s, or use smaller batches.",
                        findings_option(findings, gpu_text_memory_option(bytes).text));
    ending_text_advise_retry(findings, facts->job, "GPU memory");
}

/* A share has no hard limit, so an allocation fails only when the whole GPU is full. The job is told to
 * change only if it is known to have wanted more than its share. */
static void explain_full_share(struct findings *findings, const struct job_facts *facts, uint64_t share_bytes,
                               const char *line)
{
    const struct gpu_use *gpu = fullest_gpu(facts);
    uint64_t reported = size_after(line, "this process has "),
             held = MAX(reported, facts->usage.gpu_memory_peak_bytes);
    uint64_t wanted = held + size_after(line, "tried to allocate ");
    if (held)
        findings_say(findings, "It held %s, and its share was %s.", format_size(held).text,
                     format_size(share_bytes).text);
    if (gpu && gpu_use_was_crowded_out(gpu) && held <= share_bytes) {
        blame_others(findings, gpu);
    } else if (wanted > share_bytes) {
        findings_say(findings, "It needed at least %s.", format_size(wanted).text);
        advise_larger_share(findings, facts, wanted);
    } else {
        findings_say(findings,
                     "It was not seen to pass its share, so another process may have filled the GPU.");
        findings_advise(findings, "If it needs no more than its share, run it again unchanged.");
    }
}

static void advise_larger_model(struct findings *findings, const struct job_facts *facts, uint64_t size_bytes)
{
    struct arena *arena = findings->arena;
    string_vector names = { 0 };
    const struct gpu_model *next = NULL;
    vector_each (model, &facts->gpu_models) {
        if (!size_bytes || model->memory_bytes < size_bytes + GIB)
            continue;
        bool is_here = text_equal(model->partition, job_partition(facts->job));
        next = next || !is_here ? next : model;
        arena_push(arena, &names,
                   arena_printf(arena, "%s (%s%s%s)", text_or(model->name, "GPUs of no type"),
                                format_size(model->memory_bytes).text, is_here ? "" : ", in partition ",
                                is_here ? "" : model->partition));
    }
    findings_advise(findings, "--mem does not change that. Use smaller batches%s.",
                    names.count || !size_bytes ? ", or a larger GPU"
                                               : ", since the cluster has no larger GPU");
    if (names.count)
        findings_advise(findings, "The cluster has %s.", format_list(arena, &names, "and"));
    if (!next && facts->job->retry_refusal)
        ending_text_advise_retry(findings, facts->job, "GPU memory");
    if (!next || facts->job->spec->qsub)
        return;
    struct short_text option = gpu_text_memory_option(next->memory_bytes / GIB * GIB);
    if (facts->job->spec->resources.gpu_type && next->name)
        findings_advise(findings, "Ask for the type %s.", next->name);
    else
        findings_advise(findings, "Add %s to get one.", findings_option(findings, option.text));
    ending_text_advise_retry(findings, facts->job, "GPU memory");
}

static void explain_memory(struct findings *findings, const struct job_facts *facts, const char *line)
{
    const struct gpu_use *gpu = fullest_gpu(facts);
    uint64_t share_bytes = facts->job->allocation->node_allocs.items[0].gpu_memory_bytes;
    findings_add(findings, "gpu_out_of_memory", WEIGHT_ATTENTION, "The GPU's own memory ran out.");
    if (share_bytes) {
        explain_full_share(findings, facts, share_bytes, line);
        return;
    }
    if (gpu && gpu->memory_peak_bytes)
        findings_say(findings, "The job was seen to hold up to %s of %s.",
                     format_size(gpu->memory_peak_bytes).text, format_size(gpu->memory_size_bytes).text);
    if (gpu && gpu_use_was_crowded_out(gpu) &&
        size_after(line, "this process has ") + size_after(line, "tried to allocate ") <=
            gpu->memory_size_bytes)
        blame_others(findings, gpu);
    else
        advise_larger_model(findings, facts, gpu ? gpu->memory_size_bytes : facts->gpu_memory_bytes);
}

static bool has_gpus(const struct job *job)
{
    vector_each (alloc, &job->allocation->node_allocs) {
        if (alloc->gpus.count)
            return true;
    }
    return job_gpu_count(job);
}

static void explain_no_request(struct findings *findings, const struct job *job)
{
    findings_add(
        findings, "gpu_not_requested", WEIGHT_ATTENTION,
        "It looked for a GPU, but had asked for none, and a job sees only the GPUs that it asks for.");
    findings_advise(findings, "Ask for %s.",
                    job->spec->qsub ? option_advice_gpus(job, 1).text
                                    : findings_option(findings, "--gres=gpu:1"));
}

static bool mentions_binding(const char *submit_line)
{
    static const char *const options[] = { "--gpus-per-task", "--ntasks-per-gpu", "--tres-per-task",
                                           "--gpu-bind", "--tres-bind" };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (strstr(text_or(submit_line, ""), options[i]))
            return true;
    }
    return false;
}

/* Returns a step that failed and whose tasks each saw only some of its GPUs, or NULL. */
static const struct job_step *find_bound_step(const struct job_facts *facts)
{
    const struct resources *asked = &facts->job->spec->resources;
    vector_each (step, &facts->steps) {
        if (step->state != JOB_COMPLETED && step->node_allocs.count && step->node_allocs.items[0].tasks > 1 &&
            !strstr(text_or(step->submit_line, ""), "bind=none") &&
            (asked->gpus_per_task || asked->tasks_per_gpu || mentions_binding(step->submit_line)))
            return step;
    }
    return NULL;
}

static void explain_ordinal(struct findings *findings, const struct job_facts *facts)
{
    const struct job_step *step = find_bound_step(facts);
    size_t seen = facts->job->allocation->node_allocs.items[0].gpus.count;
    findings_add(findings, "gpu_not_visible", WEIGHT_ATTENTION,
                 "It used the number of a GPU that it cannot see.");
    if (step) {
        findings_say(findings, "Each task of step %u saw only its own GPUs, numbered from 0.", step->id);
        findings_advise(findings, "Use device 0 in every task, or give srun --gpu-bind=none, so that each "
                                  "task sees all of the GPUs on its node.");
    } else {
        findings_say(findings, "The job has %s on %s, numbered from 0.", format_count(seen, "GPU").text,
                     facts->job->allocation->node_allocs.items[0].node);
        findings_advise(findings, "Choose devices by local rank, start no more processes on a node than it "
                                  "has GPUs, or ask for more with --gpus-per-node.");
    }
}

static void explain_step_without_gpu(struct findings *findings, const struct job_facts *facts)
{
    vector_each (step, &facts->steps) {
        if (step->state == JOB_COMPLETED || !step->node_allocs.count || step->node_allocs.items[0].gpus.count)
            continue;
        findings_add(findings, "gpu_not_visible", WEIGHT_ATTENTION,
                     "It looked for a GPU, but step %u had none of the job's.", step->id);
        findings_advise(findings, "Give that srun --gres=gpu:1, or no option for GPUs at all.");
        return;
    }
}

void gpu_errors_explain(struct findings *findings, const struct job_facts *facts, enum known_error_kind kind,
                        const char *line)
{
    const struct job *job = facts->job;
    if (!job->allocation || facts->usage.gpu_shortage.kind == GPU_SHORTAGE_PASSED_SHARE)
        return;
    if (kind == KNOWN_GPU_MEMORY)
        explain_memory(findings, facts, line);
    else if ((kind == KNOWN_NO_GPU || kind == KNOWN_GPU_ORDINAL) && !has_gpus(job))
        explain_no_request(findings, job);
    else if (kind == KNOWN_GPU_ORDINAL)
        explain_ordinal(findings, facts);
    else if (kind == KNOWN_NO_GPU)
        explain_step_without_gpu(findings, facts);
}

bool gpu_errors_explain_ending(struct findings *findings, const struct job_facts *facts)
{
    const struct job *job = facts->job;
    const struct gpu_shortage *shortage = &facts->usage.gpu_shortage;
    if (job->state == JOB_OUT_OF_MEMORY && shortage->kind == GPU_SHORTAGE_PASSED_SHARE) {
        findings_add(findings, "gpu_out_of_memory", WEIGHT_ATTENTION,
                     "It was killed for holding %s of its GPU's memory, when its share was %s.",
                     format_size(shortage->used_bytes).text, format_size(shortage->limit_bytes).text);
        advise_larger_share(findings, facts, shortage->used_bytes);
        return true;
    }
    bool was_ended = job->allocation && job->allocation->ended_for_idle_gpus;
    struct short_text idle = format_span((int64_t)facts->usage.gpu_idle_warning_ms);
    if (was_ended)
        findings_add(findings, "gpu_idle_limit", WEIGHT_ATTENTION,
                     "It was ended because its GPUs had been idle for longer than IdleGpuTime, and other "
                     "jobs were waiting for them.");
    else if (facts->usage.gpu_idle_warning_ms && !job_state_is_final(job->state))
        findings_add(findings, "gpu_idle_limit", WEIGHT_ATTENTION,
                     "It was warned that its GPUs had been idle for %s. While they stay idle, it is ended if "
                     "other jobs wait for them.",
                     idle.text);
    else
        return false;
    findings_advise(findings, "Move the work that needs no GPU into a job of its own.");
    return was_ended;
}
