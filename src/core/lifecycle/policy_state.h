/* policy_state.h: what the sharing policy remembers, for the files that carry it out. */
#pragma once

#include "core/lifecycle/state.h"
#include "core/policy/ledger.h"

struct policy {
    struct ledger ledger;
    u64_vector in_grace;              /* Jobs that have been warned, and some that have ended since. */
    struct maybe budget_check_ms;     /* Set while a job with no time limit may be drawing on a budget. */
    struct maybe reservation_edge_ms; /* When one next begins or ends. */
    struct list quota_followers;      /* The charges with follows_quota. */
    struct maybe caps_due_ms;         /* When their memory caps are next worked out. */
    int64_t caps_revised_ms, caps_pause_ms;
};

static inline struct maybe sooner(struct maybe a, struct maybe b)
{
    return a.set && (!b.set || a.value < b.value) ? a : b;
}
