/* state.h: the agent's state, which agent.c, controller_link.c, admin_requests.c and machine.c share. */
#pragma once

#include "node/agent/agent.h"
#include "node/agent/leave.h"
#include "node/agent/node_gpus.h"
#include "uplink/command_proxy.h"
#include "uplink/membership.h"

struct agent {
    struct arena arena;
    const struct agent_settings *settings;
    struct spool spool;
    const char *boot_id, *lease_path;
    struct machine machine;
    char *step_host; /* The address at which other hosts reach this node, or NULL. */
    struct event_base *base;
    struct runs *runs;
    struct inquiries *inquiries;
    struct health *health;
    int64_t rebooted_for_ms; /* When the latest reboot that this agent has begun was issued. */
    struct node_gpus_listener *gpu_listener;
    bool owes_gpu_report; /* The GPUs have changed since the hello, which has not been answered yet. */
    bool repeats_exits;   /* The exits that waited for an inspection of the GPUs are being sent. */
    struct uplink *uplink;
    bool is_welcomed;        /* The controller has answered the latest hello with a welcome. */
    struct error link_error; /* Why the agent is not welcomed, if that is known. */
    bool was_admitted, was_interrupted;
    bool describes_runs; /* The controller has asked for each run's launch in the next hello. */
    bool folder_is_gone;
    bool cluster_outlasts_folder; /* The latest welcome said that the cluster keeps its state elsewhere. */
    int *ready_fd;
    struct error *failure; /* Has a code if a failure ended the event loop. */
    /* The certificate that the agent dials with. A joined node has its own. An agent that runs beside one of
     * several controllers uses that of the controller's host. Any other agent has none. */
    struct membership membership;
    struct command_proxy *proxy; /* NULL unless there is a membership. */

    bool joined; /* The node came in with `rota join`. Only such a node uses the next three members. */
    struct spot_notice *spot_notice;
    struct leave_plan leave;
    struct pilot *pilot; /* NULL unless the node is a pilot's. */
};
