/* spool.h: the folder through which an agent finds its runs again after a crash.
 *
 * Each shepherd has a record there, and holds a lock on it for as long as it lives. A record has two parts,
 * with one writer each: the agent's assignment and the shepherd's progress. They tell a run's fate:
 *
 *     locked                   its shepherd lives, and will dial the agent
 *     free, no progress        it never started, and now never will
 *     free, progress, no exit  its shepherd was killed
 *     free, an exit            it has ended
 *
 * Nothing is synced, since a machine that loses its cache loses its jobs too. A record takes all of its room
 * when it is made, so a full disk loses no job's exit.
 *
 * After the two parts come slots, where the shepherd keeps the ends of steps until they are acknowledged. */
#pragma once

#include "base/text.h"
#include "wire/agent_messages.h"
#include "wire/message.h"
#include "wire/shepherd_messages.h"

#define SHEPHERD_PROGRAM "rota-shepherd"

/* A shepherd is started as `rota-shepherd DIR NODE RECORD_NAME`, with these open. */
enum {
    SHEPHERD_AGENT_FD = 3,
    SHEPHERD_RECORD_FD = 4,
};

typedef VECTOR(struct run_progress) run_progress_vector;

struct spool {
    const char *cluster_dir; /* Absolute. */
    const char *node;
    const char *path, *socket_path;
    /* No copy of the spool, and no later one in its place, has this id. The names of records, the marks of
     * processes and the names of cgroups are made from it. */
    const char *id;
    struct short_text id_file;
};

struct spool spool_locate(struct arena *arena, const char *cluster_dir, const char *node);
/* For a shepherd: sets the id from the name of its record. */
void spool_take_id(struct spool *spool, struct arena *arena, const char *record_name);
/* Makes the folder if need be, and sets its id. Returns text that differs for every spool ever made, but that
 * a copy shares, or NULL. */
const char *spool_prepare(struct spool *spool, struct arena *arena, struct error *err);
/* Whether the folder has been removed or replaced since then. */
bool spool_is_gone(const struct spool *spool);
string_vector spool_record_names(const struct spool *spool, struct arena *arena);
/* Whether the record came with a copy of another spool, so that its processes are not this agent's. */
bool spool_record_is_copy(const struct spool *spool, const char *name);
/* Where the shepherd with that record keeps its copy of a script. */
const char *spool_script_path(const struct spool *spool, struct arena *arena, const char *name);
/* Where a run's shepherd listens, and sends MSG_USAGE_SNAPSHOT to whoever connects. */
const char *spool_inquiry_folder(const struct spool *spool, struct arena *arena);
const char *spool_inquiry_path(const struct spool *spool, struct arena *arena, struct run_id run);
/* A NAME=VALUE for a run's environment, by which its processes are known if their shepherd is killed. */
const char *spool_run_mark(struct arena *arena, const char *name, struct run_id run);

/* These two return a descriptor, or -1. Each has a lock of its own to take. */
int spool_record_create(const struct spool *spool, struct short_text *name, struct error *err);
int spool_record_open(const struct spool *spool, const char *name, struct error *err);
void spool_record_remove(const struct spool *spool, const char *name); /* The script too. */
/* False if another descriptor has the lock. */
bool spool_record_lock(int fd);

/* Also erases the progress. NULL leaves the record empty. */
bool spool_write_assignment(int fd, const struct run_assignment *assignment, struct error *err);
bool spool_write_progress(int fd, const struct run_progress *progress, struct error *err);
/* An `end` with no exit empties the slot. */
bool spool_write_step_end(int fd, size_t slot, const struct run_progress *end, struct error *err);
/* NULL if there is none. Read the progress only with the lock, when nobody can be writing it. */
const struct run_assignment *spool_read_assignment(int fd, struct arena *arena);
const struct run_progress *spool_read_progress(int fd, struct arena *arena);
run_progress_vector spool_read_step_ends(int fd, struct arena *arena);

/* Keeps the frame of a run's launch beside its record, for a controller that was restored from an older
 * backup. */
void spool_write_launch(const struct spool *spool, const char *name, struct bytes frame);
const struct launch *spool_read_launch(const struct spool *spool, const char *name,
                                       struct arena *arena); /* Or NULL. */
