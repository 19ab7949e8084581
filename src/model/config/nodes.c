/* nodes.c: reads NodeName, NodeSet and DownNodes lines. */
#include "model/config/loader.h"

#include "base/hostlist.h"
#include "model/limits.h"

#include <string.h>

enum {
    MAX_CPUS = 65535,
};

static bool set_state(const struct assignment *to, struct error *err)
{
    struct node_config *node = to->field;
    node->down = key_value_in(to, "DOWN");
    node->drain = key_value_in(to, "DRAIN,DRAINED,FAIL,FAILING");
    /* Every node waits for its agent, so a node that does not exist yet needs no special state. */
    if (node->down || node->drain || key_value_in(to, "UNKNOWN,IDLE,CLOUD,FUTURE"))
        return true;
    return error_set(err, ERR_CONFIG,
                     "cannot read \"%.40s\"; write UNKNOWN, DRAIN, DOWN, FAIL, FAILING, CLOUD or FUTURE",
                     to->value);
}

static bool set_gres(const struct assignment *to, struct error *err)
{
    gres_vector list = { 0 };
    string_vector items = text_split(to->arena, to->value, ",");
    vector_each (item, &items) {
        if (strcasestr(*item, ":no_consume"))
            loader_warn(to->loader, "Gres=%s has no effect: rota counts every resource; make it a feature",
                        *item);
        else if (!gres_parse(to->arena, *item, &list, err))
            return false;
    }
    if (gres_count(&list, "gpu", NULL) > LIMIT_GPUS_PER_NODE)
        return error_set(err, ERR_CONFIG, "a node can have at most %d GPUs; lower the count",
                         LIMIT_GPUS_PER_NODE);
    *(gres_vector *)to->field = list;
    return true;
}

static bool count_cpu_list(const struct assignment *to, struct error *err)
{
    AUTO_RANGES struct ranges cpus = { 0 };
    if (!ranges_parse(&cpus, to->value, err))
        return false;
    *(uint32_t *)to->field = ranges_count(&cpus);
    return true;
}

#define NODE(function, member) .apply = (function), .offset = offsetof(struct node_line, member)
static const struct key node_rows[] = {
    { "NodeHostname", NODE(key_set_text, host_names) },
    { "NodeAddr", NODE(key_set_text, addresses) },
    { "CPUs,Procs", NODE(key_set_positive, cpus) },
    { "Boards", NODE(key_set_positive, boards) },
    { "Sockets", NODE(key_set_positive, sockets) },
    { "SocketsPerBoard", NODE(key_set_positive, sockets_per_board) },
    { "CoresPerSocket", NODE(key_set_positive, cores_per_socket) },
    { "ThreadsPerCore", NODE(key_set_positive, threads_per_core) },
    { "CoreSpecCount", NODE(key_set_count, reserved_cores) },
    { "CpuSpecList", NODE(count_cpu_list, reserved_cpus) },
    { "RealMemory", NODE(key_set_megabytes, node.hardware.memory_bytes) },
    { "MemSpecLimit", NODE(key_set_megabytes, reserved_memory_bytes) },
    { "TmpDisk", NODE(key_set_megabytes, node.hardware.tmp_disk_bytes) },
    { "Gres", NODE(set_gres, node.hardware.gres) },
    { "GpuMemory", NODE(key_set_megabytes, node.gpu_memory_bytes) },
    { "Features,Feature", NODE(key_set_text, node.features) },
    { "Weight", NODE(key_set_count, node.weight) },
    { "State", NODE(set_state, node) },
    { "Reason", NODE(key_set_text, node.reason) },
    { "Port,BcastAddr", .ignored = "agents dial the controller" },
    { "CpuBind,Parameters", .ignored = "the agent chooses each job's cores", .native_values = "none",
      .cure = "give srun --cpu-bind" },
    { "RestrictedCoresPerGPU", .refused = "rota would give those cores to jobs without GPUs",
      .native_values = "0" },
    { "Topology", .ignored = "rota reads the network from topology.conf", .cure = "list the node there" },
};
const struct key_table node_keys = { "a node", node_rows, COUNT_OF(node_rows) };

#define GROUP(function, member) .apply = (function), .offset = offsetof(struct node_group, member)
static const struct key set_rows[] = {
    { "Nodes", GROUP(key_set_text, nodes) },
    { "Feature", GROUP(key_set_text, feature) },
};
static const struct key_table set_keys = { "a node set", set_rows, COUNT_OF(set_rows) };

static const struct key down_rows[] = {
    { "State", GROUP(set_state, state) },
    { "Reason", GROUP(key_set_text, state.reason) },
};
static const struct key_table down_keys = { "a DownNodes line", down_rows, COUNT_OF(down_rows) };

