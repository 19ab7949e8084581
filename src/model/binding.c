#include "model/binding.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_THREAD = 4095,
    MAX_LIST = 4096,
};

bool cpu_hint_parse(const char *text, enum cpu_hint *hint, struct error *err)
{
    static const char *const names[] = {
        [HINT_MULTITHREAD] = "multithread",
        [HINT_NOMULTITHREAD] = "nomultithread",
        [HINT_COMPUTE_BOUND] = "compute_bound",
        [HINT_MEMORY_BOUND] = "memory_bound",
    };
    for (*hint = HINT_MULTITHREAD; *hint < COUNT_OF(names); (*hint)++) {
        if (text_equal_nocase(text, names[*hint]))
            return true;
    }
    *hint = HINT_NONE;
    return error_set(err, ERR_INVALID,
                     "unrecognized --hint argument \"%.40s\"; give compute_bound, memory_bound, "
                     "multithread or nomultithread",
                     text);
}

static bool parse_mask(struct arena *arena, const char *text, u32_vector *threads)
{
    const char *digits = text_or(text_after_nocase(text, "0x"), text);
    size_t length = strlen(digits);
    for (uint32_t i = 0; i < length; i++) {
        char digit[] = { digits[length - 1 - i], '\0' };
        if (!isxdigit((unsigned char)*digit) || i > MAX_THREAD / 4)
            return false;
        for (uint32_t bit = 0; bit < 4; bit++) {
            if (strtol(digit, NULL, 16) >> bit & 1)
                arena_push(arena, threads, 4 * i + bit);
        }
    }
    return threads->count;
}

static bool parse_number(struct arena *arena, const char *text, u32_vector *threads)
{
    char *end;
    unsigned long thread = strtoul(text, &end, text_after_nocase(text, "0x") ? 16 : 10);
    arena_push(arena, threads, (uint32_t)thread);
    return isdigit((unsigned char)*text) && !*end && thread <= MAX_THREAD;
}

bool binding_list_add(struct arena *arena, const char *word, bool is_mask, binding_list *list)
{
    char *entry = arena_strdup(arena, word), *star = strchr(entry, '*');
    uint32_t repeats = 1;
    if (star) {
        *star = '\0';
        if (!number_parse_u32(star + 1, &repeats))
            return false;
    }
    u32_vector threads = { 0 };
    if (!repeats || repeats > MAX_LIST - list->count ||
        !(is_mask ? parse_mask : parse_number)(arena, entry, &threads))
        return false;
    while (repeats--)
        arena_push(arena, list, threads);
    return true;
}

static bool take_keyword(const char *word, struct cpu_binding *binding)
{
    static const struct {
        const char *names;
        enum bind_kind kind;
    } kinds[] = {
        { "no,none", BIND_NONE },
        { "thread,threads", BIND_THREADS },
        { "core,cores,rank", BIND_CORES },
        { "socket,sockets", BIND_SOCKETS },
        { "ldom,ldoms,rank_ldom", BIND_NUMA_NODES },
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_list_has(kinds[i].names, word)) {
            binding->kind = kinds[i].kind;
            return true;
        }
    }
    if (!text_list_has("q,quiet,v,verbose", word))
        return false;
    binding->verbose = *word == 'v';
    return true;
}

bool cpu_binding_parse(struct arena *arena, const char *text, struct cpu_binding *binding, struct error *err)
{
    *binding = (struct cpu_binding){ 0 };
    bool is_mask = false;
    string_vector words = text_split(arena, text, ",");
    vector_each (word, &words) {
        const char *mask = text_after(*word, "mask_cpu:");
        const char *first = text_or(mask, text_after(*word, "map_cpu:"));
        if (first) {
            *binding = (struct cpu_binding){ .kind = BIND_LIST, .verbose = binding->verbose };
            is_mask = mask;
        }
        if (!take_keyword(*word, binding) &&
            (binding->kind != BIND_LIST ||
             !binding_list_add(arena, text_or(first, *word), is_mask, &binding->list)))
            return error_set(
                err, ERR_INVALID,
                "unrecognized --cpu-bind argument \"%.40s\"; give none, threads, cores, sockets, "
                "ldoms, map_cpu:LIST or mask_cpu:LIST, with quiet or verbose",
                *word);
    }
    return true;
}
