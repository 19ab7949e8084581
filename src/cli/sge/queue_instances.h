/* instances.h: Grid Engine's queue instances. Each is one node's place in one partition. */
#pragma once

#include "cli/sge/sge.h"

struct instance {
    const struct partition *queue;
    const struct node *host;
    const char *name;   /* QUEUE@HOST */
    const char *states; /* "d" for disabled and "au" for unreachable. Empty if it takes jobs. */
};

typedef VECTOR(struct instance) instance_vector;

/* Whether a queue's name or pattern, such as "*.q", means this partition. */
bool sge_queue_matches(const char *pattern, const char *partition);
/* The same for a host. A host group, such as "@big", means the nodes with that feature. */
bool sge_host_matches(const char *pattern, const struct node *host);
/* The same for "QUEUE@HOST", where either half may be missing. A NULL host matches any. */
bool sge_instance_matches(struct arena *arena, const string_vector *patterns, const char *partition,
                          const struct node *host);

/* Each part that is set narrows the choice. */
struct instance_filter {
    string_vector queues;    /* As for sge_instance_matches. */
    string_vector resources; /* NAME=VALUE: a host's name, its architecture, or something that it has. */
    const char *states;      /* Any of these letters. */
};

/* By queue, then host. */
instance_vector instances_list(struct arena *arena, const struct cluster_page *cluster,
                               const struct instance_filter *filter);
/* The part of a job that runs there, or NULL. A job whose queue is only a label is in the default one. */
const struct node_alloc *instance_alloc(const struct cluster_page *cluster, const struct instance *instance,
                                        const struct job *job);
bool sge_host_offers(struct arena *arena, const struct node *host, const string_vector *resources);
const char *sge_host_architecture(struct arena *arena, const struct node *host);
/* What is left of each thing that jobs can ask for, as "hc:gpu=2". `names` is a list, or NULL for all.
 * A NULL host gives only the licences. */
string_vector sge_host_resources(struct arena *arena, const struct cluster_page *cluster,
                                 const struct node *host, const char *names);

/* Whether somebody has drained the host or set it down. A host that is down for its silence does not count.
 */
bool sge_host_is_disabled(const struct node *host);
