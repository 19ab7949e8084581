#include "model/config/loader.h"

#include "base/size.h"
#include "model/config/syntax.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_INCLUDE_DEPTH = 16,
};

RECORD_TYPE(setting, FIELD(setting, key), FIELD(setting, value));

static const struct config defaults = {
    .cluster_name = "rota",
    .policy = { .backfills = true,
                .backfill_depth = 1,
                .size_delay_s = INT64_C(24) * 3600,
                .fair_share_delay_s = INT64_C(12) * 3600,
                .half_life_s = INT64_C(7) * 24 * 3600,
                .submit_hook_timeout_s = 5 },
    .network.max_wait_s = 300,
    .first_job_id = 1,
    .max_array_size = 1000001,
    .max_job_count = 5000000,
    .max_jobs_per_user = 1000000,
    .max_queued_bytes_per_user = 2048 * MIB,
    .max_stored_bytes_per_user = 10240 * MIB,
    .max_script_bytes = 4 * MIB,
    .min_job_age_s = 300,
    .kill_wait_s = 30,
    .stall_time_s = 600,
    .lease_s = 120,
    .max_node_losses = 3,
    .allows_user_nodes = true,
    .certificate_life_s = 180 * 24 * 3600,
    .health_timeout_s = 60,
    .requeue_by_default = true,
    .mail_program = "/usr/bin/mail",
};

/* A line's first key says what the line declares. Any other line holds settings of the whole cluster. */
static const struct line_kind {
    const char *key;
    line_handler *read;
} line_kinds[] = {
    { "NodeName", nodes_read_line },      { "NodeSet", nodes_read_set },
    { "DownNodes", nodes_read_down },     { "PartitionName", partitions_read_line },
    { "PoolName", node_pools_read_line },
};

static const struct line_kind *find_line_kind(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(line_kinds); i++) {
        if (text_equal_nocase(key, line_kinds[i].key))
            return &line_kinds[i];
    }
    return NULL;
}

bool loader_apply(struct loader *loader, const struct key_table *table, void *record,
                  const setting_vector *line, struct error *err)
{
    struct assignment to = { .arena = loader->arena, .loader = loader, .record = record };
    for (size_t i = 1; i < line->count; i++) {
        if (!key_apply(table, to, &line->items[i], err))
            return false;
    }
    return true;
}

static bool read_file(struct loader *loader, const char *path, line_handler *handle, struct error *err);

/* Replaces %c with the cluster's name, and puts a relative path below the folder of the including file. */
static const char *complete_path(struct loader *loader, const char *including, const char *written)
{
    AUTO_BUFFER struct buffer path = { 0 };
    const char *slash = strrchr(including, '/');
    if (slash && *written != '/')
        buffer_append(&path, including, (size_t)(slash + 1 - including));
    for (const char *mark; (mark = strstr(written, "%c")); written = mark + 2)
        buffer_printf(&path, "%.*s%s", (int)(mark - written), written, loader->config->cluster_name);
    return arena_printf(loader->arena, "%s%s", buffer_text(&path), written);
}

static bool include(struct loader *loader, const char *written, line_handler *handle, struct error *err)
{
    const char *path = complete_path(loader, loader->open_files.items[loader->open_files.count - 1], written);
    if (!strpbrk(written, "*?["))
        return read_file(loader, path, handle, err);
    string_vector matches = { 0 };
    loader->source->match(loader->source->context, loader->arena, path, &matches);
    if (!matches.count)
        loader_warn(loader, "Include has no effect: no file matches %s", path);
    const char *place = loader->place;
    vector_each (match, &matches) {
        loader->place = place;
        if (!read_file(loader, *match, handle, err))
            return false;
    }
    return true;
}

static bool handle_main_line(struct loader *loader, const setting_vector *line, struct error *err)
{
    for (size_t i = 1; i < line->count; i++) {
        if (find_line_kind(line->items[i].key))
            return error_set(err, ERR_CONFIG, "%s must start a line; break the line before it",
                             line->items[i].key);
    }
    const struct line_kind *kind = find_line_kind(line->items[0].key);
    return (kind ? kind->read : cluster_read_line)(loader, line, err);
}

static bool read_line(struct loader *loader, const char *text, line_handler *handle, struct error *err)
{
    const char *included = line_included_path(loader->arena, text);
    if (included)
        return include(loader, included, handle, err);
    setting_vector line = { 0 };
    return line_split(loader->arena, text, &line, err) && (!line.count || handle(loader, &line, err));
}

static bool read_file(struct loader *loader, const char *path, line_handler *handle, struct error *err)
{
    /* The limit on depth catches a loop whose paths are spelled differently each time round. */
    if (strings_contain(&loader->open_files, path) || loader->open_files.count == MAX_INCLUDE_DEPTH)
        return error_set(err, ERR_CONFIG, "including %s makes a loop, or nests over %d deep; remove the line",
                         path, MAX_INCLUDE_DEPTH);
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_BUFFER struct buffer line = { 0 };
    if (!loader->source->read(loader->source->context, path, &text, err))
        return false;
    arena_push(loader->arena, &loader->open_files, path);
    for (struct line_reader reader = line_reader_start(buffer_bytes(&text)); reader.at < reader.end;) {
        bool readable = line_read(&reader, &line, err);
        loader->place = arena_printf(loader->arena, "%s:%u", path, reader.line_number);
        if (!readable || !read_line(loader, buffer_text(&line), handle, err))
            return false;
    }
    loader->open_files.count--;
    return true;
}

bool loader_read_beside(struct loader *loader, const char *name, line_handler *handle, struct error *err)
{
    if (!loader->config->path)
        return true;
    const char *path = complete_path(loader, loader->config->path, name);
    AUTO_BUFFER struct buffer text = { 0 };
    struct error failure = { 0 };
    bool is_missing = !loader->source->read(loader->source->context, path, &text, &failure) &&
                      failure.system_errno == ENOENT;
    return is_missing || read_file(loader, path, handle, err);
}

struct config *config_load(const char *path, const struct config_source *source, struct error *err)
{
    struct config *config = xmalloc(sizeof *config);
    *config = defaults;
    config->path = arena_strdup(&config->arena, path);
    struct loader loader = {
        .config = config,
        .arena = &config->arena,
        .source = source,
        .node_defaults.node.weight = 1,
        .partition_defaults.tier = 1,
    };
    bool loaded = (!path || read_file(&loader, path, handle_main_line, err)) && nodes_finish(&loader, err) &&
                  partitions_finish(&loader, err) && node_pools_finish(&loader, err) &&
                  power_saving_finish(&loader, err) && policy_finish(&loader, err) &&
                  topology_finish(&loader, err) && gres_conf_finish(&loader, err) &&
                  cgroup_conf_finish(&loader, err);
    map_free(&loader.declared_nodes, NULL);
    if (loader.harmless.count)
        arena_push(loader.arena, &config->warnings,
                   arena_printf(loader.arena, "%s: these keys are harmless, and not needed: %s", config->path,
                                text_join(loader.arena, &loader.harmless, ", ")));
    if (loaded)
        return config;
    if (loader.place)
        error_prefix(err, "%s", loader.place);
    err->code = ERR_CONFIG;
    config_free(config);
    return NULL;
}

void config_free(struct config *config)
{
    if (config)
        arena_free(&config->arena);
    free(config);
}
