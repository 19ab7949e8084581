/* sacct_style.h: provides the options, the table layout and the tree of associations that sacctmgr, sshare
 * and sreport share. Their tables look like sacct's. */
#pragma once

#include "cli/slurm/listing/listing.h"
#include "cli/slurm/terms.h"
#include "wire/policy_requests.h"

/* The target of this table must start with a struct listing_options. */
extern const struct option_table sacct_style_option_table;

/* Appends the titles, unless the options leave them out, and readies the layout for rows. */
bool sacct_style_begin(const struct listing_options *options, struct arena *arena,
                       const struct field_table *table, const char *format, struct layout *layout,
                       struct buffer *out, struct error *err);
struct account_listing *sacct_style_fetch_accounts(struct client *client, struct view *view,
                                                   struct error *err);
/* Finds the association of a user in an account, or of the account itself if `uid` is unset. Returns NULL if
 * there is none. */
const struct association_usage *association_usage_find(const struct account_listing *listing,
                                                       const char *account, struct maybe uid);
/* Returns the account directly above the association, or NULL for the root account. */
const struct association_usage *association_usage_parent(const struct account_listing *listing,
                                                         const struct association_usage *assoc);
/* Returns the name of the association's account, indented by the association's depth in the tree. */
struct value association_usage_indented(const struct row *row, const struct account_listing *listing,
                                        const struct association_usage *assoc);
/* Finds the association that has the record's account, user and partition, or returns NULL. */
const struct association_usage *association_usage_of(const struct account_listing *listing,
                                                     const struct association *record);
struct value association_shares(const struct association *record);
/* Formats the quotas of one key, such as GrpTRESMins, as "cpu=600,mem=1G". */
const char *sacct_style_resources(struct arena *arena, const quota_vector *quotas, enum quota_scope scope,
                                  bool in_minutes);
/* Returns the types of the cluster's GPUs, each once. */
string_vector sacct_style_gpu_types(struct arena *arena, const struct cluster_page *cluster);
