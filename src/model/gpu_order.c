#include "model/gpu_order.h"

string_vector gpu_order_uuids(struct arena *arena, const struct gpu_report *report, const u32_vector *numbers)
{
    string_vector offered = { 0 }, uuids = { 0 };
    for (int instances = 0; instances <= 1; instances++) {
        vector_each (gpu, &report->gpus) {
            if (gpu->uuid && !gpu->is_withheld && (gpu->parent != NULL) == instances)
                arena_push(arena, &offered, gpu->uuid);
        }
    }
    vector_each (number, numbers) {
        if (*number >= offered.count)
            return (string_vector){ 0 };
        arena_push(arena, &uuids, offered.items[*number]);
    }
    return uuids;
}
