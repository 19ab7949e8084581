/* thread_set.h: a set of hardware threads, laid out as the kernel's affinity mask. A zeroed set is empty. */
#pragma once

#include "base/vector.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#define THREAD_SET_SIZE 4096

struct thread_set {
    unsigned long words[THREAD_SET_SIZE / LONG_BIT];
};

/* Declares `thread`, and sets it to each member of the set in turn. */
#define thread_set_each(thread, set) \
    for (uint32_t thread = 0; (thread = thread_set_next(set, thread)) < THREAD_SET_SIZE; thread++)

void thread_set_add(struct thread_set *set, uint32_t thread);
void thread_set_add_all(struct thread_set *set, const u32_vector *threads);
void thread_set_intersect(struct thread_set *set, const struct thread_set *other);
bool thread_set_has(const struct thread_set *set, uint32_t thread);
bool thread_set_equal(const struct thread_set *a, const struct thread_set *b);
uint32_t thread_set_count(const struct thread_set *set);
/* Returns the first member that is not below `thread`, or THREAD_SET_SIZE if there is none. */
uint32_t thread_set_next(const struct thread_set *set, uint32_t thread);
const char *thread_set_list(struct arena *arena, const struct thread_set *set); /* As in "0-3,8". */
const char *thread_set_mask(struct arena *arena, const struct thread_set *set); /* As in "0x10f". */

/* These functions get and set a thread's affinity. A `thread` of 0 means the caller. */
bool thread_set_get_affinity(pid_t thread, struct thread_set *set);
bool thread_set_bind(pid_t thread, const struct thread_set *set);
