/* audit_accounts.h: describing a command about accounts, users and QOS for the audit trail. */
#pragma once

#include "core/accounting.h"
#include "wire/audit.h"

/* Returns a record for each thing that the command would change, and at least one. The details have only the
 * settings that differ from the present ones, so call this before the command is applied. */
audit_record_vector audit_accounts_describe(struct arena *arena, const struct core *core,
                                            const struct account_command *command);
