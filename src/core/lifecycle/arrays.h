/* arrays.h: job arrays.
 *
 * An array's members are live jobs of two kinds. A block is one job that stands for many pending tasks. A
 * single task is split from its block when it starts, or when a command or a dependency treats it differently
 * from the rest. The last task to leave the first block keeps the array's id. */
#pragma once

#include "core/lifecycle/state.h"

struct live_array *arrays_add(struct core *core, const struct array *record);
/* Keeps an array from counting as a success, because one of its stored records was damaged. */
void arrays_mark_damaged(struct live_array *array);
/* If a restored member's array has no stored record, makes an array that holds just the live tasks. */
void arrays_reconstruct(struct core *core, const struct job *member);
void arrays_remove(struct core *core, struct live_array *array);
void arrays_free_all(struct core *core);
/* Returns a job that holds exactly those tasks of the block that are in `wanted`. That is the block itself if
 * all of its tasks are wanted, a new job if some are, and NULL if none is. */
struct live_job *arrays_split(struct core *core, struct live_job *block, const struct ranges *wanted);
bool arrays_has_any(const struct live_job *member, const struct ranges *tasks);
/* Appends the ids of the members that have any of the tasks, or of all members if `tasks` is NULL. */
void arrays_find_members(const struct live_array *array, const struct ranges *tasks, u64_vector *ids);
/* Puts parked members back in the queue, as many as the array's throttle would now let start. */
void arrays_unpark(struct core *core, struct live_array *array);
/* Counts a failed task. If that reaches `max_fails`, the array's waiting members are marked for review. */
void arrays_count_fail(struct core *core, struct live_array *array, uint32_t max_fails);
/* Returns whether a pending job must not start, because its array has reached --max-fails. A task that has
 * been requeued still runs. */
bool arrays_gives_up_on(const struct live_job *job);
