/* users.h: names of users and groups. A lookup may wait on a directory server, so keep it off event loops. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* One that has no name gives its number. */
const char *user_name(struct arena *arena, uint32_t uid);
const char *group_name(struct arena *arena, uint32_t gid);
/* Each takes a name or a number. */
bool user_find(const char *name, uint32_t *uid);
bool group_find(const char *name, uint32_t *gid);
