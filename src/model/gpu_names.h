/* gpu_names.h: relates the types by which users name GPUs to the models that drivers report. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* "NVIDIA A100-SXM4-80GB" gives "a100", and a MIG instance gives its profile, such as "1g.10gb". Returns NULL
 * if the model has no name. */
const char *gpu_short_type(struct arena *arena, const char *model);
/* Returns the name that Slurm detects, such as "nvidia_a100-sxm4-80gb". */
const char *gpu_long_type(struct arena *arena, const char *model);
/* Returns whether every word of the type is in the model's name, as with "a100", "a100_80gb" or the long
 * type. Only a type that has its profile names a MIG instance. Either argument may be NULL. */
bool gpu_type_names_model(const char *type, const char *model);
/* A type without a digit, such as "volta" or "fast", is a site's own label, and may stand for any model. */
bool gpu_type_is_label(const char *type);
