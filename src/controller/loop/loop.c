#include "controller/loop/loop.h"

#include "controller/loop/audit_trail.h"
#include "controller/loop/commits.h"
#include "controller/loop/planning.h"
#include "controller/loop/receipts.h"
#include "controller/loop/request_queue.h"
#include "controller/loop/stall.h"
#include "controller/loop/stats.h"
#include "controller/loop/store_health.h"

void loop_open(struct controller *controller, const struct commit_hooks *hooks,
               void (*forget_peer)(struct peer *peer))
{
    peers_open(controller, forget_peer);
    stats_open(controller);
    store_health_open(controller);
    stall_open(controller);
    receipts_open(controller);
    audit_trail_open(controller);
    commits_open(controller, hooks);
    request_queue_open(controller);
    planning_open(controller);
}

void loop_begin_pass(struct controller *controller)
{
    request_queue_serve(controller);
    planning_advance(controller);
}

void loop_end_pass(struct controller *controller)
{
    if (!commits_idle(controller))
        return;
    planning_resume(controller);
    commits_flush(controller);
}

void loop_stop(struct controller *controller)
{
    controller->stopping = true;
    peers_hang_up_all(controller);
    commits_finish(controller);
}

void loop_close(struct controller *controller)
{
    planning_close(controller);
    request_queue_close(controller);
    commits_close(controller);
    audit_trail_close(controller);
    receipts_close(controller);
    stall_close(controller);
    store_health_close(controller);
    stats_close(controller);
    peers_close(controller);
}
