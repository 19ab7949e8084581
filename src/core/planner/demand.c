#include "core/planner/demand.h"

#include "base/duration.h"
#include "base/size.h"
#include "core/planner/placement.h"
#include "core/planner/selection.h"
#include "model/feature.h"

#include <string.h>

RECORD_TYPE(shape, FIELD(shape, partition), FIELD_IN_PLACE(shape, resources, resources),
            FIELD(shape, time_limit_s), FIELD(shape, min_time_s), FIELD(shape, reservation));

static bool settle_time(const struct shape *shape, struct demand *demand, struct error *err)
{
    const struct partition *partition = &demand->pool->partition;
    int64_t most_s = maybe_or(partition->max_time_s, DURATION_UNLIMITED);
    int64_t asked_s = maybe_or(shape->time_limit_s, MIN(maybe_or(partition->default_time_s, most_s), most_s));
    int64_t least_s = shape->time_limit_s.set ? MIN(maybe_or(shape->min_time_s, asked_s), asked_s)
                                              : maybe_or(shape->min_time_s, 0);
    demand->time_limit_s = MIN(MAX(asked_s, least_s), most_s);
    demand->least_time_s = shape->min_time_s.set ? MAX(least_s, 1) : demand->time_limit_s;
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
        for (size_t i = 0; !known && i < inventory->hosts.count; i++)
            known = text_list_has(host_features(inventory->hosts.items[i]), *name);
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
        if (text_equal(gres->name, SHARD) && resources_gpu_count(asked, 1))
            return error_set(err, ERR_GRES, "a job takes either whole GPUs or shards of one; drop either");
        if (!check_gres_known(inventory, gres->name, text_equal(gres->name, SHARD) ? NULL : gres->type, err))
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
    *host_count = 0;
    vector_each (host, &demand->pool->members) {
        if (!demand_allows(demand, *host))
            continue;
        struct need room = placement_room(demand, *host, ROOM_CONFIGURED);
        most = (struct need){ MAX(most.cpus, room.cpus), MAX(most.memory_bytes, room.memory_bytes),
                              MAX(most.gpus, room.gpus) };
        ++*host_count;
    }
    return most;
}

static uint64_t most_shards(const struct demand *demand)
{
    uint64_t most = 0;
    vector_each (host, &demand->pool->members) {
        vector_each (gres, &demand->asked->gres) {
            if (text_equal(gres->name, SHARD))
                most = MAX(most, room_of_gres(*host, gres, ROOM_CONFIGURED, NULL));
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

    if (gres_count(&demand->asked->gres, SHARD, NULL) > most_shards(demand))
        return error_set(
            err, ERR_NO_FIT,
            "a job's shards come from one GPU, and those of partition %s that suit it have at most %" PRIu64,
            partition, most_shards(demand));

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

static bool check_fit(struct arena *arena, struct demand *demand, struct error *err)
{
    struct demand narrow = *demand;
    struct placement placement;
    narrow.wanted_nodes = narrow.min_nodes;
    if (placement_find(arena, &narrow, ROOM_CONFIGURED, NULL, &placement)) {
        demand->node_count =
            demand->wanted_nodes > demand->min_nodes ? demand->min_nodes : (uint32_t)placement.count;
        demand->total = placement_total(&placement);
        return true;
    }
    demand->node_count = demand->min_nodes;
    /* A node that has never been heard from may turn out large enough. */
    vector_each (host, &demand->pool->members) {
        if (!host_is_sized(*host))
            return true;
    }
    return explain_misfit(demand, err);
}

bool demand_work_out(struct arena *arena, struct inventory *inventory, const struct shape *shape,
                     const char *partition, struct demand *demand, struct error *err)
{
    *demand = (struct demand){ .asked = &shape->resources,
                               .inventory = inventory,
                               .pool = inventory_find_pool(inventory, partition),
                               .partition = inventory_intern(inventory, partition, strlen(partition)),
                               .reservation = shape->reservation };
    if (!demand->pool)
        return error_set(err, ERR_NO_PARTITION, "there is no partition \"%.60s\"; `sinfo` lists them",
                         partition);
    struct node_lists lists;
    settle_defaults(demand);
    settle_tasks(demand);
    return check_names_known(inventory, demand->asked, err) &&
           selection_read_lists(arena, inventory, demand->asked, &lists, err) &&
           settle_time(shape, demand, err) && settle_node_counts(demand, lists.listed_count, err) &&
           selection_settle(arena, inventory, &lists, demand, err) && check_fit(arena, demand, err);
}

struct bulk demand_bulk(const struct demand *demand)
{
    return (struct bulk){ demand->total.cpus, demand->total.gpus,   demand->total.memory_bytes,
                          demand->node_count, demand->time_limit_s, demand->total.cpus };
}

bool demand_allows(const struct demand *demand, const struct host *host)
{
    bool found = false;
    vector_each (each, &demand->required)
        found |= *each == host;
    vector_each (hosts, &demand->choices)
        found |= host_set_has(*hosts, host);
    return found;
}
