/* node_pools.c: reads PoolName lines.
 *
 * A pool declares every node that it could have, so partitions and admission treat a pool's nodes like any
 * others. */
#include "model/config/loader.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "model/notice.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 40,
    MAX_NODES = 10000,
    /* This is above a node's default weight, so that jobs first fill the machines that are there anyway. */
    DEFAULT_WEIGHT = 100,
    DEFAULT_IDLE_S = 5 * 60,
    DEFAULT_START_TIMEOUT_S = 10 * 60,
    DEFAULT_CALL_TIMEOUT_S = 60,
    MIN_LIFETIME_S = 2 * 60,
    /* A pilot job needs a time limit, and with a short limit it is backfilled sooner. */
    DEFAULT_PILOT_LIFETIME_S = 4 * 3600,
    /* Centres limit how many jobs a user may have waiting, and the user has other jobs too. */
    DEFAULT_MAX_QUEUED = 10,
};

static const struct provider {
    const char *name;
    const char *needs; /* The keys that the provider requires. */
} providers[] = {
    { "slurm" },
    { "sge" },
    { "pbs" },
    { "ssh", "Hosts" },
    { "kubernetes", "Image" },
    { "command", "Start,Stop" },
    { "power", "Start,Stop" },
};

static bool set_span(const struct assignment *to, struct error *err)
{
    return duration_parse(to->value, to->field, err);
}

static bool set_timeout(const struct assignment *to, struct error *err)
{
    return set_span(to, err) &&
           (*(int64_t *)to->field > 0 || error_set(err, ERR_CONFIG, "give a second or more, or UNLIMITED"));
}

static bool set_lifetime(const struct assignment *to, struct error *err)
{
    return set_span(to, err) && (*(int64_t *)to->field >= MIN_LIFETIME_S ||
                                 error_set(err, ERR_CONFIG, "give two minutes or more, or UNLIMITED"));
}

static bool set_price(const struct assignment *to, struct error *err)
{
    return money_parse(to->value, to->field, err);
}

static bool set_budget(const struct assignment *to, struct error *err)
{
    uint64_t amount = 0;
    if (!key_value_unlimited(to) && !money_parse(to->value, &amount, err))
        return false;
    *(struct maybe *)to->field = (struct maybe){ !key_value_unlimited(to), (int64_t)amount };
    return true;
}

static const char *variable_for(struct arena *arena, const char *key, const char *value)
{
    char *name = arena_strdup(arena, key);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper(*letter);
    return arena_printf(arena, "ROTA_POOL_%s=%s", name, value);
}

static bool set_variable(const struct assignment *to, struct error *err)
{
    (void)err;
    arena_push(to->arena, (string_vector *)to->field, variable_for(to->arena, to->name, to->value));
    return true;
}

static bool set_grace(const struct assignment *to, struct error *err)
{
    return number_parse_u32(to->value, &((struct pool_line *)to->record)->pool.grace_s)
               ? set_variable(to, err)
               : error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write a number of seconds", to->value);
}

static bool set_hosts(const struct assignment *to, struct error *err)
{
    string_vector hosts = { 0 };
    struct assignment expanded = *to;
    if (!hostlist_expand(to->arena, to->value, &hosts, err))
        return false;
    expanded.value = text_join(to->arena, &hosts, " ");
    ((struct pool_line *)to->record)->host_count = (uint32_t)hosts.count;
    return set_variable(&expanded, err);
}

static bool set_shape(const struct assignment *to, struct error *err)
{
    (void)err;
    arena_push(to->arena, (setting_vector *)to->field, (struct setting){ to->name, to->value });
    return true;
}

#define POOL(function, member) .apply = (function), .offset = offsetof(struct pool_line, member)
static const struct key rows[] = {
    { "Provider", POOL(key_set_text, pool.provider) },
    { "Nodes", POOL(key_set_text, pool.nodes) },
    { "MinNodes", POOL(key_set_count, pool.min_nodes) },
    { "MaxNodes", POOL(key_set_positive, pool.max_nodes) },
    { "PilotNodes", POOL(key_set_positive, pool.pilot_nodes) },
    { "MaxQueued", POOL(key_set_positive, pool.max_queued) },
    { "LocalJobs", POOL(key_set_flag, pool.allows_local_jobs) },
    { "Weight", POOL(key_set_count, pool.weight) },
    { "IdleTime", POOL(set_span, pool.idle_s) },
    { "StartTimeout", POOL(set_timeout, pool.start_timeout_s) },
    { "CallTimeout", POOL(set_timeout, pool.call_timeout_s) },
    { "Lifetime", POOL(set_lifetime, pool.lifetime_s) },
    { "Price", POOL(set_price, pool.price) },
    { "Budget", POOL(set_budget, pool.budget) },
    { "Partitions", POOL(key_set_text, partitions) },
    { "CPUs,Sockets,CoresPerSocket,ThreadsPerCore,RealMemory,TmpDisk,Gres,Features", POOL(set_shape, shape) },
    { "Grace", POOL(set_grace, pool.variables) },
    { "Hosts", POOL(set_hosts, pool.variables) },
    { "Options,ParallelEnvironment,Setup,Program,Notice,Image,Patch,Start,Stop,List",
      POOL(set_variable, pool.variables) },
};
static const struct key_table pool_keys = { "a pool", rows, COUNT_OF(rows) };

