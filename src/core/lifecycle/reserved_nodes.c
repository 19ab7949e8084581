#include "core/lifecycle/reserved_nodes.h"

#include "base/hostlist.h"
#include "core/planner/capacity.h"

/* A pick is one node of a reservation. It has no CPUs if the reservation keeps the whole node. */
struct pick {
    const struct host *host;
    uint32_t cpus, gpus;
};

typedef VECTOR(struct pick) pick_vector;

static bool wants_parts(const struct reservation *wanted)
{
    return wanted->wanted_cores.count || wanted->wanted_gpus;
}

/* What is free */

/* Returns whether two reservations overlap in time. Repeats are at most a week apart, so if the two ever
 * overlap, they do so within a week of the later start. */
static bool meet(const struct reservation *one, const struct reservation *other)
{
    struct reservation repeat = *other;
    repeat.start_ms = reservation_next_start_ms(other, one->start_ms);
    for (int left = other->repeat_days ? 8 : 1; left; left--) {
        if (reservation_meets(one, repeat.start_ms, reservation_end_ms(&repeat)))
            return true;
        repeat.start_ms = reservation_next_start_ms(&repeat, reservation_end_ms(&repeat));
    }
    return false;
}

static bool may_overlap(const struct reservation *reservation)
{
    return reservation->maintenance || reservation->overlaps || reservation->lead_s.set;
}

static bool is_rival(const struct reservation *wanted, const struct reserved *other, const struct host *host)
{
    return !may_overlap(wanted) && !may_overlap(other->record) && host_set_has(other->hosts, host) &&
           !text_equal(other->record->name, wanted->name) && meet(wanted, other->record);
}

static const char *reservation_of(const struct node_use *use)
{
    return use->running->job->spec->reservation;
}

static bool lasts_into(const struct core *core, const struct reservation *wanted, const struct node_use *use)
{
    return !wanted->ignores_jobs && !text_equal(reservation_of(use), wanted->name) &&
           use->until_ms > MAX(wanted->start_ms, core->now_ms);
}

static bool check_whole(const struct core *core, const struct reservation *wanted, const struct host *host,
                        struct error *err)
{
    vector_each (other, &core->inventory.reservations) {
        if (is_rival(wanted, other, host))
            return error_set(
                err, ERR_NODES_BUSY,
                "node %s is in reservation %s at that time; choose other nodes, or add Flags=OVERLAP",
                host_name(host), other->record->name);
    }
    list_each (link, &host->node_uses) {
        const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        if (lasts_into(core, wanted, use))
            return error_set(err, ERR_NODES_BUSY,
                             "job %" PRIu64
                             " may still run on %s at that time; start later, or add Flags=IGNORE_JOBS",
                             use->job, host_name(host));
    }
    return true;
}

/* A part names no particular GPUs, so a type can be promised only where every GPU has that type. */
static uint64_t count_gpus(const struct reservation *wanted, const struct host *host)
{
    const gres_vector *gres = &host->hardware->gres;
    uint64_t all = gres_count(gres, "gpu", NULL);
    return gres_count(gres, "gpu", wanted->gpu_type) == all ? all : 0;
}

/* Returns the CPUs and GPUs that neither other reservations nor running jobs will have. */
static struct pick room_on(const struct core *core, const struct reservation *wanted, const struct host *host)
{
    uint64_t cpus = 0, gpus = host->closed_gpus;
    vector_each (other, &core->inventory.reservations) {
        if (!is_rival(wanted, other, host))
            continue;
        const struct reserved_part *part = reservation_part_of(other->record, host_name(host));
        cpus += part ? part->cpus : host->hardware->cpus;
        gpus += part ? part->gpus : 0;
    }
    list_each (link, &host->node_uses) {
        const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        const struct reserved *own = inventory_find_reservation(&core->inventory, reservation_of(use));
        if (!lasts_into(core, wanted, use) || (own && is_rival(wanted, own, host)))
            continue;
        cpus += use->alloc->cpus;
        gpus += use->alloc->gpus.count;
    }
    return (struct pick){ host, (uint32_t)amount_less(host->hardware->cpus, cpus),
                          (uint32_t)amount_less(count_gpus(wanted, host), gpus) };
}

