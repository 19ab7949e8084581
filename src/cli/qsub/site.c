#include "cli/qsub/site.h"

#include "client/insight.h"

struct client *site_client(struct site *site, struct error *err)
{
    if (!site->client)
        site->client = client_open(NULL, err);
    return site->client;
}

const struct cluster_page *site_cluster(struct site *site, struct error *err)
{
    if (!site->cluster && site_client(site, err))
        site->cluster = client_list_cluster(site->client, site->arena, err);
    return site->cluster;
}

const char *site_setting(struct site *site, const char *key)
{
    struct error unused;
    if (!site->status && !site->offline && site_client(site, &unused))
        site->status = client_call(site->client, MSG_GET_STATUS, NULL, MSG_STATUS, site->arena, &unused);
    if (!site->status)
        return NULL;
    vector_each (setting, &site->status->settings) {
        if (text_equal(setting->key, key) && !text_equal(setting->value, "(null)"))
            return setting->value;
    }
    return NULL;
}

bool site_takes_labels(struct site *site)
{
    return site->offline || text_equal(site_setting(site, "PartitionLabels"), "yes");
}

enum dialect site_usual_dialect(struct site *site)
{
    const char *choice = getenv("ROTA_QSUB_DIALECT");
    if (!choice || !*choice)
        choice = getenv("PBS_JOBID")     ? "pbs"
                 : getenv("SGE_TASK_ID") ? "sge"
                                         : site_setting(site, "QsubDialect");
    return text_equal_nocase(choice, "pbs") ? DIALECT_PBS : DIALECT_GRID_ENGINE;
}

bool site_list_jobs(struct site *site, const struct job_query *query, job_vector *jobs, struct error *err)
{
    struct job_listing listing;
    if (!site_client(site, err) || !client_list_jobs(site->client, query, site->arena, &listing, err))
        return false;
    *jobs = listing.jobs;
    return true;
}

struct usage site_job_usage(struct site *site, const struct job *job)
{
    /* Tools poll the listings of whole queues and large arrays, which must not wake every node. */
    enum {
        MOST_TO_MEASURE = 16
    };
    const struct usage_report *report = NULL;
    if (job->run && !job_state_is_final(job->state) && site->jobs_measured++ < MOST_TO_MEASURE)
        report = client_get_usage(site->client, &(struct usage_request){ { job->id, job->attempt } },
                                  site->arena, &(struct error){ 0 });
    return report ? report->usage : job_usage(job);
}

void *site_call(struct site *site, enum message_kind kind, const void *request, enum message_kind reply_kind,
                struct error *err)
{
    return site_client(site, err) ? client_call(site->client, kind, request, reply_kind, site->arena, err)
                                  : NULL;
}

const struct node *site_find_node(const struct cluster_page *cluster, const char *name)
{
    vector_each (node, &cluster->nodes) {
        if (text_equal(node->name, name))
            return node;
    }
    return NULL;
}

uint32_t site_free_cpus(const struct node *node)
{
    bool usable = node->responding && !node->drain && !node->down;
    return usable ? node->hardware.cpus - MIN(node->used_cpus, node->hardware.cpus) : 0;
}

bool site_is_unreachable(const struct error *err)
{
    return err->code == ERR_NO_CLUSTER || err->code == ERR_DISCONNECTED || err->code == ERR_TIMEOUT ||
           err->code == ERR_BUSY || err->code == ERR_STORE;
}

void site_close(struct site *site)
{
    client_close(site->client);
    site->client = NULL;
}