static bool has_variable(struct arena *arena, const struct node_pool *pool, const char *key)
{
    const char *start = variable_for(arena, key, "");
    bool found = false;
    vector_each (variable, &pool->variables)
        found |= *text_or(text_after(*variable, start), "") != '\0';
    return found;
}

static bool check_provider(struct arena *arena, const struct node_pool *pool, struct error *err)
{
    if (pool->provider && *pool->provider == '/')
        return true;
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        if (!text_equal(providers[i].name, pool->provider))
            continue;
        string_vector needs = text_split(arena, providers[i].needs, ",");
        vector_each (key, &needs) {
            if (!has_variable(arena, pool, *key))
                return error_set(err, ERR_CONFIG, "Provider=%s needs %s=; add it", pool->provider, *key);
        }
        return true;
    }
    return error_set(err, ERR_CONFIG,
                     "pool %s needs a Provider: slurm, sge, pbs, ssh, kubernetes, command, or the absolute "
                     "path of a program",
                     pool->name);
}

static bool check_name(const struct loader *loader, const char *name, struct error *err)
{
    if (!node_name_check(name, &(struct error){ 0 }) || strlen(name) > MAX_NAME_BYTES)
        return error_set(err, ERR_CONFIG,
                         "\"%.60s\" cannot name a pool; use up to %d letters, digits, '-', '_' and '.'", name,
                         MAX_NAME_BYTES);
    bool taken = config_find_pool(loader->config, name);
    vector_each (line, &loader->pool_lines)
        taken |= text_equal(line->pool.name, name);
    return !taken || error_set(err, ERR_CONFIG, "there is a pool %s already; choose another name", name);
}

static bool declare_nodes(struct loader *loader, struct pool_line *line, struct error *err)
{
    struct node_pool *pool = &line->pool;
    pool->max_nodes = pool->max_nodes ? pool->max_nodes : line->host_count;
    if (!pool->max_nodes || pool->max_nodes > MAX_NODES)
        return error_set(err, ERR_CONFIG, "pool %s needs a MaxNodes from 1 to %d", pool->name, MAX_NODES);
    pool->nodes = arena_printf(loader->arena, "%s-[1-%u]", pool->name, pool->max_nodes);
    setting_vector node_line = { 0 }, set_line = { 0 };
    arena_push(loader->arena, &node_line, (struct setting){ "NodeName", pool->nodes });
    vector_each (setting, &line->shape)
        arena_push(loader->arena, &node_line, *setting);
    arena_push(loader->arena, &set_line, (struct setting){ "NodeSet", pool->name });
    arena_push(loader->arena, &set_line, (struct setting){ "Nodes", pool->nodes });

    /* NodeName=DEFAULT describes the site's own machines, so it does not apply to a pool's. */
    struct node_line saved_defaults = loader->node_defaults;
    loader->node_defaults = (struct node_line){ .node.weight = pool->weight };
    bool declared = nodes_read_line(loader, &node_line, err) && nodes_read_set(loader, &set_line, err);
    loader->node_defaults = saved_defaults;
    if (!declared)
        return false;
    const struct hardware *shape = &loader->config->nodes.items[loader->config->nodes.count - 1].hardware;
    return (shape->cpus && shape->memory_bytes) ||
           error_set(err, ERR_CONFIG, "pool %s needs the size of its nodes; give CPUs and RealMemory",
                     pool->name);
}

static struct pool_line default_line(const struct loader *loader, const char *name)
{
    return (struct pool_line){ .pool = { .name = name,
                                         .weight = DEFAULT_WEIGHT,
                                         .idle_s = DEFAULT_IDLE_S,
                                         .call_timeout_s = DEFAULT_CALL_TIMEOUT_S,
                                         .grace_s = NOTICE_GRACE_S },
                               .place = loader->place };
}

static void fill_in_times(struct node_pool *pool)
{
    bool queued = node_pool_is_queued(pool);
    if (!pool->start_timeout_s)
        pool->start_timeout_s = queued ? DURATION_UNLIMITED : DEFAULT_START_TIMEOUT_S;
    if (!pool->lifetime_s)
        pool->lifetime_s = queued ? DEFAULT_PILOT_LIFETIME_S : DURATION_UNLIMITED;
}

static bool check_pilot_keys(const struct node_pool *pool, struct error *err)
{
    const char *key = pool->pilot_nodes ? "PilotNodes" : pool->max_queued ? "MaxQueued" : NULL;
    return !key || node_pool_is_queued(pool) ||
           error_set(err, ERR_CONFIG, "%s is only for the providers slurm, sge and pbs; leave it out", key);
}

