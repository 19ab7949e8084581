/* cluster_cache.h: what the commands of Grid Engine and PBS ask the cluster. Each thing is fetched once, and
 * only if it is needed. */
#pragma once

#include "cli/common/command.h"
#include "client/client.h"

/* Start one as { .arena = arena }. */
struct cluster_cache {
    struct arena *arena;
    bool offline; /* Only a script is being checked, so names that a cluster defines are taken on trust. */
    struct client *client;
    const struct status_reply *status;
    const struct cluster_page *cluster;
    uint32_t jobs_measured;
};

#define AUTO_CLUSTER_CACHE CLEANUP(cluster_cache_close)

struct client *cluster_cache_client(struct cluster_cache *cache, struct error *err);
const struct cluster_page *cluster_cache_cluster(struct cluster_cache *cache, struct error *err);
/* A key of the configuration. NULL if it is unset, or the cluster cannot be asked. */
const char *cluster_cache_setting(struct cluster_cache *cache, const char *key);
/* Whether any name will do for a queue, as on a cluster that configures none. */
bool cluster_cache_accepts_any_name(struct cluster_cache *cache);
/* The dialect of a command line that fits both. */
enum dialect cluster_cache_default_dialect(struct cluster_cache *cache);
bool cluster_cache_list_jobs(struct cluster_cache *cache, const struct job_query *query, job_vector *jobs,
                             struct error *err);
/* What the job has used. For the first few running jobs of a command, their nodes are asked. */
struct usage cluster_cache_job_usage(struct cluster_cache *cache, const struct job *job);
/* client_call, with the connection made if need be. */
void *cluster_cache_call(struct cluster_cache *cache, enum message_kind kind, const void *request,
                         enum message_kind reply_kind, struct error *err);
const struct node *qsub_find_node(const struct cluster_page *cluster, const char *name); /* Or NULL. */
/* Those that a job could have just now. */
uint32_t qsub_free_cpus(const struct node *node);
/* Whether the failure was in reaching the cluster, so that the same request may succeed later. */
bool qsub_is_unreachable(const struct error *err);
void cluster_cache_close(struct cluster_cache *cache);
