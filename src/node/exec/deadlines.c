#include "node/exec/deadlines.h"

/* A warning that is due from the start waits this long, so that the script can first set its trap. */
enum {
    EARLIEST_WARNING_MS = 2000
};

void deadlines_set_desired(struct deadlines *deadlines, const struct desired_state *desired)
{
    enum stop_cause earlier = deadlines->desired.stop;
    deadlines->desired = *desired;
    if (earlier)
        deadlines->desired.stop = earlier;
}

void deadlines_stop(struct deadlines *deadlines, enum stop_cause cause, bool at_once)
{
    if (!deadlines->desired.stop)
        deadlines->desired.stop = cause;
    deadlines->skips_grace |= at_once;
}

void deadlines_notice(struct deadlines *deadlines, int64_t grace_s, int64_t now_ms)
{
    if (deadlines->evict_at_ms.set)
        return;
    if (!deadlines->warning.signal || deadlines->frozen_since_ms.set)
        deadlines_stop(deadlines, STOP_NODE_LOST, false);
    deadlines->owes_warning = true;
    deadlines->evict_at_ms = maybe_of(now_ms + 1000 * MIN(MAX(grace_s, 0), deadlines->warning.before_s));
}

enum stop_cause deadlines_cause(const struct deadlines *deadlines)
{
    return !deadlines->stop && deadlines->evict_at_ms.set ? STOP_NODE_LOST : deadlines->stop;
}

static struct maybe after_kill_wait(const struct deadlines *deadlines, int64_t now_ms)
{
    return maybe_of(now_ms + deadlines->kill_wait_s * INT64_C(1000));
}

void deadlines_note_sigterm(struct deadlines *deadlines, int64_t now_ms)
{
    deadlines->grace_until_ms = after_kill_wait(deadlines, now_ms);
}

bool deadlines_is_in_grace(const struct deadlines *deadlines)
{
    return !deadlines->is_killed && (deadlines->stop || deadlines->grace_until_ms.set);
}

static bool is_due(struct maybe time_ms, int64_t now_ms)
{
    return time_ms.set && time_ms.value <= now_ms;
}

static void skip_grace_if_cut_off(struct deadlines *deadlines, int64_t now_ms)
{
    if (is_due(deadlines->lease_until_ms, now_ms) && (deadlines->stop || deadlines->desired.stop))
        deadlines->skips_grace = true;
}

void deadlines_lease(struct deadlines *deadlines, struct maybe until_ms, int64_t now_ms)
{
    skip_grace_if_cut_off(deadlines, now_ms);
    deadlines->lease_until_ms = until_ms;
}

bool deadlines_holds_back(const struct deadlines *deadlines, int64_t now_ms)
{
    return deadlines->desired.suspended || is_due(deadlines->lease_until_ms, now_ms);
}

void deadlines_start(struct deadlines *deadlines, int64_t now_ms)
{
    deadlines->origin_ms = now_ms;
}

static bool is_counting(const struct deadlines *deadlines)
{
    return deadlines->desired.time_limit_ms.set && !deadlines->frozen_since_ms.set && !deadlines->stop;
}

static struct maybe limit_time(const struct deadlines *deadlines)
{
    if (!is_counting(deadlines))
        return (struct maybe){ 0 };
    return maybe_of(deadlines->origin_ms + deadlines->desired.time_limit_ms.value +
                    deadlines->over_time_s * 1000);
}

/* A job that has been warned is warned again only if its time limit has been raised since. */
static struct maybe warning_time(const struct deadlines *deadlines)
{
    int64_t limit_ms = deadlines->desired.time_limit_ms.value;
    if (!is_counting(deadlines) || !deadlines->warning.signal ||
        limit_ms <= maybe_or(deadlines->warned_of_limit_ms, -1))
        return (struct maybe){ 0 };
    int64_t earliest_ms = MIN(EARLIEST_WARNING_MS, limit_ms / 2);
    return maybe_of(deadlines->origin_ms +
                    MAX(limit_ms - deadlines->warning.before_s * INT64_C(1000), earliest_ms));
}

static enum due_action terminate(struct deadlines *deadlines, enum stop_cause cause, int64_t now_ms)
{
    deadlines->stop = cause;
    deadlines->kill_at_ms = after_kill_wait(deadlines, now_ms);
    return DUE_TERMINATE;
}

static void count_time_cut_off(struct deadlines *deadlines, int64_t now_ms)
{
    deadlines->cut_off_ms += now_ms - maybe_or(deadlines->cut_off_since_ms, now_ms);
    bool is_cut_off = is_due(deadlines->lease_until_ms, now_ms) && !deadlines->desired.suspended &&
                      !deadlines->desired.stop && !deadlines->stop;
    deadlines->cut_off_since_ms = (struct maybe){ is_cut_off, now_ms };
}

enum due_action deadlines_take_action(struct deadlines *deadlines, int64_t now_ms)
{
    count_time_cut_off(deadlines, now_ms);
    deadlines->grace_until_ms.set &= !is_due(deadlines->grace_until_ms, now_ms);
    skip_grace_if_cut_off(deadlines, now_ms);
    if (deadlines->is_killed)
        return DUE_NONE;
    if (deadlines->skips_grace || is_due(deadlines->kill_at_ms, now_ms)) {
        deadlines->stop = deadlines->stop ? deadlines->stop : deadlines->desired.stop;
        deadlines->is_killed = true;
        return DUE_KILL;
    }
    if (deadlines->stop)
        return DUE_NONE;
    if (deadlines->desired.stop)
        return terminate(deadlines, deadlines->desired.stop, now_ms);
    bool is_held = deadlines_holds_back(deadlines, now_ms);
    if (is_held && !deadlines->frozen_since_ms.set) {
        deadlines->frozen_since_ms = maybe_of(now_ms);
        return DUE_FREEZE;
    }
    if (!is_held && deadlines->frozen_since_ms.set) {
        deadlines->origin_ms += now_ms - deadlines->frozen_since_ms.value;
        deadlines->frozen_since_ms.set = false;
        return DUE_THAW;
    }
    if (deadlines->owes_warning) {
        deadlines->owes_warning = false;
        return DUE_WARN;
    }
    if (is_due(deadlines->evict_at_ms, now_ms))
        return terminate(deadlines, STOP_NODE_LOST, now_ms);
    if (is_due(limit_time(deadlines), now_ms))
        return terminate(deadlines, STOP_TIME_LIMIT, now_ms);
    if (is_due(warning_time(deadlines), now_ms)) {
        deadlines->warned_of_limit_ms = deadlines->desired.time_limit_ms;
        return DUE_WARN;
    }
    return DUE_NONE;
}

struct maybe deadlines_next_ms(const struct deadlines *deadlines)
{
    if (deadlines->is_killed || (deadlines->frozen_since_ms.set && !deadlines->stop))
        return (struct maybe){ 0 };
    struct maybe next_ms =
        deadlines->stop ? deadlines->kill_at_ms : maybe_min(warning_time(deadlines), limit_time(deadlines));
    if (!deadlines->stop)
        next_ms = maybe_min(next_ms, deadlines->evict_at_ms);
    return maybe_min(maybe_min(next_ms, deadlines->grace_until_ms), deadlines->lease_until_ms);
}
