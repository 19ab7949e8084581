/* loader.h: holds the state of a configuration that is being read. Only the files in this folder use it.
 *
 * Lines may come in any order, so a line that refers to nodes is kept, and is resolved once all the lines
 * have been read. */
#pragma once

#include "base/map.h"
#include "model/config/key.h"
#include "model/network.h"

/* A NodeName line as it is written. One line may declare many nodes. */
struct node_line {
    const char *host_names, *addresses;
    uint32_t cpus, boards, sockets, sockets_per_board, cores_per_socket, threads_per_core;
    uint32_t reserved_cores, reserved_cpus;
    uint64_t reserved_memory_bytes;
    struct node_config node; /* The other settings, which are used as they are written. */
};

/* A NodeSet or a DownNodes line. */
struct node_group {
    const char *place;
    const char *name; /* NULL for DownNodes. */
    const char *nodes, *feature;
    struct node_config state;
};

struct declared_node {
    size_t index; /* The index in the configuration's `nodes`. */
    const char *place;
};

/* A PoolName line as it is written. */
struct pool_line {
    struct node_pool pool;
    const char *place, *partitions;
    setting_vector shape; /* The settings that describe the pool's nodes, as on a NodeName line. */
    uint32_t host_count;
};

/* Slurm's settings for switching idle nodes off. */
struct power_saving {
    const char *place; /* NULL if the file has none of these settings. */
    const char *resume_program, *suspend_program, *excluded_nodes, *excluded_partitions;
    uint32_t idle_s, resume_timeout_s, suspend_timeout_s;
};

/* A SwitchName or a BlockName line of topology.conf. */
struct switch_line {
    struct network_switch shown;
    const char *place;
    bool is_resolved;
    string_vector node_names; /* All the nodes below the switch, once it is resolved. */
};

struct topology_file {
    const char *place; /* The place of TopologyPlugin. */
    VECTOR(struct switch_line *) lines;
    struct map by_name;
    u32_vector block_sizes;
};

struct loader {
    struct config *config;
    struct arena *arena; /* This is the configuration's own arena. */
    const struct config_source *source;
    string_vector open_files; /* Each of these files includes the next. */
    const char *place;        /* The "FILE:LINE" of the current line, at which an error is reported. */
    string_vector harmless;   /* The keys whose loss changes nothing for users. They share one warning. */

    struct node_line node_defaults;
    struct map declared_nodes; /* Maps a name to its struct declared_node. */
    VECTOR(struct node_group) node_sets;
    VECTOR(struct node_group) down_nodes;
    struct partition partition_defaults;
    string_vector partition_places; /* This list runs parallel to the configuration's partitions. */
    const char *preempt_place;      /* The place of the last PreemptMode. */
    VECTOR(struct pool_line) pool_lines;
    struct power_saving power_saving;
    struct topology_file topology;
};

extern const struct key_table node_keys, partition_keys;

#define loader_warn(loader, format, ...)                     \
    arena_push((loader)->arena, &(loader)->config->warnings, \
               arena_printf((loader)->arena, "%s: " format, (loader)->place, ##__VA_ARGS__))

/* Handles one line, which has at least one setting. */
typedef bool line_handler(struct loader *loader, const setting_vector *line, struct error *err);

/* Passes each line of the file `name`, in the main file's folder, to `handle`. A missing file has no lines.
 */
bool loader_read_beside(struct loader *loader, const char *name, line_handler *handle, struct error *err);

/* Applies all of a line's settings except the first, which says what the line declares. */
bool loader_apply(struct loader *loader, const struct key_table *table, void *record,
                  const setting_vector *line, struct error *err);

bool cluster_read_line(struct loader *loader, const setting_vector *line, struct error *err);

bool nodes_read_line(struct loader *loader, const setting_vector *line, struct error *err);
bool nodes_read_set(struct loader *loader, const setting_vector *line, struct error *err);
bool nodes_read_down(struct loader *loader, const setting_vector *line, struct error *err);
bool nodes_finish(struct loader *loader, struct error *err);
/* Appends the declared nodes that a list of nodes and node sets stands for. Call after nodes_finish. */
bool nodes_resolve(struct loader *loader, const char *list, string_vector *names, struct error *err);
struct node_config *nodes_get(const struct loader *loader, const char *name); /* The node must be declared. */

bool gres_conf_finish(struct loader *loader, struct error *err); /* Call this once every node is declared. */
bool cgroup_conf_finish(struct loader *loader, struct error *err);

bool partitions_read_line(struct loader *loader, const setting_vector *line, struct error *err);
bool partitions_finish(struct loader *loader, struct error *err);
/* A NULL name finds the default partition. */
struct partition *partitions_find(const struct config *config, const char *name, struct error *err);

bool node_pools_read_line(struct loader *loader, const setting_vector *settings, struct error *err);
bool node_pools_finish(struct loader *loader, struct error *err); /* Call after partitions_finish. */

bool power_saving_set(const struct assignment *to, struct error *err);
bool power_saving_finish(struct loader *loader, struct error *err); /* Call after node_pools_finish. */

bool topology_set_plugin(const struct assignment *to, struct error *err);
bool topology_set_parameters(const struct assignment *to, struct error *err);
bool topology_finish(struct loader *loader, struct error *err);

bool policy_set_priority_type(const struct assignment *to, struct error *err);
bool policy_set_scheduler_type(const struct assignment *to, struct error *err);
bool policy_set_weight(const struct assignment *to, struct error *err);
bool policy_set_priority_flags(const struct assignment *to, struct error *err);
bool policy_set_span(const struct assignment *to, struct error *err);
bool policy_set_exempt_time(const struct assignment *to, struct error *err);
bool policy_set_enforcement(const struct assignment *to, struct error *err);
bool policy_set_preempt_type(const struct assignment *to, struct error *err);
bool policy_set_preempt_mode(const struct assignment *to, struct error *err);
bool policy_finish(struct loader *loader, struct error *err);
