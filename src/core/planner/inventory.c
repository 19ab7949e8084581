#include "core/planner/inventory.h"

#include "base/hostlist.h"
#include "base/text.h"

#include <string.h>

static void follow_hardware(struct inventory *inventory, struct host *host)
{
    inventory->stale |= host_follow_hardware(host);
}

void inventory_set_node(struct inventory *inventory, struct host *host, const struct node *record)
{
    struct node *earlier = host->stored;
    host->stored = record_clone(&node_type, record);
    free(earlier);
    follow_hardware(inventory, host);
}

struct host *inventory_find_host(const struct inventory *inventory, const char *name)
{
    return map_get_text(&inventory->hosts_by_name, name);
}

struct host *inventory_ensure_host(struct inventory *inventory, const char *name)
{
    struct host *host = inventory_find_host(inventory, name);
    if (host)
        return host;
    host = xcalloc(1, sizeof *host);
    inventory_set_node(inventory, host, &(struct node){ .name = name });
    map_put_text(&inventory->hosts_by_name, name, host);
    vector_push(&inventory->hosts, host);
    return host;
}

void inventory_remove_host(struct inventory *inventory, struct host *host)
{
    size_t index = inventory->hosts.count - 1;
    while (inventory->hosts.items[index] != host)
        index--;
    inventory->hosts.items[index] = inventory->hosts.items[--inventory->hosts.count];
    map_put_text(&inventory->hosts_by_name, host_name(host), NULL);
    host_free(host);
    inventory->stale = true;
}

void inventory_configure(struct inventory *inventory, const struct config *config)
{
    inventory->config = config;
    vector_each (host, &inventory->hosts)
        (*host)->config = NULL;
    vector_each (node, &config->nodes)
        inventory_ensure_host(inventory, node->name)->config = node;
    vector_each (host, &inventory->hosts)
        follow_hardware(inventory, *host);
    inventory->stale = true;
}

static int compare_names(const void *a, const void *b)
{
    return hostlist_compare(host_name(*(struct host *const *)a), host_name(*(struct host *const *)b));
}

uint32_t inventory_weight_of(const struct host *host)
{
    const struct node_settings *overrides = host->stored->overrides;
    if (overrides && overrides->weight.set)
        return (uint32_t)overrides->weight.value;
    return host->config ? host->config->weight : 1;
}

static int compare_weights(const void *a, const void *b)
{
    int comparison =
        COMPARE(inventory_weight_of(*(struct host *const *)a), inventory_weight_of(*(struct host *const *)b));
    return comparison ? comparison : compare_names(a, b);
}

void *inventory_intern(struct inventory *inventory, const void *data, size_t size)
{
    void *copy = size ? map_get(&inventory->interned, data, size) : NULL;
    if (size && !copy)
        map_put(&inventory->interned, data, size, copy = arena_copy(&inventory->layout, data, size));
    return copy;
}

host_set *inventory_new_set(const struct inventory *inventory, struct arena *arena)
{
    return arena_alloc(arena, inventory->set_words * sizeof(host_set));
}

host_set *inventory_set_of(const struct inventory *inventory, struct arena *arena, const char *nodes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    host_set *set = inventory_new_set(inventory, arena);
    string_vector names = { 0 };
    if (text_equal_nocase(nodes, "ALL")) {
        vector_each (host, &inventory->places)
            host_set_put(set, *host, true);
    } else if (nodes && hostlist_expand(&scratch, nodes, &names, &(struct error){ 0 })) {
        vector_each (name, &names) {
            const struct host *host = inventory_find_host(inventory, *name);
            if (host)
                host_set_put(set, host, true);
        }
    }
    return set;
}

struct host *inventory_next_in(const struct inventory *inventory, const host_set *set, size_t place)
{
    uint64_t mask = UINT64_MAX << place % 64;
    for (size_t word = place / 64; word < inventory->set_words; word++, mask = UINT64_MAX) {
        if (set[word] & mask)
            return inventory->places.items[64 * word + (size_t)__builtin_ctzll(set[word] & mask)];
    }
    return NULL;
}

static void place_hosts(struct inventory *inventory)
{
    inventory->places = (host_vector){ 0 };
    vector_sort(&inventory->hosts, compare_names);
    bool weighted = false;
    vector_each (host, &inventory->hosts) {
        arena_push(&inventory->layout, &inventory->places, *host);
        weighted |= inventory_weight_of(*host) != 1;
    }
    if (weighted)
        vector_sort(&inventory->places, compare_weights);
    inventory->set_words = inventory->places.count / 64 + 1;
    inventory->with_free_cpus = inventory_new_set(inventory, &inventory->layout);
    inventory->with_free_gpus = inventory_new_set(inventory, &inventory->layout);
    inventory->changed = inventory_new_set(inventory, &inventory->layout);
    inventory->trusted = inventory_new_set(inventory, &inventory->layout);
    inventory->has_owners = false;
    for (size_t place = 0; place < inventory->places.count; place++) {
        struct host *host = inventory->places.items[place];
        host->place = place;
        host->partitions = (string_vector){ 0 };
        host->with_free_cpus = inventory->with_free_cpus;
        host->with_free_gpus = inventory->with_free_gpus;
        host->changed = inventory->changed;
        if (host->claims)
            host_recount(host);
        host_note_free(host);
        host_set_put(inventory->trusted, host, host->stored->trusted);
        inventory->has_owners |= host->stored->owner.set;
    }
}

