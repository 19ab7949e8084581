#include "core/planner/selection.h"

#include "base/hostlist.h"
#include "base/pattern.h"
#include "model/feature.h"

static bool read_list(struct arena *arena, const struct inventory *inventory, const char *list, host_set *set,
                      size_t *count, struct error *err)
{
    string_vector names = { 0 };
    if (list && !hostlist_expand(arena, list, &names, err)) {
        err->code = ERR_NO_NODE;
        return false;
    }
    vector_each (name, &names) {
        const struct host *host = inventory_find_host(inventory, *name);
        if (!host)
            return error_set(err, ERR_NO_NODE, "there is no node \"%.80s\"; `sinfo -N` lists them", *name);
        *count += !host_set_has(set, host);
        host_set_put(set, host, true);
    }
    return true;
}

bool selection_read_lists(struct arena *arena, const struct inventory *inventory,
                          const struct resources *asked, struct node_lists *lists, struct error *err)
{
    host_set *listed = inventory_new_set(inventory, arena), *excluded = inventory_new_set(inventory, arena);
    *lists = (struct node_lists){ listed, excluded, 0 };
    return read_list(arena, inventory, asked->nodelist, listed, &lists->listed_count, err) &&
           read_list(arena, inventory, asked->exclude, excluded, &(size_t){ 0 }, err);
}

static bool suits(const struct host *host, const struct resources *traits)
{
    const struct hardware *hardware = host->hardware;
    const struct machine *machine = host->stored->machine;
    return hardware->sockets >= traits->min_sockets &&
           hardware->cores_per_socket >= traits->min_cores_per_socket &&
           hardware->threads_per_core >= traits->min_threads_per_core &&
           hardware->tmp_disk_bytes >= traits->min_tmp_disk_bytes &&
           (!traits->constraint || constraint_met(traits->constraint, host_features(host))) &&
           (!traits->prefer || constraint_met(traits->prefer, host_features(host))) &&
           (!traits->host_pattern || pattern_matches(traits->host_pattern, host_name(host))) &&
           (!traits->architecture || !machine ||
            pattern_matches(traits->architecture,
                            qsub_architecture(text_or(machine->architecture, "")).text));
}

/* Many shapes differ only in their amounts, so each resulting set is cached in the layout. */
static const host_set *hosts_that_suit(struct inventory *inventory, const struct resources *asked,
                                       const char *constraint, const char *preference)
{
    const struct resources traits = { .constraint = constraint,
                                      .prefer = preference,
                                      .min_sockets = asked->min_sockets,
                                      .min_cores_per_socket = asked->min_cores_per_socket,
                                      .min_threads_per_core = asked->min_threads_per_core,
                                      .min_tmp_disk_bytes = asked->min_tmp_disk_bytes,
                                      .host_pattern = asked->host_pattern,
                                      .architecture = asked->architecture };
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&resources_type, &traits, &key);
    host_set *set = map_get(&inventory->selections, key.data, key.size);
    if (set)
        return set;
    set = inventory_new_set(inventory, &inventory->layout);
    vector_each (host, &inventory->places)
        host_set_put(set, *host, suits(*host, &traits));
    map_put(&inventory->selections, key.data, key.size, set);
    return set;
}

/* Adds the allowed hosts of `suitable` to the demand's choices, unless they leave out a required host. */
static void add_choice(struct arena *arena, struct inventory *inventory, const struct node_lists *lists,
                       const host_set *suitable, struct demand *demand)
{
    const struct reserved *reserved = inventory_find_reservation(inventory, demand->reservation);
    host_set *hosts = inventory_new_set(inventory, arena);
    for (size_t i = 0; i < inventory->set_words; i++)
        hosts[i] = suitable[i] & demand->partition->set[i] & ~lists->excluded[i] &
                   (reserved ? reserved->hosts[i] : UINT64_MAX) &
                   (demand->avoids_trusted_hosts ? ~inventory->trusted[i] : UINT64_MAX);
    vector_each (host, &demand->required) {
        if (!host_set_has(hosts, *host))
            return;
    }
    bool from_listed = lists->listed_count > demand->required.count;
    for (size_t i = 0; i < inventory->set_words; i++)
        hosts[i] &= from_listed ? lists->listed[i] : ~lists->listed[i];
    if (demand->required.count || inventory_next_in(inventory, hosts, 0))
        arena_push(arena, &demand->choices,
                   inventory_intern(inventory, hosts, inventory->set_words * sizeof *hosts));
}

static bool settle_required(struct arena *arena, struct inventory *inventory, const struct node_lists *lists,
                            struct demand *demand, struct error *err)
{
    host_vector required = { 0 };
    host_set_each (host, inventory, lists->listed) {
        if (!host_set_has(demand->partition->set, host))
            return error_set(err, ERR_NO_FIT, "not all of %.80s is in partition %s", demand->asked->nodelist,
                             demand->partition->settings.name);
        /* If the list names more nodes than the job takes, the job picks among them, and no single node is
         * required. */
        if (lists->listed_count <= demand->max_nodes)
            arena_push(arena, &required, host);
    }
    demand->required.items =
        inventory_intern(inventory, required.items, required.count * sizeof(struct host *));
    demand->required.count = required.count;
    demand->min_nodes = MAX(demand->min_nodes, (uint32_t)required.count);
    demand->wanted_nodes = MAX(demand->wanted_nodes, demand->min_nodes);
    return true;
}

/* A job's nodes must have one switch above them all, unless the job names them. */
static bool check_connected(const struct demand *demand, struct error *err)
{
    const struct inventory *inventory = demand->inventory;
    if (!inventory->fabric.branches.count || demand->min_nodes <= MAX(demand->required.count, 1) ||
        demand->min_nodes > demand->partition->members.count)
        return true;
    size_t most = fabric_most_connected(inventory, demand->partition->set);
    return demand->min_nodes <= most ||
           error_set(err, ERR_NODE_COUNT,
                     "the job needs %u nodes, but topology.conf connects at most %zu of partition %s; ask "
                     "for fewer, or ask an operator to add a switch above them all",
                     demand->min_nodes, most, demand->partition->settings.name);
}

bool selection_settle(struct arena *arena, struct inventory *inventory, const struct node_lists *lists,
                      struct demand *demand, struct error *err)
{
    const struct resources *asked = demand->asked;
    const char *partition = demand->partition->settings.name;
    if (!settle_required(arena, inventory, lists, demand, err))
        return false;
    string_vector constraints = constraint_alternatives(arena, asked->constraint);
    string_vector preferences = constraint_alternatives(arena, asked->prefer);
    if (asked->prefer)
        arena_push(arena, &preferences, NULL);
    vector_each (preference, &preferences) {
        vector_each (constraint, &constraints)
            add_choice(arena, inventory, lists, hosts_that_suit(inventory, asked, *constraint, *preference),
                       demand);
    }
    demand->choices.items =
        inventory_intern(inventory, demand->choices.items, demand->choices.count * sizeof(host_set *));
    demand->choices.capacity = 0;
    if (!demand->partition->members.count)
        return error_set(err, ERR_NO_FIT, "partition %s has no nodes", partition);
    if (demand->choices.count && !check_connected(demand, err))
        return false;
    return demand->choices.count ||
           error_set(err, ERR_NO_FIT,
                     "the job's %sconstraints, node lists, and socket, core or disk needs rule out %s in "
                     "partition %s",
                     demand->reservation ? "reservation, " : "",
                     demand->required.count ? "a node that it requires" : "every node", partition);
}
