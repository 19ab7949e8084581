/* sacctmgr_audit.h: `sacctmgr show transactions` and `show event`, which read the audit trail. */
#pragma once

#include "cli/slurm/accounting/sacct_style.h"
#include "cli/slurm/listing/table.h"

/* Returns whether the command, whose verb is its first word, is one of the two. */
bool sacctmgr_audit_is_asked(const string_vector *words);
bool sacctmgr_audit_show(const struct listing_options *options, const string_vector *words,
                         struct error *err);

extern const struct field_table sacctmgr_event_fields, sacctmgr_transaction_fields;
