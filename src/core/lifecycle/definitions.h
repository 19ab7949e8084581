/* definitions.h: looking up one account, association or QOS. A result is valid only until the next event. */
#pragma once

#include "core/accounting.h"

/* These two return NULL for what nobody has defined. */
const struct association *core_find_association(const struct core *core, const struct association *like);
const struct qos *core_find_qos(const struct core *core, const char *name);
/* Returns whether the user coordinates this account, or one above it. The account may be NULL. */
bool core_user_coordinates(const struct core *core, uint32_t uid, const char *account);
