/* sacctmgr.h: connects the parts of sacctmgr. sacctmgr fetches a listing of the accounts, works out a change
 * from the listing, and sends the change to the controller as one command. */
#pragma once

#include "cli/slurm/accounting/sacct_style.h"

/* Slurm's files write Fairshare=parent as this number. */
#define SHARES_OF_PARENT "2147483647"

enum subject {
    SUBJECT_ACCOUNT,
    SUBJECT_USER,
    SUBJECT_ASSOCIATION,
    SUBJECT_QOS,
    SUBJECT_CLUSTER,
    SUBJECT_TRES,
    SUBJECT_COORDINATOR,
    SUBJECT_CONFIGURATION,
};

struct sacctmgr {
    struct listing_options shared;
    bool immediate, readonly, quiet, with_associations;

    const struct verb *verb;
    enum subject subject;
    /* These lists choose what to act on. An empty list does not narrow the choice. */
    string_vector accounts, qos, parents, partitions;
    u32_vector uids;
    bool tree, own_limits, with_coordinators, only_defaults, clean;
    const char *format, *file;
    VECTOR(struct term) settings;
};

/* A change that is being built, and the lines of output that describe the change. */
struct draft {
    const struct sacctmgr *asked;
    const struct account_listing *listing;
    struct view *view;
    struct account_command command;
    struct buffer text;
    bool may_be_empty; /* The command succeeds even if it finds nothing to change. */
};

/* sacctmgr.c */

bool sacctmgr_chooses(const struct sacctmgr *asked, const struct association_usage *assoc);
bool sacctmgr_chooses_qos(const struct sacctmgr *asked, const struct qos *qos);

/* Builds a change on a fresh listing and sends it, and does both again if the listing went out of date. */
bool sacctmgr_change(const struct sacctmgr *asked,
                     bool (*build)(struct draft *, const void *, struct error *), const void *context,
                     struct client *client, struct view *view, struct error *err);

/* sacctmgr_show.c */

extern const struct field_table sacctmgr_fields;

bool sacctmgr_show(const struct sacctmgr *asked, const struct account_listing *listing, struct view *view,
                   struct error *err);
bool sacctmgr_show_tres(const struct sacctmgr *asked, struct client *client, struct view *view,
                        struct error *err);
bool sacctmgr_show_configuration(struct client *client, struct view *view, struct error *err);
/* Returns the association's own list of QOS names, or else the list of the nearest account above it. Returns
 * NULL if none of them has a list. */
const char *sacctmgr_qos_of(const struct account_listing *listing, const struct association_usage *assoc);

/* sacctmgr_change.c */

bool sacctmgr_add(struct draft *draft, struct error *err);
bool sacctmgr_modify(struct draft *draft, struct error *err);
bool sacctmgr_delete(struct draft *draft, struct error *err);

/* Returns the command's record that is the same as `record`. If there is none yet, `record` is added. */
struct association *draft_put(struct draft *draft, const struct association *record);

/* sacctmgr_coordinators.c */

bool coordinators_add(struct draft *draft, struct error *err);
bool coordinators_delete(struct draft *draft, struct error *err);
/* These return the list with the user, or without. They leave the original as it is. */
u32_vector coordinators_with(struct arena *arena, const u32_vector *present, uint32_t uid);
u32_vector coordinators_without(struct arena *arena, const u32_vector *present, const u32_vector *uids);
/* Returns the names of the accounts that list the user as a coordinator, separated by commas. */
const char *coordinators_accounts_of(struct arena *arena, const struct account_listing *listing,
                                     uint32_t uid);

/* sacctmgr_settings.c. Each function applies one setting, or refuses the setting by name. */

/* If the association has no list of its own, QOS+= and QOS-= start from `inherited_qos`. */
bool setting_apply(struct arena *arena, const struct term *term, const char *inherited_qos,
                   struct association *association, struct error *err);
bool setting_apply_to_qos(struct arena *arena, const struct term *term, struct qos *qos, struct error *err);
