#include "node/confine/thread_set.h"

#include "base/buffer.h"

#include <sched.h>
#include <string.h>

void thread_set_add(struct thread_set *set, uint32_t thread)
{
    if (thread < THREAD_SET_SIZE)
        set->words[thread / LONG_BIT] |= 1UL << thread % LONG_BIT;
}

void thread_set_add_all(struct thread_set *set, const u32_vector *threads)
{
    vector_each (thread, threads)
        thread_set_add(set, *thread);
}

void thread_set_intersect(struct thread_set *set, const struct thread_set *other)
{
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        set->words[i] &= other->words[i];
}

bool thread_set_has(const struct thread_set *set, uint32_t thread)
{
    return thread < THREAD_SET_SIZE && set->words[thread / LONG_BIT] >> thread % LONG_BIT & 1;
}

bool thread_set_equal(const struct thread_set *a, const struct thread_set *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

uint32_t thread_set_count(const struct thread_set *set)
{
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        count += (uint32_t)__builtin_popcountl(set->words[i]);
    return count;
}

uint32_t thread_set_next(const struct thread_set *set, uint32_t thread)
{
    for (; thread < THREAD_SET_SIZE; thread += LONG_BIT - thread % LONG_BIT) {
        unsigned long rest = set->words[thread / LONG_BIT] >> thread % LONG_BIT;
        if (rest)
            return thread + (uint32_t)__builtin_ctzl(rest);
    }
    return THREAD_SET_SIZE;
}

/* ranges.h is not used here, because it writes strides, which the kernel would read differently. */
const char *thread_set_list(struct arena *arena, const struct thread_set *set)
{
    AUTO_BUFFER struct buffer list = { 0 };
    thread_set_each (thread, set) {
        if (!thread_set_has(set, thread - 1)) {
            buffer_separate(&list, ",");
            buffer_printf(&list, "%u", thread);
        } else if (!thread_set_has(set, thread + 1)) {
            buffer_printf(&list, "-%u", thread);
        }
    }
    return arena_strdup(arena, buffer_text(&list));
}

const char *thread_set_mask(struct arena *arena, const struct thread_set *set)
{
    AUTO_BUFFER struct buffer digits = { 0 };
    for (size_t i = COUNT_OF(set->words); i--;) {
        if (digits.size || set->words[i] || !i)
            buffer_printf(&digits, "%0*lx", digits.size ? LONG_BIT / 4 : 1, set->words[i]);
    }
    return arena_printf(arena, "0x%s", digits.data);
}

bool thread_set_get_affinity(pid_t thread, struct thread_set *set)
{
    return sched_getaffinity(thread, sizeof *set, (cpu_set_t *)set) == 0;
}

bool thread_set_bind(pid_t thread, const struct thread_set *set)
{
    return sched_setaffinity(thread, sizeof *set, (const cpu_set_t *)set) == 0;
}
