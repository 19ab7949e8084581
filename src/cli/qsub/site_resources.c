#include "cli/qsub/site_resources.h"

#include "base/size.h"

bool site_resource_is_feature(const struct cluster_page *cluster, const char *name)
{
    vector_each (node, &cluster->nodes) {
        if (text_list_has(node->features, name))
            return true;
    }
    return false;
}

void site_resource_require(struct arena *arena, const char **constraint, const char *feature)
{
    *constraint = *constraint ? arena_printf(arena, "%s&%s", *constraint, feature) : feature;
}

static bool has_gres(const struct cluster_page *cluster, const char *name)
{
    vector_each (node, &cluster->nodes) {
        if (gres_count(&node->hardware.gres, name, NULL))
            return true;
    }
    return false;
}

/* The value may be a fraction, which is how a parallel job asks for one unit of a resource that is counted
 * for each slot. */
static bool add_count(struct arena *arena, const char *name, const char *value, uint32_t times,
                      gres_vector *list, struct error *err)
{
    char *end = NULL;
    double each = text_equal_nocase(value, "true") ? 1 : strtod(value, &end);
    uint64_t with_unit = 0;
    if (end && (*end || !(each >= 0 && each < (double)UINT32_MAX))) {
        if (!size_parse(value, 1, &with_unit, err))
            return error_set(err, ERR_INVALID, "attribute \"%.60s\" is not a numeric value: \"%.40s\"", name,
                             value);
        each = 0;
    }
    uint64_t count = with_unit ? number_multiply(with_unit, times) : (uint64_t)(each * times + 0.99);
    if (count)
        arena_push(arena, list, (struct gres){ name, NULL, count });
    return true;
}

bool site_resource_add(struct cluster_cache *cache, const char *name, const char *value, uint32_t per_host,
                       uint32_t per_job, struct resources *resources, struct error *err)
{
    if (cache->offline)
        return true;
    const struct cluster_page *cluster = cluster_cache_cluster(cache, err);
    if (!cluster)
        return false;
    if (gres_count(&cluster->licenses, name, NULL))
        return add_count(cache->arena, name, value, per_job, &resources->licenses, err);
    if (has_gres(cluster, name))
        return add_count(cache->arena, name, value, per_host, &resources->gres, err);
    if (!site_resource_is_feature(cluster, name))
        return error_set(err, ERR_GRES, "unknown resource \"%.60s\"; `qconf -sc` lists them", name);
    if (!text_equal_nocase(value, "true") && !text_equal(value, "1"))
        return error_set(err, ERR_INVALID,
                         "%.60s is a feature, which can only be asked for; write %.60s=true", name, name);
    site_resource_require(cache->arena, &resources->constraint, name);
    return true;
}