/* Sets all four counts of CPUs, sockets, cores and threads, or none of them, so that they are never mixed
 * with the counts that the agent detects. */
static bool work_out_cpus(const struct node_line *line, struct hardware *hardware, struct error *err)
{
    if (!line->cpus && !line->boards && !line->sockets && !line->sockets_per_board &&
        !line->cores_per_socket && !line->threads_per_core)
        return true;
    hardware->cores_per_socket = MAX(line->cores_per_socket, 1);
    hardware->threads_per_core = MAX(line->threads_per_core, 1);
    uint64_t per_socket = (uint64_t)hardware->cores_per_socket * hardware->threads_per_core;
    uint64_t sockets =
        line->sockets_per_board ? (uint64_t)MAX(line->boards, 1) * line->sockets_per_board : line->sockets;
    if (!sockets)
        sockets = MAX(line->cpus / per_socket, MAX(line->boards, 1));
    else if (!line->cores_per_socket)
        hardware->cores_per_socket = (uint32_t)MAX(line->cpus / sockets / hardware->threads_per_core, 1);

    uint64_t cores = number_multiply(sockets, hardware->cores_per_socket);
    uint64_t threads = number_multiply(cores, hardware->threads_per_core);
    if (MAX(threads, line->cpus) > MAX_CPUS)
        return error_set(err, ERR_CONFIG, "a node can have at most %d CPUs; check its counts", MAX_CPUS);
    hardware->sockets = (uint32_t)sockets;
    hardware->cpus = line->cpus ? line->cpus : (uint32_t)threads;
    return true;
}

static bool set_aside(const struct node_line *line, struct hardware *hardware, struct error *err)
{
    /* CPUs= may count either cores or threads. */
    uint64_t cpus_per_core =
        hardware->cpus > hardware->sockets * hardware->cores_per_socket ? hardware->threads_per_core : 1;
    uint64_t cpus = MAX(line->reserved_cores * cpus_per_core, line->reserved_cpus);
    if (cpus && cpus >= hardware->cpus)
        return error_set(err, ERR_CONFIG, "%s leaves no CPU for jobs; give the node more CPUs than it keeps",
                         line->reserved_cores ? "CoreSpecCount" : "CpuSpecList");
    if (line->reserved_memory_bytes && line->reserved_memory_bytes >= hardware->memory_bytes)
        return error_set(err, ERR_CONFIG, "MemSpecLimit leaves no memory for jobs; give a larger RealMemory");
    hardware->cpus -= (uint32_t)cpus;
    hardware->memory_bytes -= line->reserved_memory_bytes;
    return true;
}

/* Expands a list that has one name for each node, or a single name for all of them. */
static bool expand_beside(struct arena *arena, const char *key, const char *list, size_t node_count,
                          string_vector *names, struct error *err)
{
    if (!hostlist_expand(arena, text_or(list, ""), names, err))
        return error_wrap(err, "%s", key);
    if (names->count <= 1 || names->count >= node_count)
        return true;
    return error_set(err, ERR_CONFIG, "%s has %zu names for %zu nodes; give one for each node", key,
                     names->count, node_count);
}

static bool declare(struct loader *loader, struct node_config node, struct error *err)
{
    if (!node_name_check(node.name, err))
        return false;
    if (text_equal_nocase(node.name, "ALL"))
        return error_set(err, ERR_CONFIG, "ALL stands for every node; give this one another name");
    struct declared_node *declared = map_get_text(&loader->declared_nodes, node.name);
    if (declared)
        return error_set(err, ERR_CONFIG, "node %s is already declared at %s; keep one of the two", node.name,
                         declared->place);
    if (loader->config->nodes.count == HOSTLIST_MAX_NAMES)
        return error_set(err, ERR_CONFIG, "a cluster can have at most %d nodes; check the ranges",
                         HOSTLIST_MAX_NAMES);
    declared = arena_new(loader->arena, struct declared_node);
    *declared = (struct declared_node){ loader->config->nodes.count, loader->place };
    map_put_text(&loader->declared_nodes, node.name, declared);
    arena_push(loader->arena, &loader->config->nodes, node);
    return true;
}

