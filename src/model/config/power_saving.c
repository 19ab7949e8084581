/* power_saving.c: turns Slurm's ResumeProgram and its related settings into a PoolName line. */
#include "model/config/loader.h"

#include "base/duration.h"

#include <string.h>

#define SAVING(function, member) .apply = (function), .offset = offsetof(struct power_saving, member)
static const struct key saving_rows[] = {
    { "ResumeProgram", SAVING(key_set_text, resume_program) },
    { "SuspendProgram", SAVING(key_set_text, suspend_program) },
    { "SuspendTime", SAVING(key_set_count, idle_s) },
    { "ResumeTimeout", SAVING(key_set_count, resume_timeout_s) },
    { "SuspendTimeout", SAVING(key_set_count, suspend_timeout_s) },
    { "SuspendExcNodes", SAVING(key_set_text, excluded_nodes) },
    { "SuspendExcParts", SAVING(key_set_text, excluded_partitions) },
};

bool power_saving_set(const struct assignment *to, struct error *err)
{
    static const struct key_table keys = { "power saving", saving_rows, COUNT_OF(saving_rows) };
    struct power_saving *saving = &to->loader->power_saving;
    saving->place = to->loader->place;
    if (key_value_unlimited(to) || key_value_in(to, "NONE"))
        return true;
    return key_apply(&keys, (struct assignment){ to->arena, to->loader, saving },
                     &(struct setting){ to->name, to->value }, err) ||
           error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write a number of seconds", to->value);
}

static bool list_excluded(struct loader *loader, string_vector *names, struct error *err)
{
    const struct power_saving *saving = &loader->power_saving;
    if (strchr(text_or(saving->excluded_nodes, ""), ':'))
        return error_set(err, ERR_CONFIG,
                         "SuspendExcNodes with a count is refused; name the nodes, or write a PoolName line "
                         "with MinNodes");
    string_vector partitions = text_split(loader->arena, saving->excluded_partitions, ",");
    vector_each (name, &partitions) {
        const struct partition *partition = partitions_find(loader->config, *name, err);
        if (!partition || !nodes_resolve(loader, text_or(partition->nodes, ""), names, err))
            return false;
    }
    return nodes_resolve(loader, text_or(saving->excluded_nodes, ""), names, err);
}

static const char *duration_in(struct arena *arena, uint32_t seconds)
{
    return arena_strdup(arena, duration_text(seconds).text);
}

static void add_setting(struct loader *loader, setting_vector *line, const char *key, const char *value)
{
    arena_push(loader->arena, line, (struct setting){ key, value });
}

static setting_vector pool_line_for(struct loader *loader, const string_vector *nodes)
{
    const struct power_saving *saving = &loader->power_saving;
    struct arena *arena = loader->arena;
    setting_vector line = { 0 };
    add_setting(loader, &line, "PoolName", "power");
    add_setting(loader, &line, "Provider", "power");
    add_setting(loader, &line, "Nodes", text_join(arena, nodes, ","));
    add_setting(loader, &line, "Start", saving->resume_program);
    add_setting(loader, &line, "Stop", saving->suspend_program);
    add_setting(loader, &line, "IdleTime", saving->idle_s ? duration_in(arena, saving->idle_s) : "UNLIMITED");
    if (saving->resume_timeout_s)
        add_setting(loader, &line, "StartTimeout", duration_in(arena, saving->resume_timeout_s));
    uint32_t longest_s = MAX(saving->resume_timeout_s, saving->suspend_timeout_s);
    if (longest_s)
        add_setting(loader, &line, "CallTimeout", duration_in(arena, MAX(longest_s, 60)));
    return line;
}

/* The pool gets every node that is not excluded and is in no other pool. */
bool power_saving_finish(struct loader *loader, struct error *err)
{
    const struct power_saving *saving = &loader->power_saving;
    string_vector excluded = { 0 }, nodes = { 0 };
    if (!saving->place)
        return true;
    loader->place = saving->place;
    if (!saving->resume_program || !saving->suspend_program) {
        loader_warn(loader, "power saving has no effect without both ResumeProgram and SuspendProgram");
        return true;
    }
    if (!list_excluded(loader, &excluded, err))
        return false;
    vector_each (node, &loader->config->nodes) {
        if (!node->pool && node->hardware.cpus && !strings_contain(&excluded, node->name))
            arena_push(loader->arena, &nodes, node->name);
    }
    if (!nodes.count) {
        loader_warn(loader, "power saving has no effect: it is for nodes whose lines give their CPUs");
        return true;
    }
    setting_vector line = pool_line_for(loader, &nodes);
    return node_pools_read_line(loader, &line, err) && node_pools_finish(loader, err);
}
