#include "model/parallel_environment.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

#define DEFAULT_NAMES                                                                               \
    "smp,openmp,omp,threads,threaded,shm,shared,sharedmem,multicore,make,mpi:fill_up,orte:fill_up," \
    "openmpi:fill_up,ompi:fill_up,mpich:fill_up,impi:fill_up,mpi-rr:round_robin"

static const char *const rule_names[] = {
    [ALLOCATE_ONE_HOST] = "pe_slots",
    [ALLOCATE_FILL_UP] = "fill_up",
    [ALLOCATE_ROUND_ROBIN] = "round_robin",
};

static bool parse_rule(const char *text, struct parallel_environment *environment)
{
    for (size_t rule = 0; rule < COUNT_OF(rule_names); rule++) {
        environment->rule = (enum allocation_rule)rule;
        if (text_equal(text + (*text == '$'), rule_names[rule]))
            return true;
    }
    environment->rule = ALLOCATE_FIXED;
    return number_parse_u32(text, &environment->slots_per_host) && environment->slots_per_host;
}

bool parallel_environments_parse(struct arena *arena, const char *text, parallel_environment_vector *list,
                                 struct error *err)
{
    string_vector items = text_split(arena, text_or(text, DEFAULT_NAMES), ",");
    vector_each (item, &items) {
        char *rule = arena_strdup(arena, *item);
        struct parallel_environment environment = { .name = strsep(&rule, ":") };
        if (!*environment.name || (rule && !parse_rule(rule, &environment)))
            return error_set(err, ERR_CONFIG,
                             "cannot use \"%.60s\"; write NAME:RULE, where the rule is pe_slots, fill_up, "
                             "round_robin or a number of slots for each host",
                             *item);
        arena_push(arena, list, environment);
    }
    return true;
}

const char *parallel_environment_rule(struct arena *arena, const struct parallel_environment *environment)
{
    if (environment->rule == ALLOCATE_FIXED)
        return arena_printf(arena, "%u", environment->slots_per_host);
    return arena_printf(arena, "$%s", rule_names[environment->rule]);
}
