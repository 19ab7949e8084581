/* resource_alias.h: reads ResourceAlias, which says what other sites' names for resources and features mean
 * on this cluster, as in "ram_per_core:h_vmem,skylake:fast,tmpfs:none". */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* A name with this meaning is a label: it is accepted with a warning, and has no effect. */
#define RESOURCE_ALIAS_NONE "none"

struct resource_alias {
    const char *name, *meaning;
};

typedef VECTOR(struct resource_alias) resource_alias_vector;

/* A NULL text has no aliases. */
bool resource_aliases_parse(struct arena *arena, const char *text, resource_alias_vector *aliases,
                            struct error *err);
/* Returns what the name means, which is the name itself if it has no alias. */
const char *resource_alias_meaning(const resource_alias_vector *aliases, const char *name);
