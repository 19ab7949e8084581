/* sacctmgr.h: connects the parts of sacctmgr. sacctmgr fetches a listing of the accounts, works out a change
 * from the listing, and sends the change to the controller as one command. */
#pragma once

#include "cli/slurm/accounting/sacct_style.h"

enum subject {
    SUBJECT_ACCOUNT,
    SUBJECT_USER,
    SUBJECT_ASSOCIATION,
    SUBJECT_QOS,
    SUBJECT_CLUSTER,
    SUBJECT_TRES,
};

struct sacctmgr {
    struct listing_options shared;
    bool immediate, readonly, quiet, with_associations;

    const struct verb *verb;
    enum subject subject;
    /* These lists choose what to act on. An empty list does not narrow the choice. */
    string_vector accounts, qos, parents;
    u32_vector uids;
    bool tree, own_limits;
    const char *format;
    VECTOR(struct term) settings;
};

/* A change that is being built, and the lines of output that describe the change. */
struct draft {
    const struct sacctmgr *asked;
    const struct account_listing *listing;
    struct view *view;
    struct account_command command;
    struct buffer text;
};

/* sacctmgr.c */

bool sacctmgr_chooses(const struct sacctmgr *asked, const struct association_usage *assoc);
bool sacctmgr_chooses_qos(const struct sacctmgr *asked, const struct qos *qos);

/* sacctmgr_show.c */

bool sacctmgr_show(const struct sacctmgr *asked, const struct account_listing *listing, struct view *view,
                   struct error *err);
/* Returns the association's own list of QOS names, or else the list of the nearest account above it. Returns
 * NULL if none of them has a list. */
const char *sacctmgr_qos_of(const struct account_listing *listing, const struct association_usage *assoc);

/* sacctmgr_change.c */

bool sacctmgr_add(struct draft *draft, struct error *err);
bool sacctmgr_modify(struct draft *draft, struct error *err);
bool sacctmgr_delete(struct draft *draft, struct error *err);

/* sacctmgr_settings.c. Each function applies one setting, or refuses the setting by name. */

/* If the association has no list of its own, QOS+= and QOS-= start from `inherited_qos`. */
bool setting_apply(struct arena *arena, const struct term *term, const char *inherited_qos,
                   struct association *association, struct error *err);
bool setting_apply_to_qos(struct arena *arena, const struct term *term, struct qos *qos, struct error *err);