static bool check_pick(const struct core *core, const struct reservation *wanted, struct pick pick,
                       struct error *err)
{
    if (!pick.cpus)
        return check_whole(core, wanted, pick.host, err);
    struct pick room = room_on(core, wanted, pick.host);
    return (pick.cpus <= room.cpus && pick.gpus <= room.gpus) ||
           error_set(err, ERR_NODES_BUSY,
                     "that needs %u cores and %u GPUs of node %s, where %u and %u will be free; ask for "
                     "fewer, start later, or add Flags=IGNORE_JOBS",
                     pick.cpus, pick.gpus, host_name(pick.host), room.cpus, room.gpus);
}

/* Dividing the cores and GPUs among nodes */

static uint32_t even_part(uint32_t total, size_t count, size_t index)
{
    return (uint32_t)(total / count + (index < total % count));
}

/* GPUs are of no use without cores, so they come with their part of the node's cores unless cores are named.
 */
static uint32_t cpus_with_gpus(const struct core *core, const struct reservation *wanted,
                               const struct host *host, uint32_t gpus)
{
    uint64_t all = count_gpus(wanted, host), fair = all ? (uint64_t)host->hardware->cpus * gpus / all : 0;
    return (uint32_t)MAX(MIN(fair, room_on(core, wanted, host).cpus), 1);
}

/* Returns what the host gives as node number `index` of `count`. */
static struct pick pick_of(const struct core *core, const struct reservation *wanted, const struct host *host,
                           size_t index, size_t count)
{
    const u32_vector *cores = &wanted->wanted_cores;
    struct pick pick = { host, .gpus = even_part(wanted->wanted_gpus, count, index) };
    if (cores->count)
        pick.cpus = cores->count > 1 ? cores->items[index] : even_part(cores->items[0], count, index);
    else if (pick.gpus)
        pick.cpus = cpus_with_gpus(core, wanted, host, pick.gpus);
    return pick;
}

static bool check_divides(const struct reservation *wanted, size_t count, struct error *err)
{
    const u32_vector *cores = &wanted->wanted_cores;
    if (cores->count > 1 && cores->count != count)
        return error_set(err, ERR_INVALID,
                         "Core count for reservation node list is not consistent; give one number in all, or "
                         "one for each node");
    bool leaves_one_out = cores->count
                              ? u32s_contain(cores, 0) || (cores->count == 1 && cores->items[0] < count)
                              : wanted->wanted_gpus && wanted->wanted_gpus < count;
    return !leaves_one_out ||
           error_set(
               err, ERR_INVALID,
               "that leaves a node with nothing reserved; ask for more cores or GPUs, or for fewer nodes");
}

/* Nodes that are named */

static bool find_named(const struct core *core, const struct reservation *wanted, struct arena *arena,
                       host_vector *hosts, struct error *err)
{
    const struct inventory *inventory = &core->inventory;
    bool all = !wanted->nodes || text_equal_nocase(wanted->nodes, "ALL");
    string_vector names = { 0 };
    if (!all && !hostlist_expand(arena, wanted->nodes, &names, err))
        return false;
    vector_each (name, &names) {
        const struct host *host = inventory_find_host(inventory, *name);
        if (!host)
            return error_set(err, ERR_NO_NODE, "there is no node \"%.80s\"; `sinfo -N` lists them", *name);
        if (host->stored->owner.set)
            return error_set(err, ERR_NO_NODE,
                             "node %s is a user's own, so it cannot be reserved; leave it out, or drain it",
                             *name);
    }
    const host_set *set = all && wanted->partition
                              ? inventory_find_partition(inventory, wanted->partition)->set
                              : inventory_set_of(inventory, arena, wanted->nodes);
    vector_each (host, &inventory->hosts) {
        if (host_set_has(set, *host) && !(*host)->stored->owner.set)
            arena_push(arena, hosts, *host);
    }
    return hosts->count ||
           error_set(err, ERR_INVALID, "a reservation needs nodes; give Nodes=, NodeCnt= or CoreCnt=");
}

static struct pick present_pick(const struct reservation *reservation, const struct host *host)
{
    const struct reserved_part *part = reservation_part_of(reservation, host_name(host));
    return part ? (struct pick){ host, part->cpus, part->gpus } : (struct pick){ host };
}

