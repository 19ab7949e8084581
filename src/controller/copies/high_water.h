/* high_water.h: how far a cluster has come, kept outside its store.
 *
 * A store that was overwritten with an older copy of itself, or loaded from a database dump, looks whole from
 * the inside. The mark is the name of an empty file, so copying an old folder over this one leaves it there.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct high_water {
    const char *dir, *cluster_id;
    uint64_t epoch, event; /* The last event that is in the store. */
};

/* Whether the folder has a mark beyond this one. */
bool high_water_was_passed(const struct high_water *mark);
/* Makes it the folder's only mark. */
void high_water_set(const struct high_water *mark);
void high_water_raise(struct high_water *mark, uint64_t event);
void high_water_clear(const char *dir);

/* The id from which jobs went on after the folder's last restore, or 0. The next restore must pass it,
 * whichever backup that restore is from. */
uint64_t high_water_restored_id(const char *dir);
void high_water_note_restored_id(const char *dir, uint64_t id);
