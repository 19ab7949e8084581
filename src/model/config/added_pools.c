/* added_pools.c: adds the pools from `rota pool add` to a configuration that is in use. */
#include "model/config/loader.h"

#define COPY_ITEMS(arena, vector)                                                                            \
    do {                                                                                                     \
        if ((vector)->count)                                                                                 \
            (vector)->items = arena_copy(arena, (vector)->items, (vector)->count * sizeof *(vector)->items); \
        (vector)->capacity = (vector)->count;                                                                \
    } while (0)

static bool read_added(struct loader *loader, const char *name, const string_vector *settings,
                       struct error *err)
{
    struct arena *arena = loader->arena;
    setting_vector line = { 0 };
    arena_push(arena, &line, (struct setting){ "PoolName", arena_strdup(arena, name) });
    vector_each (setting, settings) {
        struct setting parts;
        if (!setting_split(arena, *setting, &parts, err))
            return false;
        arena_push(arena, &line, parts);
    }
    for (size_t i = 0; i < loader->config->nodes.count; i++)
        map_put_text(&loader->declared_nodes, loader->config->nodes.items[i].name,
                     arena_copy(arena, &(struct declared_node){ i, "the configuration" },
                                sizeof(struct declared_node)));
    return node_pools_read_line(loader, &line, err) && node_pools_finish(loader, err);
}

bool config_add_pool(struct config *config, const char *name, const string_vector *settings,
                     struct error *err)
{
    /* The work is done on copies, so that a refusal changes nothing and the file's own lists survive. */
    struct config trial = *config;
    struct loader loader = { .config = &trial, .arena = &config->arena, .place = "rota pool add" };
    COPY_ITEMS(&config->arena, &trial.nodes);
    COPY_ITEMS(&config->arena, &trial.partitions);
    COPY_ITEMS(&config->arena, &trial.pools);
    trial.warnings = (string_vector){ 0 };
    bool added = read_added(&loader, name, settings, err);
    map_free(&loader.declared_nodes, NULL);
    if (!added)
        return false;
    if (!config->as_written)
        config->as_written = arena_copy(&config->arena, config, sizeof *config);
    config->nodes = trial.nodes;
    config->partitions = trial.partitions;
    config->pools = trial.pools;
    return true;
}

void config_drop_added_pools(struct config *config)
{
    if (!config->as_written)
        return;
    config->nodes = config->as_written->nodes;
    config->partitions = config->as_written->partitions;
    config->pools = config->as_written->pools;
}
