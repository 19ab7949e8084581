/* become_user.h: makes a process of the web server run as a given user, for good. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Takes the user's ids, and the groups that the user has on this machine. Only root can become another
 * user. Afterwards, that user cannot read this process's memory, and this process is killed when its
 * parent ends. */
bool identity_assume(uint32_t uid, struct error *err);
