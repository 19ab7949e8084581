/* site.h: what the commands of Grid Engine and PBS ask the cluster. Each thing is fetched once, and only if
 * it is needed. */
#pragma once

#include "cli/command.h"
#include "client/client.h"

/* Start one as { .arena = arena }. */
struct site {
    struct arena *arena;
    bool offline; /* Only a script is being checked, so names that a cluster defines are taken on trust. */
    struct client *client;
    const struct status_reply *status;
    const struct cluster_page *cluster;
    uint32_t jobs_measured;
};

#define AUTO_SITE CLEANUP(site_close)

struct client *site_client(struct site *site, struct error *err);
const struct cluster_page *site_cluster(struct site *site, struct error *err);
/* A key of the configuration. NULL if it is unset, or the cluster cannot be asked. */
const char *site_setting(struct site *site, const char *key);
/* Whether any name will do for a queue, as on a cluster that configures none. */
bool site_takes_labels(struct site *site);
/* The dialect of a command line that fits both. */
enum dialect site_usual_dialect(struct site *site);
bool site_list_jobs(struct site *site, const struct job_query *query, job_vector *jobs, struct error *err);
/* What the job has used. For the first few running jobs of a command, their nodes are asked. */
struct usage site_job_usage(struct site *site, const struct job *job);
/* client_call, with the connection made if need be. */
void *site_call(struct site *site, enum message_kind kind, const void *request, enum message_kind reply_kind,
                struct error *err);
const struct node *site_find_node(const struct cluster_page *cluster, const char *name); /* Or NULL. */
/* Those that a job could have just now. */
uint32_t site_free_cpus(const struct node *node);
/* Whether the failure was in reaching the cluster, so that the same request may succeed later. */
bool site_is_unreachable(const struct error *err);
void site_close(struct site *site);
