#include "node/confine/found_gpu.h"

#include "base/text.h"

#include <stdlib.h>

RECORD_TYPE(found_gpu, FIELD_IN_PLACE(found_gpu, gpu, gpu), FIELD_IN_PLACE(found_gpu, device, gpu_device),
            FIELD(found_gpu, near_threads), FIELD(found_gpu, is_in_mig_mode));
RECORD_TYPE(found_gpus, FIELD_VECTOR_OF(found_gpus, list, found_gpu), FIELD(found_gpus, nvidia_failure));

void found_gpu_add(struct arena *arena, found_gpu_vector *list, struct found_gpu found)
{
    found.gpu.uuid = found.device.uuid;
    found.gpu.parent = found.device.parent;
    found.gpu.vendor = found.device.vendor;
    found.gpu.model = found.device.model;
    found.gpu.memory_bytes = found.device.memory_bytes;
    arena_push(arena, list, found);
}

bool found_gpu_is_visible(const char *variable, struct maybe index, const char *uuid)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *visible = getenv(variable);
    string_vector names = text_split(&arena, visible, ", ");
    vector_each (name, &names) {
        uint32_t number;
        if (number_parse_u32(*name, &number) ? maybe_or(index, -1) == number
                                             : text_after(uuid, *name) != NULL)
            return true;
    }
    return !visible;
}