bool nodes_read_line(struct loader *loader, const setting_vector *line, struct error *err)
{
    const char *list = line->items[0].value;
    if (text_equal_nocase(list, "DEFAULT"))
        return loader_apply(loader, &node_keys, &loader->node_defaults, line, err);
    struct node_line written = loader->node_defaults;
    string_vector names = { 0 }, hosts = { 0 }, addresses = { 0 };
    if (!loader_apply(loader, &node_keys, &written, line, err) ||
        !hostlist_expand(loader->arena, list, &names, err) ||
        !expand_beside(loader->arena, "NodeHostname", written.host_names, names.count, &hosts, err) ||
        !expand_beside(loader->arena, "NodeAddr", written.addresses, names.count, &addresses, err) ||
        !work_out_cpus(&written, &written.node.hardware, err) ||
        !set_aside(&written, &written.node.hardware, err))
        return false;
    if (!names.count)
        return error_set(err, ERR_CONFIG, "NodeName is empty; write names, as in NodeName=n[1-4]");
    if (addresses.count)
        key_ignore_harmless(&(struct assignment){ .loader = loader, .name = "NodeAddr" },
                            "agents dial the controller", err);
    for (size_t i = 0; i < names.count; i++) {
        written.node.name = names.items[i];
        written.node.host_name = hosts.count ? hosts.items[MIN(i, hosts.count - 1)] : names.items[i];
        if (!declare(loader, written.node, err))
            return false;
    }
    return true;
}

static const struct node_group *find_set(const struct loader *loader, const char *name)
{
    vector_each (set, &loader->node_sets) {
        if (text_equal(set->name, name))
            return set;
    }
    return NULL;
}

bool nodes_read_set(struct loader *loader, const setting_vector *line, struct error *err)
{
    struct node_group set = { .place = loader->place, .name = line->items[0].value };
    if (!node_name_check(set.name, err) || !loader_apply(loader, &set_keys, &set, line, err))
        return false;
    const struct node_group *earlier = find_set(loader, set.name);
    if (earlier)
        return error_set(err, ERR_CONFIG, "node set %s is already declared at %s; keep one of the two",
                         set.name, earlier->place);
    arena_push(loader->arena, &loader->node_sets, set);
    return true;
}

bool nodes_read_down(struct loader *loader, const setting_vector *line, struct error *err)
{
    struct node_group group = { .place = loader->place, .nodes = line->items[0].value, .state.down = true };
    if (!loader_apply(loader, &down_keys, &group, line, err))
        return false;
    arena_push(loader->arena, &loader->down_nodes, group);
    return true;
}

/* Appends the nodes that one word stands for. The word is a node's name, or ALL. */
static bool resolve_name(struct loader *loader, const char *name, string_vector *names, struct error *err)
{
    if (text_equal_nocase(name, "ALL")) {
        vector_each (node, &loader->config->nodes)
            arena_push(loader->arena, names, node->name);
        return true;
    }
    if (!map_get_text(&loader->declared_nodes, name))
        return error_set(err, ERR_CONFIG, "no NodeName line declares %.80s; add one, or correct this list",
                         name);
    arena_push(loader->arena, names, name);
    return true;
}

static bool resolve_set(struct loader *loader, const struct node_group *set, string_vector *names,
                        struct error *err)
{
    string_vector words = { 0 };
    if (!hostlist_expand(loader->arena, text_or(set->nodes, ""), &words, err))
        return false;
    vector_each (word, &words) {
        if (!resolve_name(loader, *word, names, err))
            return false;
    }
    vector_each (node, &loader->config->nodes) {
        if (set->feature && text_list_has(node->features, set->feature))
            arena_push(loader->arena, names, node->name);
    }
    return true;
}

bool nodes_resolve(struct loader *loader, const char *list, string_vector *names, struct error *err)
{
    string_vector words = { 0 };
    if (!hostlist_expand(loader->arena, list, &words, err))
        return false;
    vector_each (word, &words) {
        const struct node_group *set = find_set(loader, *word);
        if (!(set ? resolve_set(loader, set, names, err) : resolve_name(loader, *word, names, err)))
            return false;
    }
    return true;
}

struct node_config *nodes_get(const struct loader *loader, const char *name)
{
    const struct declared_node *declared = map_get_text(&loader->declared_nodes, name);
    return &loader->config->nodes.items[declared->index];
}

static bool take_down(struct loader *loader, const struct node_group *group, struct error *err)
{
    string_vector names = { 0 };
    if (!nodes_resolve(loader, group->nodes, &names, err))
        return false;
    vector_each (name, &names) {
        struct node_config *node = nodes_get(loader, *name);
        node->down = group->state.down;
        node->drain = group->state.drain;
        node->reason = group->state.reason;
    }
    return true;
}

bool nodes_finish(struct loader *loader, struct error *err)
{
    vector_each (set, &loader->node_sets) {
        loader->place = set->place;
        if (map_get_text(&loader->declared_nodes, set->name))
            return error_set(err, ERR_CONFIG, "%s names both a node and a node set; rename the set",
                             set->name);
        if (!resolve_set(loader, set, &(string_vector){ 0 }, err))
            return false;
    }
    vector_each (group, &loader->down_nodes) {
        loader->place = group->place;
        if (!take_down(loader, group, err))
            return false;
    }
    return true;
}
