/* site_resources.h: handles the names in -l that the dialect does not know. Such a name is one of this site's
 * Gres, Features or Licenses, or another name for a known resource, or another site's own. */
#pragma once

#include "cli/qsub/request.h"

/* Returns what the name means in this dialect, by ResourceAlias or by common use. A name that this site
 * defines, or that has no known meaning, is returned as it is. */
const char *site_resource_meaning(struct cluster_cache *cache, enum dialect dialect, const char *name);
/* Returns whether the name is one of this site's resources, or has a ResourceAlias. */
bool site_resource_is_defined(struct cluster_cache *cache, const char *name);
/* Adds a request for one such resource. A count is multiplied by `per_host` for a resource of nodes, and
 * by `per_job` for a licence. An unknown name is kept for site_resources_settle. */
bool site_resource_add(struct cluster_cache *cache, const char *name, const char *value, uint32_t per_host,
                       uint32_t per_job, struct qsub_request *request, struct error *err);
/* Takes the unknown names as labels if the cluster allows that, and otherwise refuses them all at once. */
bool site_resources_settle(struct cluster_cache *cache, struct qsub_request *request, struct error *err);
bool site_resource_is_feature(const struct cluster_page *cluster, const char *name);
/* Extends *constraint, which may be NULL, so that it also requires `feature`. */
void site_resource_require(struct arena *arena, const char **constraint, const char *feature);
