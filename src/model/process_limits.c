#include "model/process_limits.h"

#include "base/text.h"

#include <sys/resource.h>

static const char *const names[] = {
    [RLIMIT_AS] = "AS",         [RLIMIT_CORE] = "CORE",   [RLIMIT_CPU] = "CPU",
    [RLIMIT_DATA] = "DATA",     [RLIMIT_FSIZE] = "FSIZE", [RLIMIT_MEMLOCK] = "MEMLOCK",
    [RLIMIT_NOFILE] = "NOFILE", [RLIMIT_NPROC] = "NPROC", [RLIMIT_RSS] = "RSS",
    [RLIMIT_STACK] = "STACK",
};

static uint32_t named_by(const char *name)
{
    uint32_t set = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i] && (text_equal_nocase(name, "ALL") || text_equal_nocase(name, names[i])))
            set |= 1U << i;
    }
    return set;
}

uint32_t process_limits_all(void)
{
    return named_by("ALL");
}

bool process_limits_parse(const char *text, uint32_t *set, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector words = text_split(&arena, text, ",");
    *set = 0;
    vector_each (word, &words) {
        const char *name = text_or(text_after_nocase(*word, "RLIMIT_"), *word);
        if (!named_by(name) && !text_equal_nocase(name, "NONE"))
            return error_set(err, ERR_INVALID,
                             "Bad rlimit name: %.40s; give ALL, NONE, or some of AS, CORE, CPU, DATA, FSIZE, "
                             "MEMLOCK, NOFILE, NPROC, RSS and STACK",
                             *word);
        *set |= named_by(name);
    }
    return true;
}

const char *process_limits_text(struct arena *arena, uint32_t set)
{
    string_vector chosen = { 0 };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i] && set & 1U << i)
            arena_push(arena, &chosen, names[i]);
    }
    return !set ? "NONE" : set == process_limits_all() ? "ALL" : text_join(arena, &chosen, ",");
}
