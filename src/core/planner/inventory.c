#include "core/planner/inventory.h"

#include "base/hostlist.h"
#include "base/text.h"

#include <string.h>

const char *host_name(const struct host *host)
{
    return host->stored->name;
}

const char *host_features(const struct host *host)
{
    return host->config ? host->config->features : NULL;
}

bool host_is_usable(const struct host *host)
{
    return host->responding && !host->stored->drain && !host->stored->down;
}

bool host_is_sized(const struct host *host)
{
    return host->hardware->cpus && host->hardware->memory_bytes;
}

static void adjust(uint64_t *used, uint64_t amount, bool taken)
{
    *used = taken ? *used + amount : *used - amount;
}

/* Devices that the host no longer has are passed over, both ways. */
static void count(const struct holding *holding, bool taken)
{
    struct host *host = holding->host;
    const struct share *share = holding->share;
    const gres_vector *offered = &host->hardware->gres;
    adjust(&host->used_cpus, holding->cpus_lent ? 0 : share->cpus, taken);
    adjust(&host->used_memory_bytes, share->memory_bytes, taken);
    vector_each (gres, &share->gres) {
        for (size_t i = 0; i < offered->count; i++) {
            if (!gres_is_gpu(gres) && text_equal(offered->items[i].name, gres->name) &&
                text_equal(offered->items[i].type, gres->type)) {
                adjust(&host->used_gres[i], gres->count, taken);
                break;
            }
        }
    }
    vector_each (device, &share->gpus) {
        uint64_t end = 0;
        for (size_t i = 0; i < offered->count; i++) {
            end += gres_is_gpu(&offered->items[i]) ? offered->items[i].count : 0;
            if (*device < end) {
                host->used_gpus[*device] = taken;
                adjust(&host->used_gres[i], 1, taken);
                break;
            }
        }
    }
}

void host_take(struct host *host, struct holding *holding)
{
    holding->host = host;
    list_append(&host->holdings, &holding->link);
    count(holding, true);
}

void holding_release(struct holding *holding)
{
    if (!holding->host)
        return;
    count(holding, false);
    list_remove(&holding->host->holdings, &holding->link);
    holding->host = NULL;
}

void holding_lend_cpus(struct holding *holding, bool lent)
{
    if (holding->host && lent != holding->cpus_lent)
        adjust(&holding->host->used_cpus, holding->share->cpus, !lent);
    holding->cpus_lent = lent;
}

/* What the file declares counts; the agent's findings fill the gaps. */
static struct hardware effective_hardware(const struct host *host)
{
    struct hardware found = host->stored->machine ? host->stored->machine->hardware : (struct hardware){ 0 };
    struct hardware hardware = host->config ? host->config->hardware : found;
    if (!hardware.cpus) {
        hardware.cpus = found.cpus;
        hardware.sockets = found.sockets;
        hardware.cores_per_socket = found.cores_per_socket;
        hardware.threads_per_core = found.threads_per_core;
    }
    hardware.sockets = MAX(hardware.sockets, 1);
    hardware.threads_per_core = MAX(hardware.threads_per_core, 1);
    if (!hardware.cores_per_socket)
        hardware.cores_per_socket = MAX(hardware.cpus / hardware.sockets / hardware.threads_per_core, 1);
    hardware.memory_bytes = hardware.memory_bytes ? hardware.memory_bytes : found.memory_bytes;
    hardware.tmp_disk_bytes = hardware.tmp_disk_bytes ? hardware.tmp_disk_bytes : found.tmp_disk_bytes;
    hardware.gres = hardware.gres.count ? hardware.gres : found.gres;
    return hardware;
}

static bool same_hardware(const struct hardware *a, const struct hardware *b)
{
    AUTO_BUFFER struct buffer left = { 0 }, right = { 0 };
    record_fingerprint(&hardware_type, a, &left);
    record_fingerprint(&hardware_type, b, &right);
    return left.size == right.size && memcmp(left.data, right.data, left.size) == 0;
}

