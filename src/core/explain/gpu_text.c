#include "core/explain/gpu_text.h"

#include "base/size.h"
#include "core/explain/format.h"

const char *gpu_text_name(struct arena *arena, const struct gpu_use *gpu)
{
    return arena_printf(arena, "GPU %u on %s", gpu->index, text_or(gpu->node, "its node"));
}

struct short_text gpu_text_memory_option(uint64_t bytes)
{
    return short_text_printf("--gpu-mem=%" PRIu64 "G", number_divide_up(bytes, GIB));
}

struct short_text gpu_text_energy(uint64_t millijoules)
{
    double watt_hours = (double)millijoules / 3.6e6;
    if (watt_hours < 1)
        return short_text_printf("%" PRIu64 " J", millijoules / 1000);
    return watt_hours < 1000 ? short_text_printf("%s Wh", format_decimal(watt_hours).text)
                             : short_text_printf("%s kWh", format_decimal(watt_hours / 1000).text);
}
