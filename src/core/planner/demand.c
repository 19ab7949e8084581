#include "core/planner/demand.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "core/planner/placement.h"
#include "model/feature.h"

RECORD_TYPE(shape, FIELD(shape, partition), FIELD_IN_PLACE(shape, resources, resources),
            FIELD(shape, time_limit_s), FIELD(shape, min_time_s));

static bool settle_time(const struct shape *shape, struct demand *demand, struct error *err)
{
    const struct partition *partition = &demand->pool->partition;
    int64_t most_s = maybe_or(partition->max_time_s, DURATION_UNLIMITED);
    int64_t asked_s = maybe_or(shape->time_limit_s, MIN(maybe_or(partition->default_time_s, most_s), most_s));
    int64_t least_s = shape->time_limit_s.set ? MIN(maybe_or(shape->min_time_s, asked_s), asked_s)
                                              : maybe_or(shape->min_time_s, 0);
    demand->time_limit_s = MIN(MAX(asked_s, least_s), most_s);
    return least_s <= most_s ||
           error_set(err, ERR_TIME_LIMIT, "the job asks for %s, but partition %s allows %s",
                     duration_text(least_s).text, partition->name, duration_text(most_s).text);
}

static void settle_defaults(struct demand *demand)
{
    const struct resources *asked = demand->asked;
    const struct partition *partition = &demand->pool->partition;
    bool has_gpus = resources_gpu_count(asked, 1) > 0;
    demand->exclusive = asked->exclusive || partition->exclusive;
    demand->cpus_per_gpu = asked->cpus_per_gpu;
    if (!asked->cpus_per_gpu && !asked->cpus_per_task)
        demand->cpus_per_gpu = partition->default_cpus_per_gpu;
    demand->memory = asked->memory;
    if (asked->memory.basis == MEMORY_NONE && has_gpus && partition->default_memory_per_gpu_bytes.set)
        demand->memory =
            (struct memory_request){ MEMORY_PER_GPU, partition->default_memory_per_gpu_bytes.value };
    else if (asked->memory.basis == MEMORY_NONE)
        demand->memory = partition->default_memory;
}

static void settle_tasks(struct demand *demand)
{
    const struct resources *asked = demand->asked;
    bool tasks_follow_gpus = asked->gpus_per_task || asked->tasks_per_gpu;
    demand->tasks = asked->tasks || (asked->gpus && tasks_follow_gpus) ? resources_task_count(asked, 1) : 0;
    demand->loose_gpus = asked->gpus_per_node || asked->gpus_per_task ? 0 : asked->gpus;
    if (asked->tasks_per_gpu && !asked->tasks)
        demand->loose_gpus = 0;
    if (demand->tasks) {
        demand->least_node_tasks = 1;
        demand->most_node_tasks =
            asked->tasks_per_node ? MIN(asked->tasks_per_node, demand->tasks) : demand->tasks;
    } else {
        demand->least_node_tasks = demand->most_node_tasks = resources_task_count(asked, 1);
    }
}

