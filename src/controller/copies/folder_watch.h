/* folder_watch.h: ending a controller whose folder has gone.
 *
 * It could record nothing more, and it would keep its port and its nodes from the next cluster there. */
#pragma once

struct event_base;
struct folder_watch;

/* `store_path` is NULL for PostgreSQL. When either has gone the process exits, as in a crash, touching no
 * file. */
struct folder_watch *folder_watch_new(struct event_base *base, const char *pid_path, const char *store_path);
void folder_watch_free(struct folder_watch *watch); /* Accepts NULL. */