/* Grid Engine spreads a job over hosts only in a parallel environment that the site has made for that. */
static void fill_in_pilot_limits(struct node_pool *pool)
{
    if (!pool->pilot_nodes)
        pool->pilot_nodes = text_list_has("slurm,pbs", pool->provider) ? MAX_NODES : 1;
    if (!pool->max_queued)
        pool->max_queued = node_pool_is_queued(pool) ? DEFAULT_MAX_QUEUED : MAX_NODES;
}

bool node_pools_read_line(struct loader *loader, const setting_vector *settings, struct error *err)
{
    struct pool_line line = default_line(loader, settings->items[0].value);
    struct node_pool *pool = &line.pool;
    if (!check_name(loader, pool->name, err) || !loader_apply(loader, &pool_keys, &line, settings, err) ||
        !check_provider(loader->arena, pool, err) || !check_pilot_keys(pool, err))
        return false;
    if (pool->budget.set && !pool->price)
        return error_set(err, ERR_CONFIG, "a Budget means nothing without a Price; add one");
    pool->has_fixed_nodes = pool->nodes;
    if (pool->has_fixed_nodes && (line.shape.count || pool->max_nodes))
        return error_set(err, ERR_CONFIG,
                         "with Nodes=, the NodeName lines give the pool's size and shape; leave out %s",
                         pool->max_nodes ? "MaxNodes" : line.shape.items[0].key);
    if (!pool->has_fixed_nodes && !declare_nodes(loader, &line, err))
        return false;
    arena_push(loader->arena, &loader->pool_lines, line);
    return true;
}

static bool claim_nodes(struct loader *loader, struct node_pool *pool, struct error *err)
{
    string_vector names = { 0 };
    if (!nodes_resolve(loader, pool->nodes, &names, err))
        return false;
    hostlist_sort_unique(&names);
    vector_each (name, &names) {
        struct node_config *node = nodes_get(loader, *name);
        if (node->pool)
            return error_set(err, ERR_CONFIG, "node %s is in pool %s already; take it out of one of the two",
                             node->name, node->pool);
        if (!node->hardware.cpus)
            return error_set(err, ERR_CONFIG, "node %s is in a pool, so its line must give its CPUs",
                             node->name);
        node->pool = pool->name;
        node->price = pool->price;
        /* A node that the pool creates has no host name, so that no host starts an agent for it by itself. */
        node->host_name = pool->has_fixed_nodes ? node->host_name : NULL;
    }
    AUTO_BUFFER struct buffer list = { 0 };
    hostlist_fold(&names, &list);
    pool->nodes = arena_strdup(loader->arena, buffer_text(&list));
    pool->max_nodes = (uint32_t)names.count;
    return pool->min_nodes <= pool->max_nodes ||
           error_set(err, ERR_CONFIG, "MinNodes is %u, but pool %s has at most %u; lower it", pool->min_nodes,
                     pool->name, pool->max_nodes);
}

static bool partition_has(struct arena *arena, const struct partition *partition, const char *node)
{
    string_vector names = { 0 };
    hostlist_expand(arena, text_or(partition->nodes, ""), &names, &(struct error){ 0 });
    return text_equal(partition->nodes, "ALL") || strings_contain(&names, node);
}

/* A pool that no partition names joins the default partition. */
static bool join_partitions(struct loader *loader, const struct pool_line *line, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector names = text_split(&scratch, line->partitions, ",");
    bool named = names.count || line->pool.has_fixed_nodes;
    vector_each (partition, &loader->config->partitions)
        named = named || partition_has(&scratch, partition, arena_printf(&scratch, "%s-1", line->pool.name));
    if (!named)
        arena_push(&scratch, &names, NULL);
    vector_each (name, &names) {
        struct partition *partition = partitions_find(loader->config, *name, err);
        if (!partition)
            return false;
        if (!partition->nodes)
            partition->nodes = line->pool.nodes;
        else if (!text_equal(partition->nodes, "ALL"))
            partition->nodes = arena_printf(loader->arena, "%s,%s", partition->nodes, line->pool.nodes);
    }
    return true;
}

static bool finish_line(struct loader *loader, struct pool_line *line, struct error *err)
{
    loader->place = line->place;
    fill_in_times(&line->pool);
    fill_in_pilot_limits(&line->pool);
    if (node_pool_longest_job_s(&line->pool) <= 0)
        return error_set(err, ERR_CONFIG,
                         "the Grace of pool %s leaves jobs none of its Lifetime; shorten the Grace",
                         line->pool.name);
    if (!claim_nodes(loader, &line->pool, err) || !join_partitions(loader, line, err))
        return false;
    arena_push(loader->arena, &loader->config->pools, line->pool);
    return true;
}

bool node_pools_finish(struct loader *loader, struct error *err)
{
    vector_each (line, &loader->pool_lines) {
        if (!finish_line(loader, line, err))
            return false;
    }
    loader->pool_lines.count = 0;
    return true;
}

const struct node_pool *config_find_pool(const struct config *config, const char *name)
{
    vector_each (pool, &config->pools) {
        if (text_equal(pool->name, name))
            return pool;
    }
    return NULL;
}
