/* inventory.h: holds the cluster's nodes, partitions, reservations and licences. */
#pragma once

#include "base/map.h"
#include "core/planner/fabric.h"
#include "core/planner/host.h"
#include "model/reservation.h"

/* A partition as it is now: its configured settings, with any changes by `scontrol update` applied. */
struct live_partition {
    struct partition settings;
    host_vector members; /* The hosts are in the order of their places. */
    const host_set *set;
    struct amounts total; /* The total leaves out the nodes that users have joined. */
};

/* A reservation, with the set of its hosts. */
struct reserved {
    struct reservation *record; /* The inventory owns this copy. */
    const host_set *hosts;      /* This set belongs to the layout. */
};

struct inventory {
    struct map hosts_by_name;
    host_vector hosts; /* The hosts are in hostlist_compare's order, unless the layout is stale. */
    const struct config *config;
    VECTOR(struct partition_command *) overrides; /* The inventory owns these copies. */
    VECTOR(struct reserved) reservations;
    gres_vector used_licenses;

    /* The layout is everything that is derived from the members above. inventory_lay_out rebuilds it when it
     * is stale. */
    struct arena layout;
    VECTOR(struct live_partition) partitions;
    host_vector places; /* Every host, by Weight and then by name. */
    size_t set_words;
    host_set *with_free_cpus, *with_free_gpus, *trusted;
    host_set *changed; /* The hosts whose use has changed since they were last grouped. */
    struct fabric fabric;
    /* Some node was joined by a user, and runs only that user's jobs. */
    bool has_owners;
    struct map interned, selections;
    /* Each new layout has a new generation. Backfill slots, and anything else worked out from an earlier
     * layout, are then invalid. */
    uint64_t generation;
    bool stale;
};

/* Adds the configured nodes. `config` must stay valid for as long as the inventory uses it. */
void inventory_configure(struct inventory *inventory, const struct config *config);
/* Applies a copy of the command's settings on top of the partition's, and forgets any earlier overrides that
 * they replace. */
void inventory_add_override(struct inventory *inventory, const struct partition_command *command);
/* Brings a stale layout up to date. */
void inventory_lay_out(struct inventory *inventory);
void inventory_free(struct inventory *inventory);

uint32_t inventory_weight_of(const struct host *host); /* Jobs fill the nodes of the lowest Weight first. */
struct host *inventory_find_host(const struct inventory *inventory, const char *name);
struct host *inventory_ensure_host(struct inventory *inventory, const char *name);
void inventory_remove_host(struct inventory *inventory, struct host *host); /* The host must have no jobs. */
/* Replaces the host's stored record, and applies any change of hardware. `record` may borrow from the record
 * that it replaces. */
void inventory_set_node(struct inventory *inventory, struct host *host, const struct node *record);
/* Finds a partition by name, or the default partition if `name` is NULL. Where partitions are only labels,
 * every name finds the one partition. */
const struct live_partition *inventory_find_partition(const struct inventory *inventory, const char *name);
struct reserved *inventory_find_reservation(const struct inventory *inventory, const char *name);
void inventory_count_licenses(struct inventory *inventory, const gres_vector *licenses, bool taken);

/* Returns a copy of the bytes that lasts as long as the layout. Callers that pass the same bytes share one
 * copy. */
void *inventory_intern(struct inventory *inventory, const void *data, size_t size);
host_set *inventory_new_set(const struct inventory *inventory, struct arena *arena);
/* Returns the set of hosts in a host list, or in "ALL". Unknown names are skipped. */
host_set *inventory_set_of(const struct inventory *inventory, struct arena *arena, const char *nodes);
/* Returns the first host of the set at or after `place`, or NULL. */
struct host *inventory_next_in(const struct inventory *inventory, const host_set *set, size_t place);
#define host_set_each(host, inventory, set)                              \
    for (struct host *host = inventory_next_in(inventory, set, 0); host; \
         host = inventory_next_in(inventory, set, host->place + 1))
