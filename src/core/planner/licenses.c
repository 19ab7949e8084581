/* licenses.c: tracks the use of licences over time. Licences belong to no node, so each has its own timeline
 * in the plan, and another in the forecast. */
#include "core/planner/parts.h"

void licenses_change(struct planner *planner, enum timeline_kind kind, const gres_vector *licenses,
                     struct span span, bool taken)
{
    vector_each (license, licenses) {
        struct timeline *timeline = map_get_text(&planner->licenses[kind], license->name);
        if (!timeline)
            map_put_text(&planner->licenses[kind], license->name, timeline = xcalloc(1, sizeof *timeline));
        timeline_change(timeline, span, license->count, taken);
    }
}

static void free_timeline(void *timeline)
{
    timeline_free(timeline);
    free(timeline);
}

void licenses_clear(struct planner *planner, enum timeline_kind kind)
{
    map_free(&planner->licenses[kind], free_timeline);
}

static bool fit_beside(const struct planner *planner, const gres_vector *licenses, const char *name,
                       uint64_t taken)
{
    return taken + gres_count(licenses, name, NULL) <=
           gres_count(&planner->inventory->config->licenses, name, NULL);
}

bool licenses_free_now(const struct planner *planner, const gres_vector *licenses)
{
    vector_each (license, licenses) {
        if (!fit_beside(planner, licenses, license->name,
                        gres_count(&planner->inventory->used_licenses, license->name, NULL)))
            return false;
    }
    return true;
}

bool licenses_suffice(const struct planner *planner, enum timeline_kind kind, const gres_vector *licenses,
                      struct span span)
{
    vector_each (license, licenses) {
        const struct timeline *timeline = map_get_text(&planner->licenses[kind], license->name);
        if (timeline && !fit_beside(planner, licenses, license->name, timeline_peak(timeline, span)))
            return false;
    }
    return true;
}
