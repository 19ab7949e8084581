/* cluster_cache.h: asks the cluster for what the commands of Grid Engine and PBS need. The settings and
 * the nodes are fetched at most once, and only if they are needed. */
#pragma once

#include "cli/common/command.h"
#include "client/client.h"

/* Initialize a cache as { .arena = arena }. */
struct cluster_cache {
    struct arena *arena;
    /* A script is only being checked, so names that a cluster would define are accepted unchecked. */
    bool offline;
    struct client *client;
    const struct status_reply *status;
    const struct cluster_page *cluster;
    uint32_t jobs_measured;
};

#define AUTO_CLUSTER_CACHE CLEANUP(cluster_cache_close)

struct client *cluster_cache_client(struct cluster_cache *cache, struct error *err);
const struct cluster_page *cluster_cache_cluster(struct cluster_cache *cache, struct error *err);
/* Returns the value of a configuration key, or NULL if the key is unset or the cluster cannot be asked. */
const char *cluster_cache_setting(struct cluster_cache *cache, const char *key);
/* Whether any name is accepted as a queue, as on a cluster that configures no partitions. */
bool cluster_cache_accepts_any_name(struct cluster_cache *cache);
/* Returns the dialect to use for a command line that fits both dialects. */
enum dialect cluster_cache_default_dialect(struct cluster_cache *cache);
bool cluster_cache_list_jobs(struct cluster_cache *cache, const struct job_query *query, job_vector *jobs,
                             struct error *err);
/* Returns what the job has used. For the first few running jobs that a command asks about, the jobs' nodes
 * are asked for fresh figures. */
struct usage cluster_cache_job_usage(struct cluster_cache *cache, const struct job *job);
/* Like client_call, but connects first if need be. */
void *cluster_cache_call(struct cluster_cache *cache, enum message_kind kind, const void *request,
                         enum message_kind reply_kind, struct error *err);
/* Returns NULL if no node has this name. */
const struct node *qsub_find_node(const struct cluster_page *cluster, const char *name);
/* Returns how many of the node's CPUs a job could have now. */
uint32_t qsub_free_cpus(const struct node *node);
/* Whether the failure was in reaching the cluster, so that the same request may succeed later. */
bool qsub_is_unreachable(const struct error *err);
void cluster_cache_close(struct cluster_cache *cache);
