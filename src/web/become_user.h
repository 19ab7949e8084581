/* identity.h: becoming a user, for good. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Takes the user's ids, and the groups that this machine gives them. Only root can become another user.
 * Afterwards that user cannot read this process's memory, and it ends with its parent. */
bool identity_assume(uint32_t uid, struct error *err);