static void fill_partition(struct inventory *inventory, struct live_partition *partition)
{
    partition->set = inventory_set_of(inventory, &inventory->layout, partition->settings.nodes);
    host_set_each (host, inventory, partition->set) {
        arena_push(&inventory->layout, &partition->members, host);
        arena_push(&inventory->layout, &host->partitions, partition->settings.name);
        if (host->stored->owner.set)
            continue;
        partition->total.cpus += host->hardware->cpus;
        partition->total.memory_bytes += host->hardware->memory_bytes;
        partition->total.gpus += gres_count(&host->hardware->gres, "gpu", NULL);
    }
}

static void free_layout(struct inventory *inventory)
{
    map_free(&inventory->interned, NULL);
    map_free(&inventory->selections, NULL);
    arena_free(&inventory->layout);
}

/* Returns whether the new settings replace an earlier one. Default=NO does not replace Default=YES, because
 * Default=YES also made another partition cease to be the default, and that effect lasts. */
static bool is_replaced(const char *earlier, const string_vector *settings)
{
    size_t compared =
        text_after_nocase(earlier, "Default=") ? strlen(earlier) + 1 : strcspn(earlier, "=") + 1;
    vector_each (setting, settings) {
        if (strncasecmp(earlier, *setting, compared) == 0)
            return true;
    }
    return false;
}

static void drop_replaced(string_vector *earlier, const string_vector *settings)
{
    size_t kept = 0;
    vector_each (setting, earlier) {
        if (!is_replaced(*setting, settings))
            earlier->items[kept++] = *setting;
    }
    earlier->count = kept;
}

void inventory_add_override(struct inventory *inventory, const struct partition_command *command)
{
    size_t kept = 0;
    vector_each (each, &inventory->overrides) {
        struct partition_command *earlier = *each;
        if (text_equal(earlier->name, command->name))
            drop_replaced(&earlier->settings, &command->settings);
        if (earlier->settings.count || earlier->verb != PARTITION_UPDATE)
            inventory->overrides.items[kept++] = earlier;
        else
            free(earlier);
    }
    inventory->overrides.count = kept;
    vector_push(&inventory->overrides, record_clone(&partition_command_type, command));
    inventory->stale = true;
}

static void remove_partition(struct inventory *inventory, const char *name)
{
    size_t kept = 0;
    vector_each (partition, &inventory->partitions) {
        if (!text_equal(partition->settings.name, name))
            inventory->partitions.items[kept++] = *partition;
    }
    inventory->partitions.count = kept;
}

static void add_partition(struct inventory *inventory, const char *name)
{
    struct partition settings = inventory->config->site_limits;
    settings.name = arena_strdup(&inventory->layout, name);
    settings.tier = 1;
    arena_push(&inventory->layout, &inventory->partitions, (struct live_partition){ .settings = settings });
}

/* The settings were checked when they were given, so errors are ignored here. */
static void apply_override(struct inventory *inventory, const struct partition_command *command)
{
    if (command->verb != PARTITION_UPDATE)
        remove_partition(inventory, command->name);
    if (command->verb == PARTITION_CREATE)
        add_partition(inventory, command->name);
    vector_each (partition, &inventory->partitions) {
        if (!text_equal(partition->settings.name, command->name))
            continue;
        bool was_default = partition->settings.is_default;
        vector_each (setting, &command->settings)
            config_set_partition(&inventory->layout, &partition->settings, *setting, &(struct error){ 0 });
        if (was_default || !partition->settings.is_default)
            continue;
        vector_each (other, &inventory->partitions)
            other->settings.is_default = other == partition;
    }
}

void inventory_lay_out(struct inventory *inventory)
{
    if (!inventory->stale)
        return;
    free_layout(inventory);
    inventory->partitions = (__typeof__(inventory->partitions)){ 0 };
    place_hosts(inventory);
    inventory->fabric = fabric_lay_out(inventory);
    vector_each (partition, &inventory->config->partitions)
        arena_push(&inventory->layout, &inventory->partitions,
                   (struct live_partition){ .settings = *partition });
    vector_each (command, &inventory->overrides)
        apply_override(inventory, *command);
    vector_each (partition, &inventory->partitions)
        fill_partition(inventory, partition);
    vector_each (reserved, &inventory->reservations)
        reserved->hosts = inventory_set_of(inventory, &inventory->layout, reserved->record->nodes);
    inventory->generation++;
    inventory->stale = false;
}

const struct live_partition *inventory_find_partition(const struct inventory *inventory, const char *name)
{
    vector_each (partition, &inventory->partitions) {
        if (name ? text_equal(partition->settings.name, name) : partition->settings.is_default)
            return partition;
    }
    return inventory->config->partitions_are_labels ? inventory->partitions.items : NULL;
}

struct reserved *inventory_find_reservation(const struct inventory *inventory, const char *name)
{
    vector_each (reserved, &inventory->reservations) {
        if (text_equal(reserved->record->name, name))
            return reserved;
    }
    return NULL;
}

void inventory_count_licenses(struct inventory *inventory, const gres_vector *licenses, bool taken)
{
    gres_vector *used = &inventory->used_licenses;
    vector_each (license, licenses) {
        size_t i = 0;
        while (i < used->count && !text_equal(used->items[i].name, license->name))
            i++;
        if (i == used->count)
            vector_push(used, (struct gres){ .name = xstrdup(license->name) });
        used->items[i].count += taken ? license->count : -license->count;
    }
}

void inventory_free(struct inventory *inventory)
{
    map_free(&inventory->hosts_by_name, NULL);
    vector_each (host, &inventory->hosts)
        host_free(*host);
    vector_free(&inventory->hosts);
    vector_each (command, &inventory->overrides)
        free(*command);
    vector_free(&inventory->overrides);
    vector_each (license, &inventory->used_licenses)
        free_const(license->name);
    vector_free(&inventory->used_licenses);
    vector_each (reserved, &inventory->reservations)
        free(reserved->record);
    vector_free(&inventory->reservations);
    free_layout(inventory);
}
