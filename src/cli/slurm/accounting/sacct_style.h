/* sacct_style.h: the options and tables that sacctmgr, sshare and sreport share. */
#pragma once

#include "cli/slurm/listing/listing.h"
#include "cli/slurm/terms.h"
#include "wire/policy_requests.h"

/* Its target starts with a struct listing_options. */
extern const struct option_table sacct_style_option_table;

/* Appends the titles, unless the options leave them out, and readies the layout for rows. */
bool sacct_style_begin(const struct listing_options *options, struct arena *arena,
                       const struct field_table *table, const char *format, struct layout *layout,
                       struct buffer *out, struct error *err);
struct account_listing *sacct_style_fetch_accounts(struct client *client, struct view *view,
                                                   struct error *err);
/* The account itself, or a user in it. NULL if there is none. */
const struct association_usage *association_usage_find(const struct account_listing *listing,
                                                       const char *account, struct maybe uid);
/* The account above it, or NULL for the root. */
const struct association_usage *association_usage_parent(const struct account_listing *listing,
                                                         const struct association_usage *assoc);
/* Its account's name, set in by its depth in the tree. */
struct value association_usage_indented(const struct row *row, const struct account_listing *listing,
                                        const struct association_usage *assoc);
