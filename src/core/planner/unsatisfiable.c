#include "core/planner/unsatisfiable.h"

#include "base/size.h"
#include "core/planner/gpu_capacity.h"
#include "core/planner/placement.h"
#include "core/planner/pool_limits.h"
#include "model/feature.h"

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

bool unsatisfiable_check_names(const struct inventory *inventory, const struct resources *asked,
                               struct error *err)
{
    if ((resources_gpu_count(asked, 1) || asked->gpu_memory_bytes) &&
        !check_gres_known(inventory, "gpu", asked->gpu_type, err))
        return false;
    vector_each (gres, &asked->gres) {
        if (gres_is_gpu(gres) || gres_count(&asked->gres, gres->name, NULL) != gres->count)
            return error_set(err, ERR_GRES, "\"%.60s\" is asked for twice; name it once",
                             text_or(gres->name, ""));
        /* A type of shard or mps names the GPU, and mps needs no declaration. */
        bool is_part = gres_is_gpu_part(gres);
        if ((is_part && !check_gres_known(inventory, "gpu", gres->type, err)) ||
            (!text_equal(gres->name, "mps") &&
             !check_gres_known(inventory, gres->name, is_part ? NULL : gres->type, err)))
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

/* Returns the most of each resource that any one node could give the job. Sets `host_count` to the number of
 * nodes that the job may use. */
static struct amounts largest_offer(const struct demand *demand, size_t *host_count)
{
    struct amounts largest = { 0 };
    *host_count = 0;
    vector_each (host, &demand->partition->members) {
        if ((*host)->stored->owner.set || !demand_allows(demand, *host) ||
            pool_limits_rule_out(demand, *host))
            continue;
        struct amounts capacity = placement_capacity(demand, *host, CAPACITY_CONFIGURED);
        largest = (struct amounts){ MAX(largest.cpus, capacity.cpus),
                                    MAX(largest.memory_bytes, capacity.memory_bytes),
                                    MAX(largest.gpus, capacity.gpus) };
        ++*host_count;
    }
    return largest;
}

/* Checks that some GPU is large enough for the job's share, or for the memory that it wants in each. */
static bool check_gpu_size(const struct demand *demand, struct error *err)
{
    struct gpu_need need = gpu_need_of(demand);
    const char *partition = demand->partition->settings.name;
    uint64_t parts = 0, bytes = 0;
    if (!need.parts && (!need.memory_bytes || need.takes_unsized_gpus))
        return true;
    vector_each (host, &demand->partition->members) {
        if ((*host)->stored->owner.set || !demand_allows(demand, *host))
            continue;
        uint64_t its_parts =
            need.parts ? gpu_capacity_parts(*host, need.parts, CAPACITY_CONFIGURED, NULL) : 0;
        uint64_t its_bytes = gpu_capacity_largest_bytes(*host, need.type);
        parts = MAX(parts, its_parts);
        bytes = MAX(bytes, its_bytes);
    }
    if (need.parts)
        return need.parts->count <= parts ||
               error_set(err, ERR_NO_FIT,
                         "a job's %s come from one GPU, and those of partition %s that suit it have at most "
                         "%" PRIu64,
                         text_equal(need.parts->name, "mps") ? "units of mps" : "shards", partition, parts);
    if (!bytes)
        return error_set(
            err, ERR_NO_FIT,
            "the job needs %s of GPU memory, but partition %s has no GPU of known size that suits it",
            size_text(need.memory_bytes).text, partition);
    return need.memory_bytes <= bytes ||
           error_set(
               err, ERR_NO_FIT,
               "the job needs %s of memory on one GPU, but the largest in partition %s that suits it has %s",
               size_text(need.memory_bytes).text, partition, size_text(bytes / MIB * MIB).text);
}

bool unsatisfiable_explain(const struct demand *demand, struct error *err)
{
    const char *partition = demand->partition->settings.name;
    if (!pool_limits_check_time(demand, err))
        return false;
    size_t hosts;
    struct amounts largest = largest_offer(demand, &hosts);
    if (hosts < demand->min_nodes)
        return error_set(err, ERR_NODE_COUNT,
                         "the job needs %u nodes, but partition %s has %zu that it could use",
                         demand->min_nodes, partition, hosts);

    if (!check_gpu_size(demand, err))
        return false;

    uint32_t nodes = (uint32_t)MIN(hosts, demand->max_nodes);
    struct amounts amounts = placement_even_amounts(demand, NULL, nodes);
    const char *where = nodes > 1 && demand->tasks > 1 ? "on each of its nodes" : "on a node";
    if (amounts.gpus > largest.gpus)
        return error_set(err, ERR_NO_FIT,
                         "the job needs %" PRIu64 " GPU%s%s %s, but partition %s offers it at most %" PRIu64,
                         amounts.gpus, text_plural(amounts.gpus),
                         demand->asked->gpu_memory_bytes ? " as large as --gpu-mem" : "", where, partition,
                         largest.gpus);
    if (amounts.cpus > largest.cpus)
        return error_set(err, ERR_NO_FIT,
                         "the job needs %" PRIu64 " CPUs %s, but partition %s offers it at most %" PRIu64,
                         amounts.cpus, where, partition, largest.cpus);
    if (amounts.memory_bytes > largest.memory_bytes)
        return error_set(err, ERR_NO_FIT,
                         "the job needs %s of memory %s, but partition %s offers it at most %s",
                         size_text(amounts.memory_bytes).text, where, partition,
                         size_text(largest.memory_bytes / MIB * MIB).text);
    return error_set(err, ERR_NO_FIT,
                     "partition %s has too few nodes with all that the job needs together (%" PRIu64
                     " CPUs, %s of memory and %" PRIu64 " GPUs %s%s)",
                     partition, amounts.cpus, size_text(amounts.memory_bytes).text, amounts.gpus, where,
                     demand->asked->gres.count         ? ", and its --gres"
                     : demand->asked->gpu_memory_bytes ? ", and its --gpu-mem"
                                                       : "");
}
