#include "node/liaison/departure.h"

#include "node/liaison/notices.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/agent_messages.h"

#include <event2/event.h>

enum {
    TICK_MS = 20,
    CONTROLLER_PATIENCE_MS = 3 * 1000,
    /* More than the usual KillWait, and less than `rota down` waits. */
    JOB_PATIENCE_MS = 50 * 1000,
};

static void stop_runs(const struct departure_plan *plan)
{
    AUTO_ARENA struct arena arena = { 0 };
    run_id_vector ids = runs_list(plan->runs, &arena);
    vector_each (id, &ids) {
        if (!id->step.set)
            notices_give(plan->runs, MSG_RUN_WISH, &(struct run_wish){ *id, UINT64_MAX, STOP_NODE_LOST });
    }
}

static bool all_runs_have_ended(struct departure_plan *plan)
{
    AUTO_ARENA struct arena arena = { 0 };
    plan->ended_runs = 0;
    runs_repeat_exits(plan->runs);
    return plan->ended_runs == runs_list(plan->runs, &arena).count;
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct departure_plan *plan = context;
    int64_t taken_ms = clock_steady_ms() - plan->start_ms;
    bool connected = uplink_is_welcomed(plan->uplink);
    if (!plan->alone && !connected && (!plan->for_good || taken_ms > CONTROLLER_PATIENCE_MS))
        plan->alone = true;
    if (plan->alone)
        stop_runs(plan);
    else if (connected)
        uplink_send(plan->uplink, MSG_LEAVING, &(struct departure){ plan->for_good });
    if (taken_ms > JOB_PATIENCE_MS)
        log_warning("stopping although some jobs have yet to end");
    if (taken_ms > JOB_PATIENCE_MS || (plan->alone && all_runs_have_ended(plan)))
        event_base_loopbreak(plan->base);
}

void departure_begin(struct departure_plan *plan, bool for_good)
{
    plan->for_good |= for_good;
    if (plan->ticker)
        return;
    plan->start_ms = clock_steady_ms();
    plan->ticker = event_new(plan->base, -1, EV_PERSIST, on_tick, plan);
    event_add(plan->ticker, &(struct timeval){ .tv_usec = TICK_MS * 1000L });
}

void departure_begin_alone(struct departure_plan *plan)
{
    plan->alone = true;
    departure_begin(plan, true);
}

void departure_note_exit(struct departure_plan *plan)
{
    plan->ended_runs++;
}

void departure_close(struct departure_plan *plan)
{
    if (plan->ticker)
        event_free(plan->ticker);
}
