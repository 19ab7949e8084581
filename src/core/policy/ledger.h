/* ledger.h: the accounts and QOS that there are, and what the jobs of each hold and have used.
 *
 * Only claimants remember anything. The tallies of the tree and of each QOS are sums of theirs, made afresh
 * whenever the definitions change, so an account can be moved or defined while its jobs run. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "core/policy/usage_sum.h"

/* An account, or a user in one. */
struct branch {
    struct association *record; /* A clone. */
    bool implied;               /* By a job, or as the root. It is not stored. */
    struct branch *parent;
    VECTOR(struct branch *) children; /* After a ranking, the most deserving first. */
    struct usage_sum sum;
    double usage_per_share;
    /* For a user, from 0 to below 1: the part of all users who go first, and of those with jobs waiting. */
    double rank, waiting_rank;
};

struct grade {
    struct qos *record; /* A clone. */
    struct usage_sum sum;
    struct map by_user, by_account; /* Of struct usage_sum. */
};

/* One user's jobs that name the same account and QOS. */
struct claimant {
    struct track_record record; /* Owns what it points to. Its usage and spending count ended jobs. */
    struct usage_sum for_account, for_qos;
    uint64_t lessons; /* How many of its jobs have ended. */
    size_t users;     /* Lines and running jobs that point to it. */
    bool unsaved;

    struct branch *member; /* In the root, if the account is only a label. */
    struct grade *grade;   /* The usual one, if the QOS is only a label. */
    struct usage_sum *of_user_in_grade, *of_account_in_grade;
};

struct ledger {
    struct map branches, grades, claimants;
    struct branch *root;
    size_t account_count, qos_count; /* Defined ones, besides the root and the usual QOS. */
    struct map default_accounts;     /* From a uid to a branch. */
    uint64_t revision;               /* Of the definitions. */
    bool unlinked;                   /* The definitions have changed since the sums were made. */
    int64_t faded_ms;
    VECTOR(struct claimant *) unsaved;
};

void ledger_init(struct ledger *ledger, uint64_t revision);
void ledger_free(struct ledger *ledger);

/* The key of an association, here and in the store. The caller frees it. */
char *ledger_branch_key(const char *account, struct maybe uid);
char *ledger_claimant_key(uint32_t uid, const char *account, const char *qos);
struct branch *ledger_find_branch(const struct ledger *ledger, const char *account, struct maybe uid);
struct grade *ledger_find_grade(const struct ledger *ledger, const char *name);
/* Finds or makes it. One that has no users lasts only until labels are next folded. */
struct claimant *ledger_claimant(struct ledger *ledger, uint32_t uid, const char *account, const char *qos);

/* Changes of definition. They are taken as checked, and ledger_link must follow them. */
void ledger_put_association(struct ledger *ledger, const struct association *association);
void ledger_drop_association(struct ledger *ledger, const struct association *association);
void ledger_put_qos(struct ledger *ledger, const struct qos *qos);
void ledger_drop_qos(struct ledger *ledger, const char *name);
void ledger_restore_track_record(struct ledger *ledger, const struct track_record *record);
void ledger_link(struct ledger *ledger);

/* Adds to the claimant's usage sum and to every sum that it is part of, on the one side or the other. */
void claimant_charge_account(struct claimant *claimant, const struct usage_sum *change, int sign);
void claimant_charge_qos(struct claimant *claimant, const struct usage_sum *change, int sign);
void ledger_touch(struct ledger *ledger, struct claimant *claimant);
/* The record as it is to be stored. It borrows from the claimant. */
struct track_record claimant_export(const struct claimant *claimant);
/* Forgets what was used under the branch, or else under the grade. ledger_link must follow. */
void ledger_reset_usage(struct ledger *ledger, const struct branch *branch, const struct grade *grade);
/* Lets usage fade up to now. */
void ledger_fade(struct ledger *ledger, int64_t now_ms, int64_t half_life_s);
/* Users can make up labels without end. Beyond a number for each user, this merges the least used idle
 * claimants into those without the label, which changes no sum. It gives the keys of those that have gone. */
string_vector ledger_fold_labels(struct ledger *ledger, struct arena *arena);
