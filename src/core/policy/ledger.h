/* ledger.h: holds the cluster's accounts and QOS, with what the jobs of each hold and have used.
 *
 * Usage is recorded only in struct user_usage. The sums of the account tree and of each QOS are added up from
 * those records again whenever a definition changes. So an account can be moved or defined while its jobs
 * run. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "core/policy/usage_sum.h"

/* An association is an account, or one user's membership of an account. */
struct live_association {
    struct association *record; /* The ledger owns this copy. */
    /* Nobody defined this association, so it is not stored: it is the root account, or a user's jobs imply
     * it. */
    bool implied;
    struct live_association *parent;
    VECTOR(struct live_association *) children;
    /* These compete for the account's fair share. They are its children, except that a child account with
     * Fairshare=parent is replaced by its own. fair_share_rank puts the least usage per share first. */
    VECTOR(struct live_association *) rivals;
    int64_t priority; /* The association's own Priority, or else the one that it inherits. */
    struct usage_sum sum;
    double usage_per_share;
    /* A user's ranks run from 0 to just below 1. `rank` is the fraction of all users who go before this user,
     * and `waiting_rank` is that fraction among the users who have waiting jobs. */
    double rank, waiting_rank;
};

struct live_qos {
    struct qos *record; /* The ledger owns this copy. */
    struct usage_sum sum;
    struct map by_user, by_account; /* The values of both maps are struct usage_sum. */
};

/* The nodes of one running job. The ledger reads the names only for the sums that have a quota on nodes. */
struct held_nodes {
    const string_vector *names;
    bool for_account; /* The nodes count in the account tree, as well as in the QOS. */
    struct list_link link;
};

/* The usage of all the jobs of one user that name the same account and QOS, and have the same association. */
struct user_usage {
    /* The record owns what it points to. Its usage and spending are kept in the two sums instead. */
    struct usage_record record;
    struct usage_sum for_account, for_qos;
    struct list held_nodes;
    uint64_t ended_jobs; /* How many of these jobs have ended. */
    size_t users;        /* How many user_queues and running jobs point to this struct. */
    bool unsaved;

    /* The user's association. It is in the root account if the jobs' account is only a label. */
    struct live_association *member;
    struct live_qos *live_qos; /* This is the default QOS if the jobs' QOS is only a label. */
    struct usage_sum *qos_user_sum, *qos_account_sum;
};

struct ledger {
    struct map assocs, qos_by_name, user_usages;
    struct live_association *root;
    size_t account_count, qos_count; /* These leave out the root account and the default QOS. */
    struct map default_accounts;     /* Maps a uid to the user's default association. */
    uint64_t revision;               /* Identifies the present state of the definitions. */
    bool unlinked;                   /* The definitions have changed since the sums were made. */
    bool has_partition_members;      /* Some association holds for only one partition. */
    int64_t decayed_ms;
    VECTOR(struct user_usage *) unsaved;
};

void ledger_init(struct ledger *ledger, uint64_t revision);
void ledger_free(struct ledger *ledger);

/* Returns an association's key, which the ledger and the store both use. The caller frees the key. */
char *ledger_association_key(const struct association *association);
char *ledger_user_usage_key(const struct usage_record *record);
/* Finds the association that has the record's account, user and partition. */
struct live_association *ledger_find_record(const struct ledger *ledger, const struct association *record);
/* Finds an account, or a user's association that holds for every partition. */
struct live_association *ledger_find_association(const struct ledger *ledger, const char *account,
                                                 struct maybe uid);
struct live_qos *ledger_find_qos(const struct ledger *ledger, const char *name);
/* Finds or makes the usage of this user, account and QOS. If nothing points to the result, the next
 * ledger_fold_labels may free it. */
struct user_usage *ledger_user_usage(struct ledger *ledger, uint32_t uid, const char *account,
                                     const char *qos);

/* Does the same for a job, which may run under an association for one partition. */
struct user_usage *ledger_job_usage(struct ledger *ledger, const struct job_spec *spec);

/* These functions change the definitions. The caller must check each change first, and call ledger_link
 * afterwards. */
void ledger_put_association(struct ledger *ledger, const struct association *association);
void ledger_drop_association(struct ledger *ledger, const struct association *association);
void ledger_put_qos(struct ledger *ledger, const struct qos *qos);
void ledger_drop_qos(struct ledger *ledger, const char *name);
void ledger_restore_usage_record(struct ledger *ledger, const struct usage_record *record);
/* Replaces the past use under the record's key, and marks it as needing to be stored. */
void ledger_replace_usage(struct ledger *ledger, const struct usage_record *record);
/* Rebuilds the account tree and all the sums, if a definition has changed. */
void ledger_link(struct ledger *ledger);

/* Each adds `change` to the user's own sum, and to every sum that includes it: the first up the account tree,
 * and the second in the QOS. `sign` is 1 or -1. */
void user_usage_charge_account(struct user_usage *user_usage, const struct usage_sum *change, int sign);
void user_usage_charge_qos(struct user_usage *user_usage, const struct usage_sum *change, int sign);
/* Changes the number of submitted jobs in all of those sums. */
void user_usage_count_submitted(struct user_usage *user_usage, int64_t change);
/* The ledger borrows `held` and its names until they are released. */
void user_usage_hold_nodes(struct user_usage *user_usage, struct held_nodes *held);
void user_usage_release_nodes(struct user_usage *user_usage, struct held_nodes *held);
/* Marks the usage as needing to be stored. */
void ledger_touch(struct ledger *ledger, struct user_usage *user_usage);
/* Returns the record to store, which borrows from `user_usage`. */
struct usage_record user_usage_export(struct arena *arena, const struct user_usage *user_usage);
/* Forgets the past usage under the association, or else under the QOS. The caller must call ledger_link
 * afterwards. */
void ledger_reset_usage(struct ledger *ledger, const struct live_association *assoc,
                        const struct live_qos *live_qos);
/* Applies the decay of past usage, up to the present. */
void ledger_decay(struct ledger *ledger, int64_t now_ms, int64_t half_life_s);
/* Users can invent any number of account and QOS labels, and each label gets a user_usage. This function
 * keeps a fixed number of idle ones for each user. It merges the least used of the rest into the user's usage
 * without the label, which changes no sum. It returns the keys of the records that it removed. */
string_vector ledger_fold_labels(struct ledger *ledger, struct arena *arena);
