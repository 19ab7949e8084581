#include "model/gpu.h"

#include "base/text.h"

RECORD_TYPE(gpu_occupant, FIELD(gpu_occupant, pid), FIELD(gpu_occupant, user), FIELD(gpu_occupant, command));

RECORD_TYPE(gpu, FIELD(gpu, uuid), FIELD(gpu, parent), FIELD(gpu, vendor), FIELD(gpu, model),
            FIELD(gpu, file), FIELD(gpu, memory_bytes), FIELD(gpu, links), FIELD(gpu, is_withheld),
            FIELD(gpu, fault), FIELD(gpu, xid), FIELD(gpu, xid_ms),
            FIELD_POINTER_TO(gpu, occupant, gpu_occupant), FIELD(gpu, type), FIELD(gpu, missing),
            FIELD(gpu, drain_reason), FIELD(gpu, drain_uid), FIELD(gpu, since_ms), FIELD(gpu, jobs));

RECORD_TYPE(gpu_report, FIELD_VECTOR_OF(gpu_report, gpus, gpu), FIELD(gpu_report, failure));

enum gpu_state gpu_state(const struct gpu *gpu)
{
    if (gpu->fault || gpu->xid)
        return GPU_FAULTY;
    if (gpu->missing)
        return GPU_MISSING;
    if (gpu->drain_reason)
        return GPU_DRAINED;
    return gpu->occupant ? GPU_OCCUPIED : GPU_IN_SERVICE;
}

const char *gpu_state_name(enum gpu_state state)
{
    static const char *const names[] = {
        [GPU_IN_SERVICE] = "in_service", [GPU_OCCUPIED] = "occupied", [GPU_DRAINED] = "drained",
        [GPU_MISSING] = "missing",       [GPU_FAULTY] = "faulty",
    };
    return names[state];
}

static const char *describe_occupant(struct arena *arena, const struct gpu_occupant *occupant)
{
    if (!occupant->user)
        return arena_printf(arena, "used outside rota by process %u", occupant->pid);
    return arena_printf(arena, "used outside rota by %s (%s, process %u)", occupant->user,
                        text_or(occupant->command, "?"), occupant->pid);
}

const char *gpu_reason(struct arena *arena, const struct gpu *gpu)
{
    switch (gpu_state(gpu)) {
    case GPU_IN_SERVICE:
        break;
    case GPU_OCCUPIED:
        return describe_occupant(arena, gpu->occupant);
    case GPU_DRAINED:
        return gpu->drain_reason;
    case GPU_MISSING:
        return gpu->missing;
    case GPU_FAULTY:
        return gpu->xid
                   ? arena_printf(arena, "Xid %u (%s)", gpu->xid, text_or(gpu_fatal_xid(gpu->xid), "fatal"))
                   : gpu->fault;
    }
    return NULL;
}

const char *gpu_list_reasons(struct arena *arena, const gpu_vector *gpus)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (size_t i = 0; i < gpus->count; i++) {
        const char *reason = gpu_reason(arena, &gpus->items[i]);
        if (!reason)
            continue;
        buffer_separate(&text, "; ");
        buffer_printf(&text, "GPU %zu", i);
        while (i + 1 < gpus->count && text_equal(reason, gpu_reason(arena, &gpus->items[i + 1])))
            buffer_printf(&text, ",%zu", ++i);
        buffer_add(&text, ": ");
        text_append_printable(&text, reason);
    }
    return text.size ? arena_strdup(arena, text.data) : NULL;
}

const struct gpu *gpu_first_out_of_service(const gpu_vector *gpus)
{
    vector_each (gpu, gpus) {
        if (gpu_state(gpu) != GPU_IN_SERVICE)
            return gpu;
    }
    return NULL;
}

struct maybe gpu_find(const gpu_vector *gpus, const char *uuid)
{
    for (size_t i = 0; uuid && i < gpus->count; i++) {
        if (text_equal(gpus->items[i].uuid, uuid))
            return maybe_of((int64_t)i);
    }
    return (struct maybe){ 0 };
}

uint32_t gpu_link_to(const struct gpu *gpu, size_t other)
{
    return other < gpu->links.count ? gpu->links.items[other] : GPU_LINK_UNKNOWN;
}

/* NVIDIA's catalogue of Xids prescribes a reset of the GPU or of the machine for each of these. */
const char *gpu_fatal_xid(uint64_t xid)
{
    static const struct {
        uint32_t xid;
        const char *meaning;
    } fatal[] = {
        { 48, "double-bit memory error" },
        { 62, "its microcontroller has halted" },
        { 64, "memory could not be remapped" },
        { 74, "NVLink error" },
        { 79, "fallen off the bus" },
        { 95, "uncontained memory error" },
        { 119, "its firmware does not answer" },
        { 120, "firmware error" },
        { 140, "unrecovered memory error" },
        { 143, "initialisation error" },
    };
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        if (fatal[i].xid == xid)
            return fatal[i].meaning;
    }
    return NULL;
}
