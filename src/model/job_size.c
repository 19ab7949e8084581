#include "model/job_size.h"

#include "base/size.h"
#include "model/billing.h"

#define MAX_BILLING 4e9

struct gres *gpu_kinds_ensure(struct arena *arena, gres_vector *kinds, const struct gres *kind)
{
    vector_each (known, kinds) {
        if (text_equal(known->type, kind->type) && text_equal(known->model, kind->model))
            return known;
    }
    arena_push(arena, kinds, { "gpu", kind->type, 0, kind->model });
    return &kinds->items[kinds->count - 1];
}

/* A node numbers its GPUs in the order of its list of resources. */
static const struct gres *kind_of_device(const struct hardware *hardware, uint64_t number)
{
    vector_each (gres, &hardware->gres) {
        if (gres_is_gpu(gres) && number < gres->count)
            return gres;
        number -= gres_is_gpu(gres) ? gres->count : 0;
    }
    return NULL;
}

static struct gres with_model(struct gres kind, const struct hardware *hardware)
{
    vector_each (gres, &hardware->gres) {
        if (!kind.model && gres_is_gpu(gres) && text_equal(gres->type, kind.type))
            kind.model = gres->model;
    }
    return kind;
}

void job_size_add_node(struct arena *arena, struct job_size *size, const struct node_alloc *alloc,
                       const struct hardware *hardware)
{
    size->nodes++;
    size->cpus += alloc->cpus;
    size->memory_bytes += alloc->memory_bytes;
    size->share_thousandths += alloc->gpu_thousandths;
    arena_push(arena, &size->node_names, alloc->node);
    vector_each (gres, &alloc->gres) {
        if (!gres_is_gpu(gres))
            continue;
        struct gres kind = hardware ? with_model(*gres, hardware) : *gres;
        size->gpus += gres->count;
        gpu_kinds_ensure(arena, &size->gpu_kinds, &kind)->count += gres->count * WHOLE_GPU;
    }
    const struct gres *shared = hardware && alloc->gpu_thousandths && alloc->gpus.count
                                    ? kind_of_device(hardware, alloc->gpus.items[0])
                                    : NULL;
    if (shared)
        gpu_kinds_ensure(arena, &size->gpu_kinds, shared)->count += alloc->gpu_thousandths;
}

static size_t kinds_of_type(const struct job_size *size, const char *type)
{
    size_t count = 0;
    vector_each (kind, &size->gpu_kinds)
        count += gres_suits(kind, &(struct gres){ "gpu", type });
    return count;
}

static uint64_t gpu_thousandths(const struct job_size *size, const char *type)
{
    if (type && size->is_placed)
        return gres_count(&size->gpu_kinds, "gpu", type);
    return !type || kinds_of_type(size, type) ? size->gpus * WHOLE_GPU + size->share_thousandths : 0;
}

uint64_t job_size_thousandths(const struct job_size *size, enum tres_kind kind, const char *type)
{
    switch (kind) {
    case TRES_BILLING:
        /* As in Slurm, limits and bills count whole units. */
        return size->billing_thousandths.set ? (uint64_t)size->billing_thousandths.value / 1000 * 1000
                                             : 1000 * size->cpus;
    case TRES_CPU:
        return 1000 * size->cpus;
    case TRES_GPU:
        return gpu_thousandths(size, type);
    case TRES_MEMORY:
        return 1000 * number_divide_up(size->memory_bytes, MIB);
    case TRES_NODE:
        return 1000 * size->nodes;
    case TRES_JOB:
        break;
    }
    return 1000;
}

bool job_size_may_shrink(const struct job_size *size, enum tres_kind kind, const char *type)
{
    if (size->is_placed)
        return false;
    if (kind == TRES_BILLING)
        return size->billing_thousandths.set && size->gpu_kinds.count > 1;
    return type && kinds_of_type(size, type) < size->gpu_kinds.count;
}

static double billed_amount(const struct job_size *size, const struct resources *asked,
                            const struct billing_weight *weight)
{
    const struct gres *gres = &weight->gres;
    switch (weight->billed) {
    case BILLED_CPU:
        return (double)size->cpus;
    case BILLED_MEMORY:
        return (double)size->memory_bytes / MIB;
    case BILLED_NODE:
        return (double)size->nodes;
    case BILLED_LICENSE:
        return (double)gres_count(&asked->licenses, gres->name, gres->type);
    case BILLED_GRES:
        break;
    }
    return gres_is_gpu(gres) ? (double)gpu_thousandths(size, gres->type) / WHOLE_GPU
                             : (double)gres_count(&asked->gres, gres->name, gres->type) * (double)size->nodes;
}

static double rate_of(const struct job_size *size, const struct resources *asked,
                      const billing_weight_vector *weights, bool largest)
{
    double sum = 0, dearest = 0;
    vector_each (weight, weights) {
        double rate = weight->rate * billed_amount(size, asked, weight);
        if (largest && weight->billed != BILLED_LICENSE)
            dearest = MAX(dearest, rate);
        else
            sum += rate;
    }
    return sum + dearest;
}

struct maybe job_size_billing(const struct job_size *size, const struct resources *asked, const char *weights,
                              bool largest)
{
    AUTO_ARENA struct arena scratch = { 0 };
    billing_weight_vector parsed = { 0 };
    if (!weights || !billing_parse(&scratch, weights, &parsed, &(struct error){ 0 }))
        return (struct maybe){ 0 };
    bool has_choice = !size->is_placed && size->gpu_kinds.count > 1;
    double rate = has_choice ? 0 : rate_of(size, asked, &parsed, largest);
    for (size_t i = 0; has_choice && i < size->gpu_kinds.count; i++) {
        struct job_size on_one_kind = *size;
        on_one_kind.gpu_kinds = (gres_vector){ &size->gpu_kinds.items[i], 1 };
        rate = MAX(rate, rate_of(&on_one_kind, asked, &parsed, largest));
    }
    return maybe_of((int64_t)(1000 * MIN(rate, MAX_BILLING) + 0.5));
}
