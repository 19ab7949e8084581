#include "cluster/config_file.h"

#include "base/size.h"
#include "os/text_file.h"
#include "os/users.h"

#include <glob.h>

#define MAX_CONFIG_BYTES (64 * MIB)

static bool read_file(void *context, const char *path, struct buffer *out, struct error *err)
{
    (void)context;
    return text_file_read(path, MAX_CONFIG_BYTES, out, err);
}

static void match_files(void *context, struct arena *arena, const char *pattern, string_vector *paths)
{
    (void)context;
    glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        arena_push(arena, paths, arena_strdup(arena, found.gl_pathv[i]));
    globfree(&found);
}

static bool find_group(void *context, const char *name, uint32_t *gid)
{
    (void)context;
    return group_find(name, gid);
}

static void find_operators(struct config *config)
{
    struct arena *arena = &config->arena;
    string_vector names = text_split(arena, config->operators, ", ");
    vector_each (name, &names) {
        const char *group = text_after(*name, "@");
        uint32_t id;
        if (group ? group_find(group, &id) : user_find(*name, &id))
            arena_push(arena, group ? &config->operator_gids : &config->operator_uids, id);
        else
            arena_push(arena, &config->warnings,
                       arena_printf(arena, "%s: Operators names %s, which this host does not know",
                                    config->path, *name));
    }
}

struct config *config_file_load(const char *path, struct error *err)
{
    return config_file_review(path, NULL, err);
}

struct config *config_file_review(const char *path, struct config_review *review, struct error *err)
{
    const struct config_source source = { read_file, match_files, find_group, NULL, review };
    struct config *config = config_load(path, &source, err);
    if (config)
        find_operators(config);
    return config;
}
