/* inventory.h: the nodes, partitions and licences that there are, and how much of each is in use. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "model/config/config.h"
#include "model/job.h"

/* One share of a running job. The job owns it. */
struct holding {
    struct list_link link;
    struct host *host; /* NULL once it is released. */
    const struct share *share;
    const char *partition;
    uint64_t job;
    bool cpus_lent; /* A suspended job keeps its memory and devices, but not its CPUs. */
};

/* What the current planning pass keeps back on a host for jobs that it could not start. */
struct kept_back {
    uint64_t pass;
    uint64_t cpus, memory_bytes, gpus;
    bool other_gres;
};

struct host {
    struct node *stored;              /* A clone. Only the fields that are stored mean anything. */
    const struct node_config *config; /* NULL for a node that joined without being named in the file. */
    struct hardware *hardware;        /* A clone of what jobs are given from. */
    string_vector partitions;         /* Part of the layout. */
    bool responding;
    bool unsaved;

    struct list holdings;
    uint64_t used_cpus, used_memory_bytes;
    uint64_t *used_gres; /* Entry for entry with the hardware's. */
    bool *used_gpus;     /* By device number. */
    struct kept_back kept;
};

typedef VECTOR(struct host *) host_vector;

/* A partition as it stands, with any settings laid over the configuration's. */
struct pool {
    struct partition partition;
    host_vector members; /* In the order in which they are filled. */
};

struct inventory {
    struct map hosts_by_name;
    host_vector hosts; /* In hostlist_compare's order, unless the layout is stale. */
    const struct config *config;
    VECTOR(struct partition_order *) overrides; /* Clones. */
    gres_vector used_licenses;

    /* The layout: what follows from the above. */
    struct arena layout;
    VECTOR(struct pool) pools;
    uint64_t generation; /* Whatever was worked out from an earlier layout is void. */
    bool stale;
};

/* Adds the configured nodes. `config` must outlast its use here. */
void inventory_configure(struct inventory *inventory, const struct config *config);
/* Brings a stale layout up to date. */
void inventory_lay_out(struct inventory *inventory);
void inventory_free(struct inventory *inventory);

struct host *inventory_find_host(const struct inventory *inventory, const char *name);
struct host *inventory_ensure_host(struct inventory *inventory, const char *name);
void inventory_remove_host(struct inventory *inventory, struct host *host); /* It must hold nothing. */
/* Replaces the host's stored record, which `record` may borrow from, and follows any change of hardware. */
void inventory_set_node(struct inventory *inventory, struct host *host, const struct node *record);
/* Where partitions are labels, every name finds the one pool. NULL finds the default. */
const struct pool *inventory_find_pool(const struct inventory *inventory, const char *name);
void inventory_count_licenses(struct inventory *inventory, const gres_vector *licenses, bool taken);

const char *host_name(const struct host *host);
const char *host_features(const struct host *host);
bool host_is_usable(const struct host *host);
/* False until the file or an agent has said how large it is. */
bool host_is_sized(const struct host *host);
void host_take(struct host *host, struct holding *holding);
void holding_release(struct holding *holding); /* Accepts one that is released. */
void holding_lend_cpus(struct holding *holding, bool lent);