static void follow_hardware(struct inventory *inventory, struct host *host)
{
    struct hardware hardware = effective_hardware(host);
    if (host->hardware && same_hardware(host->hardware, &hardware))
        return;
    free(host->hardware);
    free(host->used_gres);
    free(host->used_gpus);
    host->hardware = record_clone(&hardware_type, &hardware);
    host->used_gres = xcalloc(hardware.gres.count, sizeof *host->used_gres);
    host->used_gpus = xcalloc(gres_count(&hardware.gres, "gpu", NULL), sizeof *host->used_gpus);
    host->used_cpus = host->used_memory_bytes = 0;
    list_each (link, &host->holdings)
        count(CONTAINER_OF(link, struct holding, link), true);
    inventory->stale = true;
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

static void host_free(void *pointer)
{
    struct host *host = pointer;
    free(host->stored);
    free(host->hardware);
    free(host->used_gres);
    free(host->used_gpus);
    free(host);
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

static int compare_weights(const void *a, const void *b)
{
    const struct node_config *left = (*(struct host *const *)a)->config,
                             *right = (*(struct host *const *)b)->config;
    int order = COMPARE(left ? left->weight : 1, right ? right->weight : 1);
    return order ? order : compare_names(a, b);
}

static host_vector find_members(struct inventory *inventory, const char *nodes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    host_vector members = { 0 };
    string_vector names = { 0 };
    if (text_equal_nocase(nodes, "ALL")) {
        vector_each (host, &inventory->hosts)
            arena_push(&inventory->layout, &members, *host);
    } else if (nodes && hostlist_expand(&scratch, nodes, &names, &(struct error){ 0 })) {
        hostlist_sort_unique(&names);
        vector_each (name, &names) {
            struct host *host = inventory_find_host(inventory, *name);
            if (host)
                arena_push(&inventory->layout, &members, host);
        }
    }
    vector_sort(&members, compare_weights);
    return members;
}

/* The settings were checked when they were given. */
static void apply_override(struct inventory *inventory, const struct partition_order *order)
{
    vector_each (pool, &inventory->pools) {
        if (!text_equal(pool->partition.name, order->name))
            continue;
        bool was_default = pool->partition.is_default;
        vector_each (setting, &order->settings)
            config_set_partition(&inventory->layout, &pool->partition, *setting, &(struct error){ 0 });
        if (was_default || !pool->partition.is_default)
            continue;
        vector_each (other, &inventory->pools)
            other->partition.is_default = other == pool;
    }
}

void inventory_lay_out(struct inventory *inventory)
{
    if (!inventory->stale)
        return;
    arena_free(&inventory->layout);
    inventory->pools = (__typeof__(inventory->pools)){ 0 };
    vector_sort(&inventory->hosts, compare_names);
    vector_each (partition, &inventory->config->partitions)
        arena_push(&inventory->layout, &inventory->pools, (struct pool){ .partition = *partition });
    vector_each (order, &inventory->overrides)
        apply_override(inventory, *order);
    vector_each (host, &inventory->hosts)
        (*host)->partitions = (string_vector){ 0 };
    vector_each (pool, &inventory->pools) {
        pool->members = find_members(inventory, pool->partition.nodes);
        vector_each (host, &pool->members)
            arena_push(&inventory->layout, &(*host)->partitions, pool->partition.name);
    }
    inventory->generation++;
    inventory->stale = false;
}

const struct pool *inventory_find_pool(const struct inventory *inventory, const char *name)
{
    vector_each (pool, &inventory->pools) {
        if (inventory->config->partitions_are_labels ||
            (name ? text_equal(pool->partition.name, name) : pool->partition.is_default))
            return pool;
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
        adjust(&used->items[i].count, license->count, taken);
    }
}

void inventory_free(struct inventory *inventory)
{
    map_free(&inventory->hosts_by_name, host_free);
    vector_free(&inventory->hosts);
    vector_each (order, &inventory->overrides)
        free(*order);
    vector_free(&inventory->overrides);
    vector_each (license, &inventory->used_licenses)
        free_const(license->name);
    vector_free(&inventory->used_licenses);
    arena_free(&inventory->layout);
}
