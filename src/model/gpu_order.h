/* gpu_order.h: finds the GPUs of a job that was given only numbers, because it started before the node's
 * GPUs were known. */
#pragma once

#include "model/gpu.h"

/* Such a job's numbers count the offered GPUs in the driver's order, whatever their types, and MIG instances
 * come last. Returns a UUID for each number, or an empty list if any number has no GPU. */
string_vector gpu_order_uuids(struct arena *arena, const struct gpu_report *report,
                              const u32_vector *numbers);