static bool settle_node_counts(struct demand *demand, size_t listed, struct error *err)
{
    const struct resources *asked = demand->asked;
    const struct partition *partition = &demand->pool->partition;
    uint64_t least = MAX(asked->min_nodes, 1), most = MAX(asked->max_nodes, asked->min_nodes);
    uint64_t wanted = asked->spread && !most ? UINT32_MAX : most;
    if (!most) {
        least = MAX(MAX(least, listed), partition->min_nodes);
        most = UINT32_MAX;
    }
    if (asked->gpus && asked->gpus_per_node)
        least = MAX(least, number_divide_up(asked->gpus, asked->gpus_per_node));
    if (demand->tasks) {
        least = MAX(MIN(least, demand->tasks), number_divide_up(demand->tasks, demand->most_node_tasks));
        most = MIN(most, demand->tasks);
    }
    if (least > most)
        return error_set(err, ERR_NODE_COUNT,
                         "at its tasks or GPUs per node the job needs %" PRIu64
                         " nodes, but it allows only %" PRIu64,
                         least, most);
    if (demand->loose_gpus && least > demand->loose_gpus)
        return error_set(err, ERR_GRES, "%u GPU%s cannot be spread over %" PRIu64 " nodes",
                         demand->loose_gpus, text_plural(demand->loose_gpus), least);

    uint64_t allowed = MIN((uint64_t)maybe_or(partition->max_nodes, UINT32_MAX), UINT32_MAX);
    if (least > allowed)
        return error_set(err, ERR_NODE_COUNT,
                         "the job needs %" PRIu64 " nodes, but partition %s allows %" PRIu64, least,
                         partition->name, allowed);
    if (most < partition->min_nodes)
        return error_set(err, ERR_NODE_COUNT,
                         "the job uses %" PRIu64 " node%s, but partition %s wants at least %u", most,
                         text_plural(most), partition->name, partition->min_nodes);
    demand->min_nodes = (uint32_t)MAX(least, partition->min_nodes);
    demand->max_nodes = (uint32_t)MIN(MIN(most, allowed), demand->loose_gpus ? demand->loose_gpus : most);
    demand->wanted_nodes = (uint32_t)MIN(MAX(wanted, demand->min_nodes), demand->max_nodes);
    return true;
}

/* Maps each name of the host list to its host. */
static bool find_hosts(const struct inventory *inventory, const char *list, struct map *found,
                       struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector names = { 0 };
    if (list && !hostlist_expand(&scratch, list, &names, err)) {
        err->code = ERR_NO_NODE;
        return false;
    }
    vector_each (name, &names) {
        struct host *host = inventory_find_host(inventory, *name);
        if (!host)
            return error_set(err, ERR_NO_NODE, "there is no node \"%.80s\"; `sinfo -N` lists them", *name);
        map_put_text(found, *name, host);
    }
    return true;
}

struct node_lists {
    struct map listed, excluded;
    bool pick_from_listed; /* The list names more nodes than the job takes. */
};

static void node_lists_free(struct node_lists *lists)
{
    map_free(&lists->listed, NULL);
    map_free(&lists->excluded, NULL);
}

static bool meets(const struct host *host, const char *constraint)
{
    return !constraint || constraint_met(constraint, host_features(host));
}

static bool suits(const struct host *host, const struct resources *asked, const struct node_lists *lists)
{
    const struct hardware *hardware = host->hardware;
    return !map_get_text(&lists->excluded, host_name(host)) && hardware->sockets >= asked->min_sockets &&
           hardware->cores_per_socket >= asked->min_cores_per_socket &&
           hardware->threads_per_core >= asked->min_threads_per_core &&
           hardware->tmp_disk_bytes >= asked->min_tmp_disk_bytes;
}

/* Adds the choice of hosts that meet both constraints, unless that would rule out a required one. */
static void add_choice(struct arena *arena, struct demand *demand, const struct node_lists *lists,
                       const char *constraint, const char *preference)
{
    vector_each (host, &demand->required) {
        if (!suits(*host, demand->asked, lists) || !meets(*host, constraint) || !meets(*host, preference))
            return;
    }
    AUTO_ARENA struct arena scratch = { 0 };
    host_vector hosts = { 0 };
    vector_each (host, &demand->pool->members) {
        bool listed = map_get_text(&lists->listed, host_name(*host));
        if (listed == lists->pick_from_listed && suits(*host, demand->asked, lists) &&
            meets(*host, constraint) && meets(*host, preference))
            arena_push(&scratch, &hosts, *host);
    }
    /* Most jobs can use the whole partition, and then share its list. */
    if (hosts.count == demand->pool->members.count)
        hosts.items = demand->pool->members.items;
    else
        hosts.items = arena_copy(arena, hosts.items, hosts.count * sizeof(struct host *));
    hosts.capacity = 0;
    if (hosts.count || demand->required.count)
        arena_push(arena, &demand->choices, hosts);
}

