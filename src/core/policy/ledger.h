/* ledger.h: the accounts and QOS that there are, and what the jobs of each hold and have used.
 *
 * Only user's usages remember anything. The tallies of the tree and of each QOS are sums of theirs, made
 * afresh whenever the definitions change, so an account can be moved or defined while its jobs run. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "core/policy/usage_sum.h"

/* An account, or a user in one. */
struct live_association {
    struct association *record; /* A clone. */
    bool implied;               /* By a job, or as the root. It is not stored. */
    struct live_association *parent;
    VECTOR(struct live_association *) children; /* After a ranking, the most deserving first. */
    struct usage_sum sum;
    double usage_per_share;
    /* For a user, from 0 to below 1: the part of all users who go first, and of those with jobs waiting. */
    double rank, waiting_rank;
};

struct live_qos {
    struct qos *record; /* A clone. */
    struct usage_sum sum;
    struct map by_user, by_account; /* Of struct usage_sum. */
};

/* One user's jobs that name the same account and QOS. */
struct user_usage {
    struct usage_record record; /* Owns what it points to. Its usage and spending count ended jobs. */
    struct usage_sum for_account, for_qos;
    uint64_t lessons; /* How many of its jobs have ended. */
    size_t users;     /* Lines and running jobs that point to it. */
    bool unsaved;

    struct live_association *member; /* In the root, if the account is only a label. */
    struct live_qos *live_qos;       /* The usual one, if the QOS is only a label. */
    struct usage_sum *qos_user_sum, *qos_account_sum;
};

struct ledger {
    struct map assocs, qos_by_name, user_usages;
    struct live_association *root;
    size_t account_count, qos_count; /* Defined ones, besides the root and the usual QOS. */
    struct map default_accounts;     /* From a uid to an association. */
    uint64_t revision;               /* Of the definitions. */
    bool unlinked;                   /* The definitions have changed since the sums were made. */
    int64_t faded_ms;
    VECTOR(struct user_usage *) unsaved;
};

void ledger_init(struct ledger *ledger, uint64_t revision);
void ledger_free(struct ledger *ledger);

/* The key of an association, here and in the store. The caller frees it. */
char *ledger_association_key(const char *account, struct maybe uid);
char *ledger_user_usage_key(uint32_t uid, const char *account, const char *qos);
struct live_association *ledger_find_association(const struct ledger *ledger, const char *account,
                                                 struct maybe uid);
struct live_qos *ledger_find_qos(const struct ledger *ledger, const char *name);
/* Finds or makes it. One that has no users lasts only until labels are next folded. */
struct user_usage *ledger_user_usage(struct ledger *ledger, uint32_t uid, const char *account,
                                     const char *qos);

/* Changes of definition. They are taken as checked, and ledger_link must follow them. */
void ledger_put_association(struct ledger *ledger, const struct association *association);
void ledger_drop_association(struct ledger *ledger, const struct association *association);
void ledger_put_qos(struct ledger *ledger, const struct qos *qos);
void ledger_drop_qos(struct ledger *ledger, const char *name);
void ledger_restore_usage_record(struct ledger *ledger, const struct usage_record *record);
void ledger_link(struct ledger *ledger);

/* Adds to the user's usage's usage sum and to every sum that it is part of, on the one side or the other. */
void user_usage_charge_account(struct user_usage *user_usage, const struct usage_sum *change, int sign);
void user_usage_charge_qos(struct user_usage *user_usage, const struct usage_sum *change, int sign);
void ledger_touch(struct ledger *ledger, struct user_usage *user_usage);
/* The record as it is to be stored. It borrows from the user's usage. */
struct usage_record user_usage_export(const struct user_usage *user_usage);
/* Forgets what was used under the association, or else under the QOS. ledger_link must follow. */
void ledger_reset_usage(struct ledger *ledger, const struct live_association *assoc,
                        const struct live_qos *live_qos);
/* Lets usage fade up to now. */
void ledger_fade(struct ledger *ledger, int64_t now_ms, int64_t half_life_s);
/* Users can make up labels without end. Beyond a number for each user, this merges the least used idle
 * user's usages into those without the label, which changes no sum. It gives the keys of those that have
 * gone. */
string_vector ledger_fold_labels(struct ledger *ledger, struct arena *arena);
