/* machine_load.h: the figures that listings derive from a machine's load. */
#pragma once

#include "model/node.h"

static inline double machine_load_average(const struct machine_load *load)
{
    return load->load_hundredths / 100.0;
}

/* The file cache does not count as used. */
static inline uint64_t machine_load_used_bytes(const struct machine_load *load)
{
    return load->memory_bytes - MIN(load->available_bytes, load->memory_bytes);
}
