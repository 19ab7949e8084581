/* site_resources.h: handles requests for the resources that a site defines: its nodes' Gres and Features,
 * and its Licenses. */
#pragma once

#include "cli/qsub/cluster_cache.h"

/* Adds a request for one such resource. A count is multiplied by `per_host` for a resource of nodes, and
 * by `per_job` for a licence. ERR_GRES means that the site has no resource of that name. */
bool site_resource_add(struct cluster_cache *cache, const char *name, const char *value, uint32_t per_host,
                       uint32_t per_job, struct resources *resources, struct error *err);
bool site_resource_is_feature(const struct cluster_page *cluster, const char *name);
/* Extends *constraint, which may be NULL, so that it also requires `feature`. */
void site_resource_require(struct arena *arena, const char **constraint, const char *feature);
