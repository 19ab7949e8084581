#include "core/explain/closed_gpus.h"

#include "base/text.h"
#include "core/explain/thresholds.h"
#include "model/gpu_names.h"

void closed_gpus_gather(struct arena *arena, const struct node *node, const char *type,
                        closed_gpu_vector *closed)
{
    vector_each (gpu, &node->gpus) {
        if (gpu_state(gpu) != GPU_IN_SERVICE &&
            (!type || text_equal_nocase(type, gpu->type) || gpu_type_names_model(type, gpu->model)))
            arena_push(arena, closed,
                       (struct closed_gpu){ node->name, gpu, (uint32_t)(gpu - node->gpus.items) });
    }
}

/* Adds one finding for the occupied GPUs, or one for all the others. Returns whether there were any. */
static bool explain_some(struct findings *findings, const closed_gpu_vector *closed, bool occupied)
{
    size_t count = 0;
    vector_each (each, closed) {
        enum gpu_state state = gpu_state(each->gpu);
        if ((state == GPU_OCCUPIED) != occupied || count++ >= MAX_LISTED)
            continue;
        AUTO_BUFFER struct buffer sentence = { 0 };
        buffer_printf(&sentence, "GPU %u of %s is %s", each->number, each->node,
                      occupied ? "" : "out of service: ");
        text_append_printable(&sentence, gpu_reason(findings->arena, each->gpu));
        if (count == 1)
            findings_add(findings, occupied ? "gpu_occupied" : "gpu_unavailable", WEIGHT_ATTENTION, "%s.",
                         sentence.data);
        else
            findings_say(findings, "%s.", sentence.data);
    }
    if (count > MAX_LISTED)
        findings_say(findings, "`rota gpus` lists %zu more.", count - MAX_LISTED);
    return count;
}

void closed_gpus_explain(struct findings *findings, const closed_gpu_vector *closed)
{
    if (explain_some(findings, closed, true))
        findings_advise(findings, "rota hands such a GPU out once the process has left it. Ask its user to "
                                  "stop it, or to run it with srun.");
    if (explain_some(findings, closed, false))
        findings_advise(findings, "Ask an operator when it will be back; `sinfo -R` shows its state.");
}
