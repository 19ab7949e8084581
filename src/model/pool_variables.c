#include "model/pool_variables.h"

#include "base/duration.h"
#include "base/size.h"

void pool_variables_inherit(struct variables *variables, char *const *inherited)
{
    for (char *const *entry = inherited; *entry; entry++) {
        if (!text_after(*entry, "ROTA_"))
            variables_put(variables, *entry);
    }
}

void pool_variables_add_pool(struct variables *variables, const struct node_pool *pool)
{
    vector_each (variable, &pool->variables)
        variables_put(variables, arena_strdup(variables->arena, *variable));
    variables_set(variables, "ROTA_POOL", pool->name);
    if (pool->lifetime_s < DURATION_UNLIMITED)
        variables_set_number(variables, "ROTA_POOL_LIFETIME", (uint64_t)pool->lifetime_s);
    if (pool->idle_s < DURATION_UNLIMITED && node_pool_is_queued(pool))
        variables_set_number(variables, "ROTA_POOL_IDLETIME", (uint64_t)pool->idle_s);
}

void pool_variables_add_size(struct variables *variables, const struct node_config *node)
{
    const struct hardware *shape = &node->hardware;
    AUTO_BUFFER struct buffer gres = { 0 };
    gres_format(&shape->gres, &gres);
    variables_set_number(variables, "ROTA_NODE_CPUS", shape->cpus);
    variables_set_number(variables, "ROTA_NODE_MEMORY_MB", shape->memory_bytes / MIB);
    variables_set_number(variables, "ROTA_NODE_GPUS", gres_count(&shape->gres, "gpu", NULL));
    variables_set(variables, "ROTA_NODE_GRES", buffer_text(&gres));
    variables_set(variables, "ROTA_NODE_FEATURES", text_or(node->features, ""));
}

bool pool_variables_affect_pilots(const string_vector *changes)
{
    static const char *const keys[] = { "Provider",
                                        "Options",
                                        "Lifetime",
                                        "Setup",
                                        "Program",
                                        "PilotNodes",
                                        "ParallelEnvironment",
                                        "CPUs",
                                        "Sockets",
                                        "CoresPerSocket",
                                        "ThreadsPerCore",
                                        "RealMemory",
                                        "Gres" };
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        found |= pool_settings_get(changes, keys[i]) != NULL;
    return found;
}
