#include "web/routes.h"

#include "web/api/handlers.h"

#include <string.h>

#define API "/api/v1"
#define SELECTION "state,dry_run"

const struct route routes[] = {
    { "GET", API "/me", api_show_me },
    { "GET", API "/jobs", api_list_jobs, "state,user,account,partition,q,before,sort,order,offset,limit",
      CALLS_INDEX },
    { "POST", API "/jobs", api_submit, NULL, CALLS_SUBMIT },
    { "GET", API "/jobs/{job}", api_show_job },
    { "GET", API "/jobs/{job}/tasks", api_list_tasks, "state,offset,limit" },
    { "GET", API "/jobs/{job}/why", api_explain },
    { "GET", API "/jobs/{job}/usage", api_show_usage, "attempt" },
    { "GET", API "/jobs/{job}/logs", api_read_log, "stream,attempt,offset,limit", .content = CONTENT_LOG },
    { "GET", API "/jobs/{job}/dependencies", api_trace_dependencies },
    { "POST", API "/jobs/{job}/cancel", api_cancel, SELECTION },
    { "POST", API "/jobs/{job}/hold", api_hold, SELECTION },
    { "POST", API "/jobs/{job}/release", api_release, SELECTION },
    { "POST", API "/jobs/{job}/requeue", api_requeue, SELECTION },
    { "POST", API "/jobs/{job}/rerun", api_rerun, SELECTION, CALLS_SUBMIT },
    { "GET", API "/waiting", api_list_waiting },
    { "GET", API "/nodes", api_list_nodes, "devices" },
    { "GET", API "/nodes/{node}", api_show_node },
    { "GET", API "/nodes/{node}/history", api_list_node_history, "offset,limit" },
    { "POST", API "/nodes/{node}/drain", api_drain_node },
    { "POST", API "/nodes/{node}/resume", api_resume_node },
    { "GET", API "/gpus", api_map_gpus },
    { "GET", API "/pools", api_list_pools },
    { "GET", API "/overview", api_show_overview, "period", CALLS_INDEX },
    { "GET", API "/attention", api_find_attention },
    { "GET", API "/report", api_report_use, "by,since,until,user,account,partition,sort,limit,points" },
    { "GET", API "/shares", api_list_shares },
    { "GET", API "/events", api_list_events, "after,wait", CALLS_EVENTS },
    { "GET", API "/events/stream", api_stream_events, "after,wait,token", CALLS_EVENTS, CONTENT_STREAM },
    { "GET", "/metrics", api_show_metrics, NULL, CALLS_INDEX, CONTENT_METRICS },
};

const size_t route_count = COUNT_OF(routes);

bool route_has_path(const struct route *route, const char *path, struct arena *arena, const char **subject)
{
    const char *mark = strchr(route->path, '{');
    *subject = NULL;
    if (!mark)
        return text_equal(route->path, path);
    size_t before = (size_t)(mark - route->path);
    if (strncmp(route->path, path, before) != 0)
        return false;
    size_t length = strcspn(path + before, "/");
    *subject = arena_copy(arena, path + before, length);
    return length && text_equal(strchr(mark, '}') + 1, path + before + length);
}
