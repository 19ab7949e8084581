/* gpu_inspection.h: one look at all of the machine's GPUs: which there are, what is wrong with them, and who
 * uses them outside rota. An inspection can block for seconds. */
#pragma once

#include "node/confine/found_gpu.h"

/* Returns whether a job has held the GPU at any time since the inspection began. */
typedef bool gpu_inspection_holding(const char *uuid);

/* `earlier` is the previous inspection. The result is in the arena. */
struct found_gpus gpu_inspection_take(struct arena *arena, const struct found_gpus *earlier, bool has_nvml,
                                      gpu_inspection_holding *is_held);
/* Marks the GPUs that have raised a fatal Xid since the last call. Returns whether there were any. */
bool gpu_inspection_note_xids(found_gpu_vector *list);