static bool take_named(const struct core *core, const struct reservation *wanted, struct arena *arena,
                       pick_vector *picks, struct error *err)
{
    host_vector hosts = { 0 };
    if (!find_named(core, wanted, arena, &hosts, err) || !check_divides(wanted, hosts.count, err))
        return false;
    vector_each (host, &hosts) {
        struct pick pick = present_pick(wanted, *host);
        if (!pick.cpus || !wants_parts(wanted))
            pick = pick_of(core, wanted, *host, picks->count, hosts.count);
        if (!check_pick(core, wanted, pick, err))
            return false;
        arena_push(arena, picks, pick);
    }
    return true;
}

/* Nodes that rota picks */

/* GPUs come from the first partition that has any, unless the default partition has some. */
static const struct live_partition *partition_to_pick_from(const struct inventory *inventory,
                                                           const struct reservation *wanted)
{
    const struct live_partition *partition = inventory_find_partition(inventory, wanted->partition);
    if (wanted->partition || !wanted->wanted_gpus || (partition && partition->total.gpus))
        return partition;
    vector_each (other, &inventory->partitions) {
        if (other->total.gpus)
            return other;
    }
    return partition;
}

/* Lists the idle nodes before the busy ones, which may be free in time. */
static host_vector list_candidates(const struct live_partition *partition, struct arena *arena)
{
    host_vector hosts = { 0 };
    for (int busy = 0; busy <= 1; busy++) {
        vector_each (host, &partition->members) {
            if (((*host)->node_uses.first != NULL) == busy && host_is_usable(*host) &&
                !(*host)->stored->owner.set)
                arena_push(arena, &hosts, *host);
        }
    }
    return hosts;
}

static bool pick_counted(const struct core *core, const struct reservation *wanted,
                         const host_vector *candidates, struct arena *arena, pick_vector *picks,
                         struct error *err)
{
    size_t count = wanted->node_count ? wanted->node_count : wanted->wanted_cores.count;
    if (!check_divides(wanted, count, err))
        return false;
    for (size_t i = 0; i < candidates->count && picks->count < count; i++) {
        struct pick pick = pick_of(core, wanted, candidates->items[i], picks->count, count);
        if (check_pick(core, wanted, pick, err))
            arena_push(arena, picks, pick);
    }
    return picks->count == count ||
           error_set(err, ERR_NODES_BUSY,
                     "only %zu of partition %s's nodes will be free at that time; ask for fewer, start "
                     "later, or add Flags=IGNORE_JOBS",
                     picks->count, wanted->partition);
}

/* Takes all that is free on one node after another, until there are enough cores and GPUs. */
static bool pick_packed(const struct core *core, const struct reservation *wanted,
                        const host_vector *candidates, struct arena *arena, pick_vector *picks,
                        struct error *err)
{
    uint32_t cpus = wanted->wanted_cores.count ? wanted->wanted_cores.items[0] : 0,
             gpus = wanted->wanted_gpus;
    if (!check_divides(wanted, 1, err))
        return false;
    for (size_t i = 0; i < candidates->count && (cpus || gpus); i++) {
        struct pick room = room_on(core, wanted, candidates->items[i]);
        struct pick pick = { room.host, MIN(room.cpus, cpus), MIN(room.gpus, gpus) };
        if (pick.gpus && wanted->wanted_cores.count)
            pick.cpus = MIN(pick.cpus, (uint32_t)MAX((uint64_t)cpus * pick.gpus / gpus, 1));
        else if (pick.gpus && room.cpus)
            pick.cpus = cpus_with_gpus(core, wanted, room.host, pick.gpus);
        if (!pick.cpus || (wanted->wanted_gpus && !pick.gpus))
            continue;
        arena_push(arena, picks, pick);
        cpus -= MIN(cpus, pick.cpus);
        gpus -= pick.gpus;
    }
    return (!cpus && !gpus) || error_set(err, ERR_NODES_BUSY,
                                         "partition %s will be %u cores and %u GPUs short at that time; ask "
                                         "for fewer, start later, or add Flags=IGNORE_JOBS",
                                         wanted->partition, cpus, gpus);
}

static bool pick_from_partition(const struct core *core, struct reservation *wanted, struct arena *arena,
                                pick_vector *picks, struct error *err)
{
    const struct live_partition *partition = partition_to_pick_from(&core->inventory, wanted);
    if (!partition)
        return error_set(err, ERR_NO_PARTITION,
                         "there is no default partition to pick nodes from; give PartitionName=");
    wanted->partition = arena_strdup(arena, partition->settings.name);
    host_vector candidates = list_candidates(partition, arena);
    return (wanted->node_count || wanted->wanted_cores.count > 1 ? pick_counted : pick_packed)(
        core, wanted, &candidates, arena, picks, err);
}

