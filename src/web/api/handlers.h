/* handlers.h: declares the function that answers each route. The handlers run in a worker, and may block. */
#pragma once

#include "web/api/api_call.h"

api_handler api_list_jobs, api_submit;
api_handler api_show_job, api_list_tasks, api_explain, api_show_usage, api_read_log, api_trace_dependencies;
api_handler api_cancel, api_hold, api_release, api_requeue, api_rerun;
api_handler api_list_nodes, api_show_node, api_list_node_history, api_drain_node, api_resume_node,
    api_map_gpus;
api_handler api_show_me, api_list_pools, api_report_use, api_list_shares;
api_handler api_show_overview, api_list_waiting, api_find_attention, api_show_metrics;
api_handler api_list_events, api_stream_events;
