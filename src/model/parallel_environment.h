/* parallel_environment.h: defines how the slots of Grid Engine's "-pe NAME N" are distributed over hosts. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum allocation_rule {
    ALLOCATE_ONE_HOST,
    ALLOCATE_FILL_UP,
    ALLOCATE_ROUND_ROBIN,
    ALLOCATE_FIXED,
};

struct parallel_environment {
    const char *name;
    enum allocation_rule rule;
    uint32_t slots_per_host; /* Only ALLOCATE_FIXED uses this. */
};

typedef VECTOR(struct parallel_environment) parallel_environment_vector;

/* Appends each NAME[:RULE] of a list such as "smp,mpi:fill_up,mpi8:8". A NULL list gives the default
 * names. */
bool parallel_environments_parse(struct arena *arena, const char *text, parallel_environment_vector *list,
                                 struct error *err);
/* Returns the rule as qconf shows it, such as "$pe_slots" or a number. */
const char *parallel_environment_rule(struct arena *arena, const struct parallel_environment *environment);