static int compare_picks(const void *a, const void *b)
{
    return hostlist_compare(host_name(((const struct pick *)a)->host),
                            host_name(((const struct pick *)b)->host));
}

static void set_nodes(struct reservation *reservation, pick_vector *picks, struct arena *arena)
{
    string_vector names = { 0 };
    AUTO_BUFFER struct buffer nodes = { 0 };
    vector_sort(picks, compare_picks);
    reservation->node_count = (uint32_t)picks->count;
    reservation->cpu_count = 0;
    reservation->parts = (__typeof__(reservation->parts)){ 0 };
    vector_each (pick, picks) {
        const char *name = arena_strdup(arena, host_name(pick->host));
        arena_push(arena, &names, name);
        reservation->cpu_count += pick->cpus ? pick->cpus : pick->host->hardware->cpus;
        if (pick->cpus)
            arena_push(arena, &reservation->parts, (struct reserved_part){ name, pick->cpus, pick->gpus });
    }
    hostlist_fold(&names, &nodes);
    reservation->nodes = arena_strdup(arena, buffer_text(&nodes));
}

bool reserved_nodes_choose(const struct core *core, struct reservation *wanted, struct arena *arena,
                           struct error *err)
{
    pick_vector picks = { 0 };
    bool is_named = wanted->nodes || (!wanted->node_count && !wants_parts(wanted));
    if (!(is_named ? take_named(core, wanted, arena, &picks, err)
                   : pick_from_partition(core, wanted, arena, &picks, err)))
        return false;
    set_nodes(wanted, &picks, arena);
    return true;
}

/* Replacing nodes */

static bool is_spent(const struct reservation *reservation, const struct host *host)
{
    list_each (link, &host->node_uses) {
        if (reservation->replacement == REPLACE_USED &&
            text_equal(reservation_of(CONTAINER_OF(link, struct node_use, link)), reservation->name))
            return true;
    }
    return host->stored->down || host->stored->drain;
}

/* Moves the pick to the next spare node that suits it. *next says how far the search has come. */
static bool move_to_spare(const struct core *core, const struct reserved *reserved,
                          const host_vector *members, size_t *next, struct pick *pick)
{
    while (*next < members->count) {
        struct pick spare = { members->items[(*next)++], pick->cpus, pick->gpus };
        if (!spare.host->node_uses.first && host_is_usable(spare.host) && !spare.host->stored->owner.set &&
            !host_set_has(reserved->hosts, spare.host) &&
            check_pick(core, reserved->record, spare, &(struct error){ 0 })) {
            *pick = spare;
            return true;
        }
    }
    return false;
}

bool reserved_nodes_replace(const struct core *core, const struct reserved *reserved, struct arena *arena,
                            struct reservation *changed)
{
    const struct reservation *record = reserved->record;
    if (record->nodes_named || record->maintenance || record->replacement == REPLACE_NONE ||
        !record->partition)
        return false;
    const struct live_partition *partition = inventory_find_partition(&core->inventory, record->partition);
    pick_vector picks = { 0 };
    size_t next = 0;
    bool has_changed = false;
    host_set_each (host, &core->inventory, reserved->hosts) {
        struct pick pick = present_pick(record, host);
        if (partition && is_spent(record, host))
            has_changed |= move_to_spare(core, reserved, &partition->members, &next, &pick);
        arena_push(arena, &picks, pick);
    }
    if (has_changed) {
        *changed = *record;
        set_nodes(changed, &picks, arena);
    }
    return has_changed;
}

void reserved_nodes_hide_users(const struct core *core, struct reservation *view, struct arena *arena)
{
    string_vector names = { 0 };
    pick_vector picks = { 0 };
    bool has_user_node = false;
    hostlist_expand(arena, text_or(view->nodes, ""), &names, &(struct error){ 0 });
    vector_each (name, &names) {
        const struct host *host = inventory_find_host(&core->inventory, *name);
        if (host && host->stored->owner.set)
            has_user_node = true;
        else if (host)
            arena_push(arena, &picks, present_pick(view, host));
    }
    if (has_user_node)
        set_nodes(view, &picks, arena);
}
