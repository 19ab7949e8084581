/* deadlines.h: decides when a run is due to be frozen, warned, stopped and killed. This module does no I/O
 * and reads no clock. */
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

/* The caller fills in the first group of members and may change them at any time. The other members start
 * zeroed. */
struct deadlines {
    struct limit_warning warning;
    uint32_t kill_wait_s;
    int64_t over_time_s;

    struct desired_state desired;
    enum stop_cause stop; /* Set once DUE_TERMINATE has been returned. */
    int64_t origin_ms;    /* The run's start, moved later by the length of each suspension. */
    struct maybe frozen_since_ms, kill_at_ms;
    struct maybe warned_of_limit_ms;
    struct maybe lease_until_ms; /* Unset if the run may go on while its node is cut off. */
    struct maybe evict_at_ms;    /* When to stop a run that has had notice. */
    struct maybe grace_until_ms; /* The end of KillWait after a SIGTERM that was not part of a stop. */
    struct maybe cut_off_since_ms;
    /* The time spent frozen for lack of a lease, up to the last call of deadlines_take_action. */
    int64_t cut_off_ms;
    bool owes_warning;
    bool skips_grace, is_killed;
};

/* Takes a new desired state. A stop is never withdrawn, and its cause never changes. */
void deadlines_set_desired(struct deadlines *deadlines, const struct desired_state *desired);
/* Sets the end of the lease. The run is frozen while its lease has run out. A run that is stopped during that
 * time, or was already being stopped, is killed without running again, because the job may have been started
 * elsewhere. */
void deadlines_lease(struct deadlines *deadlines, struct maybe until_ms, int64_t now_ms);
/* Stops the run on the shepherd's own decision. With `at_once`, DUE_KILL comes without a DUE_TERMINATE. */
void deadlines_stop(struct deadlines *deadlines, enum stop_cause cause, bool at_once);
/* Gives the run notice that one of its nodes is going away. A run that has a warning signal gets the signal,
 * and is stopped after the time that it asked for or after `grace_s`, whichever is less. Any other run is
 * stopped now. A repeated notice changes nothing. */
void deadlines_notice(struct deadlines *deadlines, int64_t grace_s, int64_t now_ms);
/* Returns the cause to record if the run ends now. After notice, even status 0 means only that the run has
 * saved its work. */
enum stop_cause deadlines_cause(const struct deadlines *deadlines);
/* Records that all of the run's processes were sent SIGTERM without a stop, as happens when a preemption's
 * grace time begins. */
void deadlines_note_sigterm(struct deadlines *deadlines, int64_t now_ms);
/* Whether the run's processes have been told to end and still have time to do so, even if their parent has
 * exited. */
bool deadlines_is_in_grace(const struct deadlines *deadlines);
/* Whether the run is suspended or has no lease, so that no process should start. */
bool deadlines_holds_back(const struct deadlines *deadlines, int64_t now_ms);
void deadlines_start(struct deadlines *deadlines, int64_t now_ms);
/* Returns the next action that is due, which then counts as done. Call this function until it returns
 * DUE_NONE. */
enum due_action deadlines_take_action(struct deadlines *deadlines, int64_t now_ms);
/* Returns when the next action falls due, unless the desired state changes first. */
struct maybe deadlines_next_ms(const struct deadlines *deadlines);
