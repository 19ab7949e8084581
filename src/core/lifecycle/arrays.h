/* arrays.h: the functions of arrays.c. */
#pragma once

#include "core/lifecycle/state.h"

struct live_array *arrays_add(struct core *core, const struct array *record);
/* For when a stored record was damaged. The first keeps the array from counting as a success. The second
 * gives a member whose array is missing one that has just the live tasks. */
void arrays_mark_damaged(struct live_array *array);
void arrays_reconstruct(struct core *core, const struct job *member);
void arrays_remove(struct core *core, struct live_array *array);
void arrays_free_all(struct core *core);
struct array arrays_export(const struct live_array *array, struct arena *arena);
/* The job that has just the block's tasks that are `wanted`: the block itself, a new job, or NULL. */
struct live_job *arrays_split(struct core *core, struct live_job *block, const struct ranges *wanted);
bool arrays_has_any(const struct live_job *member, const struct ranges *tasks);
/* Puts as many parked members back in line as the throttle has room for. */
void arrays_unpark(struct core *core, struct live_array *array);