static bool settle_hosts(struct arena *arena, struct demand *demand, struct node_lists *lists,
                         struct error *err)
{
    const struct resources *asked = demand->asked;
    const char *partition = demand->pool->partition.name;
    size_t inside = 0;
    lists->pick_from_listed = lists->listed.count > demand->max_nodes;
    vector_each (host, &demand->pool->members) {
        bool listed = map_get_text(&lists->listed, host_name(*host));
        inside += listed;
        if (listed && !lists->pick_from_listed)
            arena_push(arena, &demand->required, *host);
    }
    if (inside < lists->listed.count)
        return error_set(err, ERR_NO_FIT, "not all of %.80s is in partition %s", asked->nodelist, partition);
    demand->min_nodes = MAX(demand->min_nodes, (uint32_t)demand->required.count);
    demand->wanted_nodes = MAX(demand->wanted_nodes, demand->min_nodes);

    AUTO_ARENA struct arena scratch = { 0 };
    string_vector constraints = constraint_alternatives(&scratch, asked->constraint);
    string_vector preferences = constraint_alternatives(&scratch, asked->prefer);
    if (asked->prefer)
        arena_push(&scratch, &preferences, NULL);
    vector_each (preference, &preferences) {
        vector_each (constraint, &constraints)
            add_choice(arena, demand, lists, *constraint, *preference);
    }
    if (!demand->pool->members.count)
        return error_set(err, ERR_NO_FIT, "partition %s has no nodes", partition);
    return demand->choices.count ||
           error_set(err, ERR_NO_FIT,
                     "the job's constraints, node lists, and socket, core or disk needs rule out %s in "
                     "partition %s",
                     demand->required.count ? "a node that it requires" : "every node", partition);
}

static bool check_gres_known(const struct inventory *inventory, const char *name, const char *type,
                             struct error *err)
{
    vector_each (host, &inventory->hosts) {
        if (gres_count(&(*host)->hardware->gres, name, type) || !host_is_sized(*host))
            return true;
    }
    return error_set(err, ERR_GRES, "no node has \"%.60s%s%.60s\"; `sinfo -o '%%N %%G'` lists what they have",
                     text_or(name, ""), type ? ":" : "", text_or(type, ""));
}

static bool check_features_known(const struct inventory *inventory, const char *constraint, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector names = { 0 };
    if (constraint && !constraint_check(&scratch, constraint, &names, err))
        return false;
    vector_each (name, &names) {
        bool known = false;
        vector_each (host, &inventory->hosts)
            known |= text_list_has(host_features(*host), *name);
        if (!known)
            return error_set(err, ERR_FEATURE,
                             "no node has the feature \"%.60s\"; `sinfo -o '%%N %%f'` lists them", *name);
    }
    return true;
}

static bool check_names_known(const struct inventory *inventory, const struct resources *asked,
                              struct error *err)
{
    if (resources_gpu_count(asked, 1) && !check_gres_known(inventory, "gpu", asked->gpu_type, err))
        return false;
    vector_each (gres, &asked->gres) {
        if (gres_is_gpu(gres) || gres_count(&asked->gres, gres->name, NULL) != gres->count)
            return error_set(err, ERR_GRES, "\"%.60s\" is asked for twice; name it once",
                             text_or(gres->name, ""));
        if (!check_gres_known(inventory, gres->name, gres->type, err))
            return false;
    }
    vector_each (license, &asked->licenses) {
        uint64_t total = gres_count(&inventory->config->licenses, license->name, NULL);
        if (!total || MAX(license->count, gres_count(&asked->licenses, license->name, NULL)) > total)
            return error_set(err, ERR_LICENSE,
                             "the cluster has %" PRIu64
                             " of the licence \"%.60s\"; `scontrol show licenses` lists them",
                             total, text_or(license->name, ""));
    }
    return check_features_known(inventory, asked->constraint, err) &&
           check_features_known(inventory, asked->prefer, err);
}

/* The most that any one of the nodes open to the job could give it. */
static struct need largest_offer(const struct demand *demand, size_t *host_count)
{
    struct need most = { 0 };
    const host_vector *lists[] = { &demand->required, &demand->choices.items[demand->choices.count - 1] };
    *host_count = lists[0]->count + lists[1]->count;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        vector_each (host, lists[i]) {
            struct need room = placement_room(demand, *host, ROOM_CONFIGURED);
            most = (struct need){ MAX(most.cpus, room.cpus), MAX(most.memory_bytes, room.memory_bytes),
                                  MAX(most.gpus, room.gpus) };
        }
    }
    return most;
}

