#include "core/lifecycle/kept_reports.h"

#include "base/text.h"
#include "core/lifecycle/tables.h"

enum {
    MIN_NODES = 16
};

static void save(struct core *core, const char *node, const struct run_id *run,
                 const struct kept_report *kept)
{
    AUTO_FREE char *key =
        xasprintf("%" PRIu64 ".%u.%" PRId64 ".%s", run->job, run->attempt, maybe_or(run->step, -1), node);
    tables_save_entry(core, &kept_report_type, key, kept);
}

bool kept_reports_suit(size_t nodes)
{
    return nodes >= MIN_NODES;
}

void kept_reports_add(struct core *core, const char *node, const struct run_exit *report)
{
    struct kept_report kept = { node, core->now_ms, *report };
    kept.report.series = NULL;
    save(core, node, &report->run, &kept);
}

void kept_reports_delete(struct core *core, const char *node, const struct run_id *run)
{
    save(core, node, run, NULL);
}

void kept_reports_drop(struct core *core, struct run_id run, const struct node_alloc *allocs, size_t count)
{
    for (size_t i = 0; kept_reports_suit(count) && i < count; i++)
        kept_reports_delete(core, allocs[i].node, &run);
}
