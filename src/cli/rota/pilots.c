#include "cli/rota/pilots.h"

#include "base/duration.h"
#include "model/pool_variables.h"
#include "os/captured.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ANSWER_BYTES = 64 * 1024,
    MAX_LOG_BYTES = 64 * 1024 * 1024,
};

/* Reads the settings as the controller will, and gives the provider's variables for them. */
static bool describe(struct arena *arena, const char *name, string_vector settings, struct node_pool *pool,
                     struct variables *variables, struct error *err)
{
    /* Only the controller knows the partitions. */
    if (pool_settings_get(&settings, "Partitions"))
        settings = pool_settings_merge(
            arena, &settings, &(string_vector){ .items = (const char *[]){ "Partitions=" }, .count = 1 });
    struct config *config = config_load(NULL, NULL, err);
    bool valid = config && config_add_pool(config, name, &settings, err);
    if (valid) {
        *pool = *(struct node_pool *)record_copy(arena, &node_pool_type, config_find_pool(config, name));
        pool_variables_inherit(variables, environ);
        pool_variables_add_pool(variables, pool);
        pool_variables_add_size(variables, &config->nodes.items[config->nodes.count - 1]);
    }
    config_free(config);
    return valid;
}

/* Returns what the provider printed. */
static const char *call(const struct node_pool *pool, const char *verb, const struct variables *variables,
                        struct error *err)
{
    struct arena *arena = variables->arena;
    const char *words[] = { program_helper_path(arena, "providers/call"), pool->provider, verb,
                            arena_printf(arena, "%" PRId64, pool->call_timeout_s), NULL };
    AUTO_CLOSE int out = captured_open(), errors = captured_open();
    pid_t pid = spawn(
        &(struct spawn){ words, variables_finish(variables), SPAWN_FDS(SPAWN_DEV_NULL, out, errors) }, err);
    int status = 0;
    if (pid < 0)
        return NULL;
    spawn_await(pid, SPAWN_NO_TIMEOUT, &status);
    if (!status)
        return captured_read(arena, out, MAX_ANSWER_BYTES);
    string_vector lines = text_split(arena, captured_read(arena, errors, MAX_ANSWER_BYTES), "\r\n");
    error_fill(err, ERR_CONFIG,
               "a pilot of pool %s was not accepted (%.500s); change the settings, or skip this test with "
               "--no-check",
               pool->name, lines.count ? text_join(arena, &lines, "; ") : "the scheduler gave no answer");
    return NULL;
}

static bool names_cpus(const string_vector *settings)
{
    return pool_settings_get(settings, "CPUs") || pool_settings_get(settings, "Sockets") ||
           pool_settings_get(settings, "CoresPerSocket");
}

static bool should_take(const char *found, const string_vector *given, const struct node_pool *pool)
{
    int64_t limit_s;
    const char *limit = text_after(found, "Lifetime=");
    if (!strchr(found, '=') || pool_settings_get(given, found))
        return false;
    if (limit)
        return duration_parse(limit, &limit_s, &(struct error){ 0 }) && limit_s < pool->lifetime_s;
    /* A pool that names its CPUs may want only a part of each node, and so gets no GPUs that it has not asked
     * for. */
    return text_after(found, "RealMemory=") || !names_cpus(given);
}

static bool add_missing(struct arena *arena, const char *name, const string_vector *given,
                        string_vector *changes, struct error *err)
{
    bool has_cpus = names_cpus(given), has_memory = pool_settings_get(given, "RealMemory");
    string_vector stand_ins = { 0 };
    if (!has_cpus)
        arena_push(arena, &stand_ins, "CPUs=1");
    if (!has_memory)
        arena_push(arena, &stand_ins, "RealMemory=1");
    struct node_pool pool;
    struct variables variables = { arena };
    if (!describe(arena, name, pool_settings_merge(arena, given, &stand_ins), &pool, &variables, err))
        return false;
    if (!has_cpus)
        variables_unset(&variables, "ROTA_NODE_CPUS");
    if (!has_memory)
        variables_unset(&variables, "ROTA_NODE_MEMORY_MB");
    const char *answer = call(&pool, "size", &variables, err);
    string_vector lines = text_split(arena, answer, "\n");
    vector_each (line, &lines) {
        if (should_take(*line, given, &pool))
            arena_push(arena, changes, *line);
    }
    return answer || !stand_ins.count;
}

bool pilots_check(struct arena *arena, const char *name, const string_vector *present, string_vector *changes,
                  struct error *err)
{
    string_vector given = pool_settings_merge(arena, present, changes);
    struct node_pool pool = { .provider = text_or(pool_settings_get(&given, "Provider"), "") };
    struct variables variables = { arena };
    if (!node_pool_is_queued(&pool) || pool_settings_get(&given, "Nodes"))
        return true;
    return add_missing(arena, name, &given, changes, err) &&
           describe(arena, name, pool_settings_merge(arena, present, changes), &pool, &variables, err) &&
           call(&pool, "check", &variables, err);
}

/* `entry` is a line of the index: the machine, the outer job and the nodes. */
static void print_log(struct arena *arena, const char *folder, const string_vector *entry)
{
    string_vector nodes = { .items = entry->items + 2, .count = entry->count - 2 };
    const char *path = arena_printf(arena, "%s/%s.log", folder, entry->items[0]);
    AUTO_BUFFER struct buffer log = { 0 };
    struct error err;
    printf("==> pilot %s, for %s: %s <==\n", entry->items[1], text_join(arena, &nodes, ","), path);
    if (file_read(path, MAX_LOG_BYTES, &log, &err))
        fputs(buffer_text(&log), stdout);
    else
        puts(errno == ENOENT ? "(This pilot has written no log.)" : err.text);
}

bool pilots_print_logs(struct arena *arena, const char *cluster_dir, const char *pool, const char *which,
                       struct error *err)
{
    const char *folder = arena_printf(arena, "%s/pools/%s/pilots", cluster_dir, pool);
    AUTO_BUFFER struct buffer index = { 0 };
    if (!file_read(arena_printf(arena, "%s/index", folder), MAX_LOG_BYTES, &index, err) && errno != ENOENT)
        return false;
    string_vector lines = text_split(arena, index.data, "\n");
    bool found = false;
    vector_each (line, &lines) {
        string_vector entry = text_split(arena, *line, " ");
        if (entry.count > 2 && (!which || strings_contain(&entry, which))) {
            print_log(arena, folder, &entry);
            found = true;
        }
    }
    return found || error_set(err, ERR_INVALID,
                              "%s records no pilot %.60s%sof pool %.60s; `rota pool status NAME` lists a "
                              "pool's present pilots",
                              cluster_dir, text_or(which, ""), which ? " " : "", pool);
}
