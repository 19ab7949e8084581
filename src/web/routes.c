#include "web/routes.h"

#include "web/api/handlers.h"

#include <string.h>

#define API "/api/v1"
#define JOB_MARK "{job}"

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
    { "POST", API "/jobs/{job}/cancel", api_cancel },
    { "POST", API "/jobs/{job}/hold", api_hold },
    { "POST", API "/jobs/{job}/release", api_release },
    { "POST", API "/jobs/{job}/requeue", api_requeue },
    { "GET", API "/nodes", api_list_nodes },
    { "GET", API "/pools", api_list_pools },
    { "GET", API "/overview", api_show_overview, "period", CALLS_INDEX },
    { "GET", API "/attention", api_find_attention },
    { "GET", API "/report", api_report_use, "by,since,until" },
    { "GET", API "/shares", api_list_shares },
    { "GET", API "/events", api_list_events, "after,wait", CALLS_EVENTS },
    { "GET", API "/events/stream", api_stream_events, "after,wait,token", CALLS_EVENTS, CONTENT_STREAM },
    { "GET", "/metrics", api_show_metrics, NULL, CALLS_INDEX, CONTENT_METRICS },
};

const size_t route_count = COUNT_OF(routes);

bool route_has_path(const struct route *route, const char *path, struct arena *arena, const char **job)
{
    const char *mark = strstr(route->path, JOB_MARK);
    *job = NULL;
    if (!mark)
        return text_equal(route->path, path);
    size_t before = (size_t)(mark - route->path);
    if (strncmp(route->path, path, before) != 0)
        return false;
    size_t length = strcspn(path + before, "/");
    *job = arena_copy(arena, path + before, length);
    return length && text_equal(mark + strlen(JOB_MARK), path + before + length);
}
