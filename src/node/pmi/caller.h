/* caller.h: finds out which user has connected to a loopback port. */
#pragma once

#include <stdbool.h>

/* Whether the other end of the connection belongs to another user. Returns false if the kernel does not
 * say. */
bool caller_is_other_user(int fd);
