#include "model/config/site_plugins.h"

#include "base/hostlist.h"
#include "model/config/loader.h"

#include <string.h>

#define DEFAULT_BASE "/var/tmp"

bool site_plugins_set_submit(const struct assignment *to, struct error *err)
{
    struct config *config = to->record;
    const char *slash = strrchr(config->path, '/');
    int folder_size = slash ? (int)(slash + 1 - config->path) : 0;
    string_vector plugins = text_split(to->arena, to->value, ",");
    config->lua_hook = NULL;
    vector_each (plugin, &plugins) {
        if (!text_equal(text_or(text_after(*plugin, "job_submit/"), *plugin), "lua"))
            return error_set(
                err, ERR_CONFIG,
                "rota does not have the plugin %.40s; write its rule in job_submit.lua, and name only lua",
                *plugin);
        config->lua_hook = arena_printf(to->arena, "%.*sjob_submit.lua", folder_size, config->path);
    }
    return true;
}

static bool check_path(const char *path, struct error *err)
{
    return (*path == '/' && path[1]) ||
           error_set(err, ERR_CONFIG, "cannot use \"%.80s\"; give a folder's full path", path);
}

static bool set_nodes(const struct assignment *to, struct error *err)
{
    return hostlist_expand(to->arena, to->value, to->field, err);
}

static bool set_base(const struct assignment *to, struct error *err)
{
    *(const char **)to->field = NULL;
    return key_value_in(to, "none") || (check_path(to->value, err) && key_set_text(to, err));
}

static bool set_folders(const struct assignment *to, struct error *err)
{
    string_vector *folders = to->field;
    *folders = text_split(to->arena, to->value, ",");
    vector_each (folder, folders) {
        if (!check_path(*folder, err))
            return false;
    }
    return true;
}

#define LINE(function, member) .apply = (function), .offset = offsetof(struct private_folders_config, member)
static const struct key rows[] = {
    { "NodeName", LINE(set_nodes, nodes) },
    { "BasePath", LINE(set_base, base) },
    { "Dirs", LINE(set_folders, folders) },
    { "AutoBasePath", .ignored = "the folder is always made if it is missing",
      .native_values = "true,yes,false,no" },
    { "Shared", .ignored = "a job always sees the node's later mounts", .native_values = "true,yes" },
    { "EntireStepInNS", .ignored = "the Prolog and the Epilog always run outside",
      .native_values = "false,no" },
    { "InitScript,CloneNSScript,CloneNSEpilog,CloneNSScript_Wait,CloneNSEpilog_Wait",
      .refused = "rota would not run the script; do its work in the Prolog" },
};
static const struct key_table container_keys = { "job_container.conf", rows, COUNT_OF(rows) };

/* The first entry gathers the lines that name no node. A line that does name nodes starts from it. */
static bool read_container_line(struct loader *loader, const setting_vector *line, struct error *err)
{
    struct config *config = loader->config;
    struct assignment to = { .arena = loader->arena,
                             .loader = loader,
                             .record = config->private_folders.items };
    if (text_equal_nocase(line->items[0].key, "NodeName")) {
        struct private_folders_config defaults = config->private_folders.items[0];
        arena_push(loader->arena, &config->private_folders, defaults);
        to.record = &config->private_folders.items[config->private_folders.count - 1];
    }
    vector_each (setting, line) {
        if (!key_apply(&container_keys, to, setting, err))
            return false;
    }
    return true;
}

bool site_plugins_set_container(const struct assignment *to, struct error *err)
{
    struct config *config = to->record;
    config->private_folders.count = 0;
    if (!*to->value || key_value_in(to, "job_container/none,namespace/none"))
        return true;
    if (!key_value_in(to, "job_container/tmpfs,namespace/tmpfs"))
        return error_set(err, ERR_CONFIG,
                         "cannot use \"%.40s\"; write job_container/tmpfs or job_container/none", to->value);
    arena_push(to->arena, &config->private_folders,
               (struct private_folders_config){ .base = DEFAULT_BASE,
                                                .folders = text_split(to->arena, "/tmp,/dev/shm", ",") });
    const char *place = to->loader->place;
    if (!loader_read_beside(to->loader, "job_container.conf", read_container_line, err))
        return false;
    to->loader->place = place;
    return true;
}

const struct private_folders_config *site_plugins_private_folders(const struct config *config,
                                                                  const char *node)
{
    for (size_t i = config->private_folders.count; i-- > 0;) {
        const struct private_folders_config *line = &config->private_folders.items[i];
        if (!line->nodes.count || strings_contain(&line->nodes, node))
            return line->base ? line : NULL;
    }
    return NULL;
}

/* The Prolog always runs when a job gets its nodes, which is what Alloc asks for. */
bool site_plugins_set_prolog_flags(const struct assignment *to, struct error *err)
{
    (void)err;
    struct config *config = to->record;
    string_vector flags = text_split(to->arena, to->value, ",");
    config->adopts_logins = false;
    vector_each (flag, &flags) {
        /* In Slurm, X11 implies Contain. */
        if (text_equal_nocase(*flag, "Contain") || text_equal_nocase(*flag, "X11"))
            config->adopts_logins = true;
        if (!text_equal_nocase(*flag, "Contain") && !text_equal_nocase(*flag, "Alloc"))
            loader_warn(to->loader,
                        "%s=%.40s has no effect of its own; rota has only Alloc and Contain, so write those",
                        to->name, *flag);
    }
    return true;
}
