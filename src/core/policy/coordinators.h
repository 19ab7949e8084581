/* coordinators.h: decides what an account's coordinators may do. They manage the users and the accounts below
 * their account, within the limits that an operator has given it. */
#pragma once

#include "core/policy/ledger.h"

/* Returns whether the user coordinates this account, or one above it. */
bool coordinators_include(const struct ledger *ledger, const char *account, uint32_t uid);
/* Checks a command from a user who is not an operator. `after` has the definitions with the command applied,
 * and its tree must be sound. */
bool coordinators_check(const struct ledger *before, const struct ledger *after,
                        const struct account_command *command, uint32_t uid, struct error *err);
