#include "core/planner/host_groups.h"

#include <string.h>

enum {
    /* Once there are this many kinds, only a node's size decides its kind. Each kind is priced separately,
     * and a site may give every node a feature of its own. */
    MAX_DETAILED_KINDS = 128,
    /* Equal machines report slightly different amounts of memory, so only this many leading bits count. */
    MEMORY_BITS = 5,
};

static void describe_kind(const struct host *host, bool in_detail, struct buffer *out)
{
    const struct hardware *hardware = host->hardware;
    int dropped_bits = MAX(64 - __builtin_clzll(hardware->memory_bytes | 1) - MEMORY_BITS, 0);
    const uint64_t size[] = { hardware->cpus, hardware->memory_bytes >> dropped_bits << dropped_bits,
                              host_gpu_memory_bytes(host, 0) };
    buffer_append(out, size, sizeof size);
    gres_format(&hardware->gres, out);
    if (!in_detail)
        return;
    buffer_printf(out, " %s", text_or(host_features(host), ""));
    vector_each (partition, &host->partitions)
        buffer_printf(out, " %s", *partition);
}

static void sort_into_kinds(struct host_groups *groups, const struct inventory *inventory)
{
    struct map firsts = { 0 }; /* Maps a description to the membership of the kind's first host. */
    AUTO_BUFFER struct buffer key = { 0 };
    groups->by_place = xcalloc(inventory->places.count, sizeof *groups->by_place);
    vector_each (host, &inventory->places) {
        struct membership *own = &groups->by_place[(*host)->place], *first;
        key.size = 0;
        describe_kind(*host, groups->kinds.count < MAX_DETAILED_KINDS, &key);
        if (!(first = map_get(&firsts, key.data, key.size))) {
            struct node_kind *kind = xmalloc(sizeof *kind);
            *kind = (struct node_kind){ *host, .idle = remainder_idle_room(*host) };
            own->kind = (uint32_t)groups->kinds.count;
            vector_push(&groups->kinds, kind);
            map_put(&firsts, key.data, key.size, first = own);
        }
        own->kind = first->kind;
        groups->kinds.items[own->kind]->count++;
    }
    map_free(&firsts, NULL);
}

/* Returns the index at which the place is, or belongs. */
static size_t position_of(const u32_vector *places, uint32_t place)
{
    size_t low = 0, high = places->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (places->items[middle] > place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void free_group(void *group)
{
    vector_free(&((struct host_group *)group)->places);
    free(group);
}

static void leave(struct host_groups *groups, struct host_group *group, uint32_t place)
{
    u32_vector *places = &group->places;
    size_t at = position_of(places, place);
    places->count--;
    memmove(places->items + at, places->items + at + 1, (places->count - at) * sizeof *places->items);
    if (places->count)
        return;
    struct host_group *last = groups->groups.items[--groups->groups.count];
    groups->groups.items[last->index = group->index] = last;
    map_put(&groups->by_key, &group->key, sizeof group->key, NULL);
    free_group(group);
}

static struct host_group *join(struct host_groups *groups, const struct host_group_key *key, uint32_t place)
{
    struct host_group *group = map_get(&groups->by_key, key, sizeof *key);
    if (!group) {
        group = xmalloc(sizeof *group);
        *group = (struct host_group){ *key, .index = groups->groups.count };
        vector_push(&groups->groups, group);
        map_put(&groups->by_key, key, sizeof *key, group);
    }
    u32_vector *places = &group->places;
    size_t at = position_of(places, place);
    vector_push(places, place);
    memmove(places->items + at + 1, places->items + at, (places->count - 1 - at) * sizeof *places->items);
    places->items[at] = place;
    return group;
}

struct host_group_key host_groups_key(const struct host_groups *groups, const struct host *host)
{
    uint32_t kind = groups->by_place[host->place].kind;
    return (struct host_group_key){ remainder_room(groups->kinds.items[kind], host), kind,
                                    inventory_weight_of(host) };
}

static void regroup(struct host_groups *groups, const struct host *host)
{
    struct membership *own = &groups->by_place[host->place];
    const struct host_group_key key = host_groups_key(groups, host);
    struct host_group *earlier = own->group;
    if (earlier && memcmp(&earlier->key, &key, sizeof key) == 0)
        return;
    if (earlier)
        leave(groups, earlier, (uint32_t)host->place);
    own->group = key.room.cpus ? join(groups, &key, (uint32_t)host->place) : NULL;
}

void host_groups_update(struct host_groups *groups, struct inventory *inventory)
{
    if (groups->generation == inventory->generation) {
        host_set_each (host, inventory, inventory->changed)
            regroup(groups, host);
    } else {
        host_groups_free(groups);
        groups->generation = inventory->generation;
        sort_into_kinds(groups, inventory);
        for (size_t place = inventory->places.count; place--;)
            regroup(groups, inventory->places.items[place]);
    }
    memset(inventory->changed, 0, inventory->set_words * sizeof *inventory->changed);
}

void host_groups_free(struct host_groups *groups)
{
    vector_each (kind, &groups->kinds) {
        vector_free(&(*kind)->needs);
        free(*kind);
    }
    vector_free(&groups->kinds);
    vector_free(&groups->groups);
    map_free(&groups->by_key, free_group);
    free(groups->by_place);
    *groups = (struct host_groups){ 0 };
}
