#include "cli/qsub/cluster_cache.h"

#include "client/diagnosis.h"

struct client *cluster_cache_client(struct cluster_cache *cache, struct error *err)
{
    if (!cache->client)
        cache->client = client_open(NULL, err);
    return cache->client;
}

const struct cluster_page *cluster_cache_cluster(struct cluster_cache *cache, struct error *err)
{
    if (!cache->cluster && cluster_cache_client(cache, err))
        cache->cluster = client_list_cluster(cache->client, cache->arena, err);
    return cache->cluster;
}

const char *cluster_cache_setting(struct cluster_cache *cache, const char *key)
{
    struct error unused;
    if (!cache->status && !cache->offline && cluster_cache_client(cache, &unused))
        cache->status = client_call(cache->client, MSG_GET_STATUS, NULL, MSG_STATUS, cache->arena, &unused);
    if (!cache->status)
        return NULL;
    vector_each (setting, &cache->status->settings) {
        if (text_equal(setting->key, key) && !text_equal(setting->value, "(null)"))
            return setting->value;
    }
    return NULL;
}

bool cluster_cache_accepts_any_name(struct cluster_cache *cache)
{
    return cache->offline || text_equal(cluster_cache_setting(cache, "PartitionLabels"), "yes");
}

enum dialect cluster_cache_default_dialect(struct cluster_cache *cache)
{
    const char *choice = getenv("ROTA_QSUB_DIALECT");
    if (!choice || !*choice)
        choice = getenv("PBS_JOBID")     ? "pbs"
                 : getenv("SGE_TASK_ID") ? "sge"
                                         : cluster_cache_setting(cache, "QsubDialect");
    return text_equal_nocase(choice, "pbs") ? DIALECT_PBS : DIALECT_GRID_ENGINE;
}

bool cluster_cache_list_jobs(struct cluster_cache *cache, const struct job_query *query, job_vector *jobs,
                             struct error *err)
{
    struct job_listing listing;
    if (!cluster_cache_client(cache, err) ||
        !client_list_jobs(cache->client, query, cache->arena, &listing, err))
        return false;
    *jobs = listing.jobs;
    return true;
}

struct usage cluster_cache_job_usage(struct cluster_cache *cache, const struct job *job)
{
    /* Tools poll the listings of whole queues and large arrays, and such a listing must not query every
     * node. */
    enum {
        MAX_TO_MEASURE = 16
    };
    const struct usage_report *report = NULL;
    if (job->allocation && !job_state_is_final(job->state) && cache->jobs_measured++ < MAX_TO_MEASURE)
        report = client_get_usage(cache->client, &(struct usage_request){ { job->id, job->attempt } },
                                  cache->arena, &(struct error){ 0 });
    return report ? report->usage : job_usage(job);
}

void *cluster_cache_call(struct cluster_cache *cache, enum message_kind kind, const void *request,
                         enum message_kind reply_kind, struct error *err)
{
    return cluster_cache_client(cache, err)
               ? client_call(cache->client, kind, request, reply_kind, cache->arena, err)
               : NULL;
}

const struct node *qsub_find_node(const struct cluster_page *cluster, const char *name)
{
    vector_each (node, &cluster->nodes) {
        if (text_equal(node->name, name))
            return node;
    }
    return NULL;
}

uint32_t qsub_free_cpus(const struct node *node)
{
    bool usable = !(node_condition(node) & NODE_UNAVAILABLE_FLAGS);
    return usable ? node->hardware.cpus - MIN(node->used_cpus, node->hardware.cpus) : 0;
}

bool qsub_is_unreachable(const struct error *err)
{
    return err->code == ERR_NO_CLUSTER || err->code == ERR_DISCONNECTED || err->code == ERR_TIMEOUT ||
           err->code == ERR_BUSY || err->code == ERR_STORE;
}

void cluster_cache_close(struct cluster_cache *cache)
{
    client_close(cache->client);
    cache->client = NULL;
}
