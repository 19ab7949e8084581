/* sacctmgr.h: the parts of sacctmgr. A change is worked out here from a listing, and sent as one order. */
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
    /* What to act on. An empty list does not narrow the choice. */
    string_vector accounts, qos, parents;
    u32_vector uids;
    bool tree, own_limits;
    const char *format;
    VECTOR(struct term) settings;
};

/* A change in the making, and the lines that describe it. */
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
/* The association's own list, or else that of the nearest account above it. May be NULL. */
const char *sacctmgr_qos_of(const struct account_listing *listing, const struct association_usage *assoc);

/* sacctmgr_change.c */

bool sacctmgr_add(struct draft *draft, struct error *err);
bool sacctmgr_modify(struct draft *draft, struct error *err);
bool sacctmgr_delete(struct draft *draft, struct error *err);

/* sacctmgr_settings.c: each applies one setting, or refuses it by name. */

/* `inherited_qos` is what QOS+= and QOS-= start from, if the association has no list. */
bool setting_apply(struct arena *arena, const struct term *term, const char *inherited_qos,
                   struct association *association, struct error *err);
bool setting_apply_to_qos(struct arena *arena, const struct term *term, struct qos *qos, struct error *err);
