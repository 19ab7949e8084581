/* gpu_text.h: words GPUs and their figures, for findings and for the views of usage. */
#pragma once

#include "base/text.h"
#include "model/usage.h"

const char *gpu_text_name(struct arena *arena, const struct gpu_use *gpu); /* "GPU 3 on n1" */
/* Returns an option such as "--gpu-mem=20G", for at least this much. */
struct short_text gpu_text_memory_option(uint64_t bytes);
struct short_text gpu_text_energy(uint64_t millijoules); /* "850 J", "12 Wh", "3.4 kWh" */
