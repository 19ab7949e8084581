/* deadlines.h: when a run is due to be frozen, warned, stopped and killed. No I/O and no clock. */
#pragma once

#include "model/run_report.h"

enum due_action {
    DUE_NONE,
    DUE_FREEZE,
    DUE_THAW,
    DUE_WARN,
    DUE_TERMINATE,
    DUE_KILL,
};

/* The caller fills in the first group, may change it at any time, and leaves the rest zeroed. */
struct deadlines {
    struct limit_warning warning;
    uint32_t kill_wait_s;
    int64_t over_time_s;

    struct desired_state desired;
    enum stop_cause stop; /* Set once DUE_TERMINATE has been given. */
    int64_t origin_ms;    /* The start, moved on by each suspension. */
    struct maybe frozen_since_ms, kill_at_ms;
    struct maybe warned_of_limit_ms;
    struct maybe lease_until_ms; /* Unset: it may run on while its node is cut off. */
    struct maybe evict_at_ms;    /* Set once it has had notice. */
    struct maybe grace_until_ms; /* Set for KillWait after a SIGTERM that was no stop. */
    struct maybe cut_off_since_ms;
    int64_t cut_off_ms; /* Frozen for want of a lease, up to the last call for a due action. */
    bool owes_warning;
    bool skips_grace, is_killed;
};

/* A stop is never taken back, nor its cause changed. */
void deadlines_set_desired(struct deadlines *deadlines, const struct desired_state *desired);
/* The run is frozen while its lease has run out. If it is stopped then, or was being, it is killed without
 * another moment to run, because it may have been started elsewhere. */
void deadlines_lease(struct deadlines *deadlines, struct maybe until_ms, int64_t now_ms);
/* A stop of the shepherd's own. With `at_once` there is no DUE_TERMINATE. */
void deadlines_stop(struct deadlines *deadlines, enum stop_cause cause, bool at_once);
/* One of its nodes is going. A run that has a warning signal gets that, and is stopped after the time that it
 * asked for or the grace, whichever is less. Any other is stopped now. A repeat changes nothing. */
void deadlines_notice(struct deadlines *deadlines, int64_t grace_s, int64_t now_ms);
/* Why the run has ended, if it does so now. After notice even status 0 means only that it has saved its work.
 */
enum stop_cause deadlines_cause(const struct deadlines *deadlines);
/* Its processes have all been sent SIGTERM without a stop, as when a preemption's grace time begins. */
void deadlines_note_sigterm(struct deadlines *deadlines, int64_t now_ms);
/* Whether its processes have been told to end and still have time to, even if their parent has gone. */
bool deadlines_is_in_grace(const struct deadlines *deadlines);
/* Whether it is suspended or has no lease, so that nothing should start. */
bool deadlines_holds_back(const struct deadlines *deadlines, int64_t now_ms);
void deadlines_start(struct deadlines *deadlines, int64_t now_ms);
/* The next thing to do now, which then counts as done. Call it until it gives DUE_NONE. */
enum due_action deadlines_take_action(struct deadlines *deadlines, int64_t now_ms);
/* When the next due action falls due, if no desired state comes first. */
struct maybe deadlines_next_ms(const struct deadlines *deadlines);
