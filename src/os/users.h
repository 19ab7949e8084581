/* users.h: converting between the names and the ids of users and groups. A lookup may wait for a directory
 * server, so never do one on an event loop. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* For an id that has no name, these two return the id as text. */
const char *user_name(struct arena *arena, uint32_t uid);
const char *group_name(struct arena *arena, uint32_t gid);
/* Returns NULL for an id that has no entry. */
const char *user_home(struct arena *arena, uint32_t uid);
/* These two accept a name or a number. */
bool user_find(const char *name, uint32_t *uid);
bool group_find(const char *name, uint32_t *gid);
