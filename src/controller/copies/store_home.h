/* store_home.h: telling a cluster's own store from a copy of it.
 *
 * The store records the file and folder in which it was last used. One that is found anywhere else has been
 * moved or copied. It is taken as moved only if nothing can have happened to the cluster since, and otherwise
 * as a backup. */
#pragma once

#include "controller/copies/restore.h"
#include "wire/restore_messages.h"

/* Where and when this process leads a store. */
struct store_site {
    const char *dir; /* The cluster's folder. */
    bool is_database;
    uint64_t epoch;
};

/* Refuses the copy of a cluster that is running. If the store proves to be a backup, it is restored, and
 * `summary` has a next id. `is_behind` says that the cluster is known to have come further than the store. */
bool store_home_check(struct store *store, const struct store_site *site, bool is_behind,
                      struct restore_summary *summary, struct error *err);
/* Makes the folder the home of a store that has passed that check. If the store is a copy, its original can
 * no longer start, so call this only when nothing else can fail. A controller that is only looking leaves a
 * copy as a copy. */
bool store_home_claim(struct store *store, const struct store_site *site, bool is_only_looking,
                      struct error *err);
/* Records the home without asking any questions. */
bool store_home_save(struct store *store, const char *dir, uint64_t epoch, bool is_stopped,
                     struct error *err);
/* Whether the SQLite file is the very one that its cluster last ran on, and so lacks nothing. */
bool store_home_is_original(struct store *store, const char *path);
