#include "node/shepherd/timetable.h"

/* A warning that is due from the start waits this long, so that the script can first set its trap. */
enum {
    EARLIEST_WARNING_MS = 2000
};

void timetable_set_desired(struct timetable *timetable, const struct desired_state *desired)
{
    enum stop_cause earlier = timetable->desired.stop;
    timetable->desired = *desired;
    if (earlier)
        timetable->desired.stop = earlier;
}

void timetable_stop(struct timetable *timetable, enum stop_cause cause, bool at_once)
{
    if (!timetable->desired.stop)
        timetable->desired.stop = cause;
    timetable->is_hurried |= at_once;
}

void timetable_notice(struct timetable *timetable, int64_t grace_s, int64_t now_ms)
{
    if (timetable->evict_at_ms.set)
        return;
    if (!timetable->warning.signal || timetable->frozen_since_ms.set)
        timetable_stop(timetable, STOP_NODE_LOST, false);
    timetable->owes_warning = true;
    timetable->evict_at_ms = maybe_of(now_ms + 1000 * MIN(MAX(grace_s, 0), timetable->warning.before_s));
}

enum stop_cause timetable_cause(const struct timetable *timetable)
{
    return !timetable->stop && timetable->evict_at_ms.set ? STOP_NODE_LOST : timetable->stop;
}

static struct maybe after_kill_wait(const struct timetable *timetable, int64_t now_ms)
{
    return maybe_of(now_ms + timetable->kill_wait_s * INT64_C(1000));
}

void timetable_note_sigterm(struct timetable *timetable, int64_t now_ms)
{
    timetable->grace_until_ms = after_kill_wait(timetable, now_ms);
}

bool timetable_is_in_grace(const struct timetable *timetable)
{
    return !timetable->is_killed && (timetable->stop || timetable->grace_until_ms.set);
}

static bool is_due(struct maybe time_ms, int64_t now_ms)
{
    return time_ms.set && time_ms.value <= now_ms;
}

static void hurry_if_cut_off(struct timetable *timetable, int64_t now_ms)
{
    if (is_due(timetable->lease_until_ms, now_ms) && (timetable->stop || timetable->desired.stop))
        timetable->is_hurried = true;
}

void timetable_lease(struct timetable *timetable, struct maybe until_ms, int64_t now_ms)
{
    hurry_if_cut_off(timetable, now_ms);
    timetable->lease_until_ms = until_ms;
}

bool timetable_holds_back(const struct timetable *timetable, int64_t now_ms)
{
    return timetable->desired.suspended || is_due(timetable->lease_until_ms, now_ms);
}

void timetable_start(struct timetable *timetable, int64_t now_ms)
{
    timetable->origin_ms = now_ms;
}

static bool is_counting(const struct timetable *timetable)
{
    return timetable->desired.time_limit_ms.set && !timetable->frozen_since_ms.set && !timetable->stop;
}

static struct maybe limit_time(const struct timetable *timetable)
{
    if (!is_counting(timetable))
        return (struct maybe){ 0 };
    return maybe_of(timetable->origin_ms + timetable->desired.time_limit_ms.value +
                    timetable->over_time_s * 1000);
}

/* A job that has been warned is warned again only of a later limit. */
static struct maybe warning_time(const struct timetable *timetable)
{
    int64_t limit_ms = timetable->desired.time_limit_ms.value;
    if (!is_counting(timetable) || !timetable->warning.signal ||
        limit_ms <= maybe_or(timetable->warned_of_limit_ms, -1))
        return (struct maybe){ 0 };
    int64_t earliest_ms = MIN(EARLIEST_WARNING_MS, limit_ms / 2);
    return maybe_of(timetable->origin_ms +
                    MAX(limit_ms - timetable->warning.before_s * INT64_C(1000), earliest_ms));
}

static enum duty terminate(struct timetable *timetable, enum stop_cause cause, int64_t now_ms)
{
    timetable->stop = cause;
    timetable->kill_at_ms = after_kill_wait(timetable, now_ms);
    return DUTY_TERMINATE;
}

static void count_time_cut_off(struct timetable *timetable, int64_t now_ms)
{
    timetable->cut_off_ms += now_ms - maybe_or(timetable->cut_off_since_ms, now_ms);
    bool is_cut_off = is_due(timetable->lease_until_ms, now_ms) && !timetable->desired.suspended &&
                      !timetable->desired.stop && !timetable->stop;
    timetable->cut_off_since_ms = (struct maybe){ is_cut_off, now_ms };
}

enum duty timetable_take_duty(struct timetable *timetable, int64_t now_ms)
{
    count_time_cut_off(timetable, now_ms);
    timetable->grace_until_ms.set &= !is_due(timetable->grace_until_ms, now_ms);
    hurry_if_cut_off(timetable, now_ms);
    if (timetable->is_killed)
        return DUTY_NONE;
    if (timetable->is_hurried || is_due(timetable->kill_at_ms, now_ms)) {
        timetable->stop = timetable->stop ? timetable->stop : timetable->desired.stop;
        timetable->is_killed = true;
        return DUTY_KILL;
    }
    if (timetable->stop)
        return DUTY_NONE;
    if (timetable->desired.stop)
        return terminate(timetable, timetable->desired.stop, now_ms);
    bool is_held = timetable_holds_back(timetable, now_ms);
    if (is_held && !timetable->frozen_since_ms.set) {
        timetable->frozen_since_ms = maybe_of(now_ms);
        return DUTY_FREEZE;
    }
    if (!is_held && timetable->frozen_since_ms.set) {
        timetable->origin_ms += now_ms - timetable->frozen_since_ms.value;
        timetable->frozen_since_ms.set = false;
        return DUTY_THAW;
    }
    if (timetable->owes_warning) {
        timetable->owes_warning = false;
        return DUTY_WARN;
    }
    if (is_due(timetable->evict_at_ms, now_ms))
        return terminate(timetable, STOP_NODE_LOST, now_ms);
    if (is_due(limit_time(timetable), now_ms))
        return terminate(timetable, STOP_TIME_LIMIT, now_ms);
    if (is_due(warning_time(timetable), now_ms)) {
        timetable->warned_of_limit_ms = timetable->desired.time_limit_ms;
        return DUTY_WARN;
    }
    return DUTY_NONE;
}

struct maybe timetable_earlier(struct maybe a_ms, struct maybe b_ms)
{
    return a_ms.set && a_ms.value <= maybe_or(b_ms, INT64_MAX) ? a_ms : b_ms;
}

struct maybe timetable_next_ms(const struct timetable *timetable)
{
    if (timetable->is_killed || (timetable->frozen_since_ms.set && !timetable->stop))
        return (struct maybe){ 0 };
    struct maybe next_ms = timetable->stop
                               ? timetable->kill_at_ms
                               : timetable_earlier(warning_time(timetable), limit_time(timetable));
    if (!timetable->stop)
        next_ms = timetable_earlier(next_ms, timetable->evict_at_ms);
    return timetable_earlier(timetable_earlier(next_ms, timetable->grace_until_ms),
                             timetable->lease_until_ms);
}