static bool explain_misfit(const struct demand *demand, struct error *err)
{
    const char *partition = demand->pool->partition.name;
    size_t hosts;
    struct need most = largest_offer(demand, &hosts);
    if (hosts < demand->min_nodes)
        return error_set(err, ERR_NODE_COUNT,
                         "the job needs %u nodes, but partition %s has %zu that it could use",
                         demand->min_nodes, partition, hosts);

    uint32_t nodes = (uint32_t)MIN(hosts, demand->max_nodes);
    struct need need = placement_even_need(demand, NULL, nodes);
    const char *where = nodes > 1 && demand->tasks > 1 ? "on each of its nodes" : "on a node";
    if (need.gpus > most.gpus)
        return error_set(err, ERR_NO_FIT,
                         "the job needs %" PRIu64 " GPU%s %s, but partition %s offers it at most %" PRIu64,
                         need.gpus, text_plural(need.gpus), where, partition, most.gpus);
    if (need.cpus > most.cpus)
        return error_set(err, ERR_NO_FIT,
                         "the job needs %" PRIu64 " CPUs %s, but partition %s offers it at most %" PRIu64,
                         need.cpus, where, partition, most.cpus);
    if (need.memory_bytes > most.memory_bytes)
        return error_set(err, ERR_NO_FIT,
                         "the job needs %s of memory %s, but partition %s offers it at most %s",
                         size_text(need.memory_bytes).text, where, partition,
                         size_text(most.memory_bytes / MIB * MIB).text);
    return error_set(err, ERR_NO_FIT,
                     "partition %s has too few nodes with all that the job needs together (%" PRIu64
                     " CPUs, %s of memory and %" PRIu64 " GPUs %s%s)",
                     partition, need.cpus, size_text(need.memory_bytes).text, need.gpus, where,
                     demand->asked->gres.count ? ", and its --gres" : "");
}

static bool check_fit(struct demand *demand, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct placement placement;
    bool fits = placement_find(&scratch, demand, ROOM_CONFIGURED, 0, &placement);
    demand->node_count = fits ? (uint32_t)MIN(placement.count, demand->max_nodes) : demand->min_nodes;
    if (demand->wanted_nodes > demand->min_nodes)
        demand->node_count = demand->min_nodes;
    /* A node that has never been heard from may turn out large enough. */
    vector_each (host, &demand->pool->members)
        fits |= !host_is_sized(*host);
    return fits || explain_misfit(demand, err);
}

bool demand_work_out(struct arena *arena, const struct inventory *inventory, const struct shape *shape,
                     const char *partition, struct demand *demand, struct error *err)
{
    *demand = (struct demand){ .asked = &shape->resources,
                               .pool = inventory_find_pool(inventory, partition),
                               .partition = partition };
    if (!demand->pool)
        return error_set(err, ERR_NO_PARTITION, "there is no partition \"%.60s\"; `sinfo` lists them",
                         partition);
    CLEANUP(node_lists_free) struct node_lists lists = { 0 };
    settle_defaults(demand);
    settle_tasks(demand);
    return check_names_known(inventory, demand->asked, err) &&
           find_hosts(inventory, demand->asked->nodelist, &lists.listed, err) &&
           find_hosts(inventory, demand->asked->exclude, &lists.excluded, err) &&
           settle_time(shape, demand, err) && settle_node_counts(demand, lists.listed.count, err) &&
           settle_hosts(arena, demand, &lists, err) && check_fit(demand, err);
}

bool demand_allows(const struct demand *demand, const struct host *host)
{
    bool found = false;
    vector_each (each, &demand->required)
        found |= *each == host;
    vector_each (hosts, &demand->choices) {
        vector_each (each, hosts)
            found |= *each == host;
    }
    return found;
}
