/* inventory.h: the nodes, partitions, reservations and licences that there are. */
#pragma once

#include "base/map.h"
#include "core/planner/host.h"
#include "model/reservation.h"

/* A partition as it stands, with any settings laid over the configuration's. */
struct live_partition {
    struct partition settings;
    host_vector members; /* In the order in which they are filled. */
    const host_set *set;
    struct amounts total; /* Without the nodes that users have joined. */
};

struct reserved {
    struct reservation *record; /* A clone. */
    const host_set *hosts;      /* Part of the layout. */
};

struct inventory {
    struct map hosts_by_name;
    host_vector hosts; /* In hostlist_compare's order, unless the layout is stale. */
    const struct config *config;
    VECTOR(struct partition_command *) overrides; /* Clones. */
    VECTOR(struct reserved) reservations;
    gres_vector used_licenses;

    /* The layout: what follows from the above. */
    struct arena layout;
    VECTOR(struct live_partition) partitions;
    host_vector places; /* Every host, in the order in which they are filled. */
    size_t set_words;
    host_set *with_free_cpus, *with_free_gpus, *trusted;
    bool has_owners;
    struct map interned, selections;
    uint64_t
        generation; /* Whatever was worked out from an earlier layout is void, and so are backfill slots. */
    bool stale;
};

/* Adds the configured nodes. `config` must outlast its use here. */
void inventory_configure(struct inventory *inventory, const struct config *config);
/* Lays a copy of the settings over the partition, and forgets the earlier ones that they replace. */
void inventory_add_override(struct inventory *inventory, const struct partition_command *command);
/* Brings a stale layout up to date. */
void inventory_lay_out(struct inventory *inventory);
void inventory_free(struct inventory *inventory);

struct host *inventory_find_host(const struct inventory *inventory, const char *name);
struct host *inventory_ensure_host(struct inventory *inventory, const char *name);
void inventory_remove_host(struct inventory *inventory, struct host *host); /* It must hold nothing. */
/* Replaces the host's stored record, which `record` may borrow from, and follows any change of hardware. */
void inventory_set_node(struct inventory *inventory, struct host *host, const struct node *record);
/* Where partitions are labels, every name finds the one partition. NULL finds the default. */
const struct live_partition *inventory_find_partition(const struct inventory *inventory, const char *name);
struct reserved *inventory_find_reservation(const struct inventory *inventory, const char *name);
void inventory_count_licenses(struct inventory *inventory, const gres_vector *licenses, bool taken);

/* A copy that lasts as long as the layout, shared by all who ask for the same bytes. */
void *inventory_intern(struct inventory *inventory, const void *data, size_t size);
host_set *inventory_new_set(const struct inventory *inventory, struct arena *arena);
/* The hosts of a host list, or of ALL. Names that it does not know are passed over. */
host_set *inventory_set_of(const struct inventory *inventory, struct arena *arena, const char *nodes);
/* The first host at or after that place that is in the set, or NULL. */
struct host *inventory_next_in(const struct inventory *inventory, const host_set *set, size_t place);
#define host_set_each(host, inventory, set)                              \
    for (struct host *host = inventory_next_in(inventory, set, 0); host; \
         host = inventory_next_in(inventory, set, host->place + 1))
