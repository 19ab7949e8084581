#include "node/agent/leave.h"

#include "model/notice.h"
#include "node/agent/local_messages.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/agent_messages.h"
#include "wire/timer.h"

#include <event2/event.h>
#include <signal.h>

enum {
    TICK_MS = 20,
    CONTROLLER_TIMEOUT_MS = 3 * 1000,
    /* The wait for jobs is longer than the default KillWait, and shorter than `rota down` waits. */
    JOB_TIMEOUT_MS = 50 * 1000,
    /* The agent's own SIGTERM may arrive this long after the signal that killed a job. */
    SIGTERM_DELAY_MS = 1000,
    SHELL_SIGNAL_BASE = 128,
};

static void stop_runs(const struct leave_plan *plan)
{
    AUTO_ARENA struct arena arena = { 0 };
    run_id_vector ids = runs_list(plan->runs, &arena);
    vector_each (id, &ids) {
        if (!id->step.set)
            local_message_send(plan->runs, MSG_DESIRED_STATE,
                               &(struct desired_state){ *id, UINT64_MAX, STOP_NODE_LOST });
    }
}

static void signal_runs(const struct leave_plan *plan, struct run_signal request)
{
    AUTO_ARENA struct arena arena = { 0 };
    run_id_vector ids = runs_list(plan->runs, &arena);
    request.epoch = UINT64_MAX;
    vector_each (id, &ids) {
        request.run = *id;
        local_message_send(plan->runs, MSG_RUN_SIGNAL, &request);
    }
}

/* The node keeps to the notice's deadlines whether or not the controller hears of the notice. */
static void follow_notice(const struct leave_plan *plan, int64_t overdue_ms)
{
    signal_runs(plan, (struct run_signal){ .grace_s = plan->grace_s });
    if (overdue_ms > TICK_MS)
        stop_runs(plan);
    if (overdue_ms > NOTICE_KILL_S * INT64_C(1000))
        signal_runs(plan, (struct run_signal){ .signal = SIGKILL, .scope = SIGNAL_EVERYTHING });
}

bool leave_all_runs_have_ended(struct leave_plan *plan)
{
    AUTO_ARENA struct arena arena = { 0 };
    plan->ended_runs = 0;
    runs_repeat_exits(plan->runs);
    return plan->ended_runs == runs_list(plan->runs, &arena).count;
}

static void on_tick(void *context)
{
    struct leave_plan *plan = context;
    int64_t taken_ms = clock_steady_ms() - plan->start_ms;
    bool connected = uplink_is_welcomed(plan->uplink);
    if (!plan->is_without_controller && !connected && (!plan->for_good || taken_ms > CONTROLLER_TIMEOUT_MS))
        plan->is_without_controller = true;
    if (!plan->is_without_controller && connected)
        uplink_send(plan->uplink, MSG_LEAVING, &(struct leave_request){ plan->for_good, plan->grace_s });
    int64_t overdue_ms = taken_ms - 1000 * maybe_or(plan->grace_s, 0);
    if (plan->grace_s.set)
        follow_notice(plan, overdue_ms);
    else if (plan->is_without_controller)
        stop_runs(plan);
    if (overdue_ms > JOB_TIMEOUT_MS)
        log_warning("stopping although some jobs have yet to end");
    if (overdue_ms > JOB_TIMEOUT_MS || (plan->is_without_controller && leave_all_runs_have_ended(plan)))
        event_base_loopbreak(plan->base);
}

void leave_begin(struct leave_plan *plan, bool for_good)
{
    plan->for_good |= for_good;
    if (plan->ticker)
        return;
    plan->start_ms = clock_steady_ms();
    plan->ticker = timer_new(plan->base, on_tick, plan);
    timer_every_ms(plan->ticker, TICK_MS);
}

void leave_begin_on_notice(struct leave_plan *plan, uint32_t grace_s)
{
    if (plan->ticker)
        return;
    plan->grace_s = maybe_of(grace_s);
    leave_begin(plan, true);
    on_tick(plan);
}

void leave_begin_without_controller(struct leave_plan *plan)
{
    plan->grace_s.set = false;
    plan->is_without_controller = true;
    leave_begin(plan, true);
}

static bool was_killed(const struct outcome *outcome)
{
    uint32_t signal = outcome->signal ? outcome->signal : outcome->exit_code - SHELL_SIGNAL_BASE;
    bool is_schedulers = signal == SIGTERM || signal == SIGKILL || signal == SIGUSR1 || signal == SIGUSR2;
    return !outcome->usage.oom_kills && (is_schedulers || outcome->failure);
}

static void on_recheck(void *context)
{
    runs_repeat_exits(((const struct leave_plan *)context)->runs);
}

/* A shutdown or an outer scheduler signals every process, in no particular order. So a job that died of a
 * signal is reported only after the agent's own SIGTERM has had time to arrive. */
bool leave_check_exit(struct leave_plan *plan, struct run_exit *exit)
{
    plan->ended_runs++;
    if (!plan->is_transient || exit->stop || exit->run.step.set)
        return true;
    int64_t delay_ms = was_killed(&exit->outcome) ? SIGTERM_DELAY_MS : 0;
    if (plan->grace_s.set && clock_steady_ms() - exit->ended_ago_ms + delay_ms >= plan->start_ms)
        exit->stop = STOP_NODE_LOST;
    if (exit->stop || exit->ended_ago_ms >= delay_ms)
        return true;
    if (!plan->recheck)
        plan->recheck = timer_new(plan->base, on_recheck, plan);
    timer_in_ms_unless_set(plan->recheck, SIGTERM_DELAY_MS / 4);
    return false;
}

void leave_repeat(struct leave_plan *plan)
{
    if (plan->ticker)
        on_tick(plan);
}

/* The stop goes inside the launch, because an idle shepherd may start the job before a second message. */
void leave_amend_launch(const struct leave_plan *plan, struct message *launch, struct buffer *encoded)
{
    if (!plan->ticker)
        return;
    ((struct launch *)launch->body)->desired.stop = STOP_NODE_LOST;
    codec_encode(message_codec(MSG_LAUNCH), launch->body, encoded);
    launch->encoded = buffer_bytes(encoded);
}

void leave_close(struct leave_plan *plan)
{
    timer_free(plan->ticker);
    timer_free(plan->recheck);
}
