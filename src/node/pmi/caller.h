/* caller.h: who has connected to a loopback port. */
#pragma once

#include <stdbool.h>

/* Whether the other end is another user's. False if the kernel does not say. */
bool caller_is_other_user(int fd);
