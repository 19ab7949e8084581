/* queue_instances.h: presents nodes as Grid Engine's "queue instances". An instance is one node in one
 * partition. */
#pragma once

#include "cli/sge/sge.h"

struct instance {
    const struct partition *queue;
    const struct node *host;
    const char *name; /* The name is QUEUE@HOST. */
    /* "d" means disabled, "D" in maintenance, and "au" unreachable. This is empty if the instance takes
     * jobs. */
    const char *states;
};

typedef VECTOR(struct instance) instance_vector;

/* Whether a queue's name or pattern, such as "*.q", means this partition. */
bool sge_queue_matches(const char *pattern, const char *partition);
/* Whether a host's name or pattern means this node. A host group, such as "@big", means the nodes with
 * that feature. */
bool sge_host_matches(const char *pattern, const struct node *host);
/* Whether any pattern of the form "QUEUE@HOST" matches. Either half of a pattern may be missing. A NULL
 * host matches every pattern's host. */
bool sge_instance_matches(struct arena *arena, const string_vector *patterns, const char *partition,
                          const struct node *host);

/* Each member that is set narrows the choice of instances. */
struct instance_filter {
    string_vector queues; /* These are patterns for sge_instance_matches. */
    /* Each is NAME=VALUE, for a host's name, its architecture, or a resource that the host has. */
    string_vector resources;
    const char *states; /* An instance must have at least one of these letters. */
};

/* Returns the instances that pass the filter, sorted by queue and then by host. */
instance_vector instances_list(struct arena *arena, const struct cluster_page *cluster,
                               const struct instance_filter *filter);
/* Returns the part of the job that runs in this instance, or NULL. A job whose queue is only a label
 * counts as being in the default queue. */
const struct node_alloc *instance_alloc(const struct cluster_page *cluster, const struct instance *instance,
                                        const struct job *job);
bool sge_host_offers(struct arena *arena, const struct node *host, const string_vector *resources);
const char *sge_host_architecture(struct arena *arena, const struct node *host);
/* Returns what is left of each resource that jobs can ask for, as in "hc:gpu=2". `names` is a
 * comma-separated list, or NULL for all resources. If `host` is NULL, only the licences are returned. */
string_vector sge_host_resources(struct arena *arena, const struct cluster_page *cluster,
                                 const struct node *host, const char *names);

/* Whether somebody has drained the host or set it down. A host that is down for its silence does not count.
 */
bool sge_host_is_disabled(const struct node *host);
