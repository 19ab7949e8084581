/* folder_watch.h: ending a controller whose folder has gone, and keeping the high-water mark there.
 *
 * Such a controller could record nothing more, and it would keep its port and its nodes from the next cluster
 * there. */
#pragma once

#include "controller/copies/high_water.h"

struct event_base;
struct folder_watch;

/* `store_path` is NULL for PostgreSQL. If the folder or the store's file disappears, the process exits at
 * once and touches no file. */
struct folder_watch *folder_watch_new(struct event_base *base, const struct high_water *mark,
                                      const char *store_path);
/* The event must be in the store already. */
void folder_watch_note_event(struct folder_watch *watch, uint64_t event);
void folder_watch_free(struct folder_watch *watch); /* Accepts NULL. */
