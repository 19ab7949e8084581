#include "core/policy/fair_share.h"

#include <math.h>

/* Running jobs are charged this far in advance, so that users take turns when many CPUs come free at once. */
#define ADVANCE_MS (INT64_C(3600) * 1000)

struct user_counts {
    size_t users, waiting;
};

static bool is_waiting(const struct live_association *user)
{
    return user->sum.taken[MEASURE_SUBMITTED_JOBS] > user->sum.taken[MEASURE_RUNNING_JOBS];
}

/* This is an insertion sort, because a child seldom moves by more than one place. */
static void sort_children(struct live_association *account, int64_t now_ms, struct user_counts *all)
{
    struct live_association **children = account->rivals.items;
    for (size_t i = 0; i < account->rivals.count; i++) {
        struct live_association *child = children[i];
        uint32_t shares = child->record->shares;
        child->usage_per_share =
            shares ? (usage_sum_usage_ms(&child->sum, now_ms + ADVANCE_MS) + 1) / shares : (double)INFINITY;
        /* A user with Fairshare=parent has no use of their own held against them. */
        if (child->record->shares_parent)
            child->usage_per_share = 0;
        size_t place = i;
        for (; place && children[place - 1]->usage_per_share > child->usage_per_share; place--)
            children[place] = children[place - 1];
        children[place] = child;
        if (child->record->uid.set) {
            all->users++;
            all->waiting += is_waiting(child);
        } else {
            sort_children(child, now_ms, all);
        }
    }
}

static void rank_children(const struct live_association *account, const struct user_counts *all,
                          struct user_counts *ahead)
{
    const struct live_association *previous = NULL;
    vector_each (each, &account->rivals) {
        struct live_association *child = *each;
        if (!child->record->uid.set) {
            rank_children(child, all, ahead);
            previous = NULL;
            continue;
        }
        bool tied = previous && previous->usage_per_share == child->usage_per_share;
        child->rank = tied ? previous->rank : (double)ahead->users / (double)all->users;
        child->waiting_rank =
            tied ? previous->waiting_rank : (double)ahead->waiting / (double)MAX(all->waiting, 1);
        ahead->users++;
        ahead->waiting += is_waiting(child);
        previous = child;
    }
}

void fair_share_rank(struct ledger *ledger, int64_t now_ms)
{
    struct user_counts all = { 0 };
    ledger_link(ledger);
    sort_children(ledger->root, now_ms, &all);
    rank_children(ledger->root, &all, &(struct user_counts){ 0 });
}
