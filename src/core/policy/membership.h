/* membership.h: which account and QOS a job may name. On a cluster that defines none, any name is a label. */
#pragma once

#include "core/policy/ledger.h"
#include "model/job_spec.h"

/* Fills in the user's default account and QOS, and checks that the job may have both. */
bool membership_settle(const struct ledger *ledger, bool members_only, struct job_spec *spec,
                       struct arena *arena, struct error *err);
/* Whether the job's owner is root, or is listed in the job's account. Only then does the account open
 * anything that is kept for it. */
bool membership_holds(const struct ledger *ledger, const struct job_spec *spec);
