/* membership.h: decides which account and QOS a job may name. On a cluster that defines none, any name is
 * accepted as a label. */
#pragma once

#include "core/policy/ledger.h"
#include "model/job_spec.h"

/* Fills in the user's default account and QOS, and checks that the job may use both. `default_partition`
 * is where a job that names none will run, and may be NULL. */
bool membership_settle(const struct ledger *ledger, bool members_only, const char *default_partition,
                       struct job_spec *spec, struct arena *arena, struct error *err);
/* Returns whether the job's owner is root, or is a defined member of the job's account. Only then may the job
 * use a partition or reservation that is restricted to that account. */
bool membership_holds(const struct ledger *ledger, const struct job_spec *spec);
