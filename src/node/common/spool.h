/* spool.h: the spool is the folder through which an agent finds its runs again after a crash.
 *
 * Each shepherd has a record file there, and holds a lock on the record for as long as the shepherd lives. A
 * record has two parts, with one writer each: the agent writes the assignment, and the shepherd writes the
 * progress. The lock and the progress together say what became of a run:
 *
 *     locked                       the shepherd is alive, and will connect to the agent
 *     unlocked, no progress        the run never started, and now never will
 *     unlocked, progress, no exit  the shepherd was killed
 *     unlocked, an exit            the run has ended
 *
 * Nothing is synced, because a machine that loses its page cache loses its jobs too. A record is given its
 * full size when it is made, so a full disk cannot lose a job's exit.
 *
 * After the two parts come slots, where the shepherd keeps the ends of steps until the controller has
 * acknowledged them. */
#pragma once

#include "base/text.h"
#include "wire/agent_messages.h"
#include "wire/message.h"
#include "wire/shepherd_messages.h"

#define SHEPHERD_PROGRAM "rota-shepherd"

/* A shepherd is started as `rota-shepherd DIR NODE RECORD_NAME`, with these descriptors open. */
enum {
    SHEPHERD_AGENT_FD = 3,
    SHEPHERD_RECORD_FD = 4,
};

typedef VECTOR(struct run_progress) run_progress_vector;

struct spool {
    const char *cluster_dir; /* An absolute path. */
    const char *node;
    const char *path, *socket_path;
    /* Neither a copy of the spool nor a later spool in the same place has this id. The names of records, the
     * marks of processes and the names of cgroups are made from the id. */
    const char *id;
    struct short_text id_file;
};

struct spool spool_locate(struct arena *arena, const char *cluster_dir, const char *node);
/* Sets the spool's id from the name of a record. A shepherd learns the id in this way. */
void spool_take_id(struct spool *spool, struct arena *arena, const char *record_name);
/* Makes the folder if it is missing, and sets the spool's id. Returns text that differs for every spool ever
 * made but is the same in a copy of the spool. Returns NULL on failure. */
const char *spool_prepare(struct spool *spool, struct arena *arena, struct error *err);
/* Whether the folder has been removed or replaced since spool_prepare. */
bool spool_is_gone(const struct spool *spool);
string_vector spool_record_names(const struct spool *spool, struct arena *arena);
/* Whether the record came with a copy of another spool, so that its processes are not this agent's. */
bool spool_record_is_copy(const struct spool *spool, const char *name);
/* Returns the path at which the shepherd with the named record keeps its copy of a batch script. */
const char *spool_script_path(const struct spool *spool, struct arena *arena, const char *name);
/* A run's shepherd listens on a socket in the inquiry folder, and sends MSG_USAGE_SNAPSHOT to whoever
 * connects. */
const char *spool_inquiry_folder(const struct spool *spool, struct arena *arena);
const char *spool_inquiry_path(const struct spool *spool, struct arena *arena, struct run_id run);
/* Returns the run's mark: a NAME=VALUE for its environment, by which its processes can be found if their
 * shepherd is killed. */
const char *spool_run_mark(struct arena *arena, const char *name, struct run_id run);

/* These two functions return a descriptor, or -1. Each descriptor is a separate open file, and so competes
 * with the others for the lock. */
int spool_record_create(const struct spool *spool, struct short_text *name, struct error *err);
int spool_record_open(const struct spool *spool, const char *name, struct error *err);
/* Removes the record, with the script and the launch that are kept beside it. */
void spool_record_remove(const struct spool *spool, const char *name);
/* Takes the record's lock without waiting. Returns false if another descriptor has the lock. */
bool spool_record_lock(int fd);

/* Writes the assignment and erases the progress. A NULL assignment leaves the record empty. */
bool spool_write_assignment(int fd, const struct run_assignment *assignment, struct error *err);
bool spool_write_progress(int fd, const struct run_progress *progress, struct error *err);
/* An `end` with no exit empties the slot. */
bool spool_write_step_end(int fd, size_t slot, const struct run_progress *end, struct error *err);
/* These functions return NULL if the part is empty. Read the progress only while holding the lock, when no
 * shepherd can be writing it. */
const struct run_assignment *spool_read_assignment(int fd, struct arena *arena);
const struct run_progress *spool_read_progress(int fd, struct arena *arena);
run_progress_vector spool_read_step_ends(int fd, struct arena *arena);

/* Keeps the frame of a run's launch beside its record. A controller that was restored from an older backup
 * asks for the launch, in order to learn of the job. */
void spool_write_launch(const struct spool *spool, const char *name, struct bytes frame);
/* Returns NULL if no launch was kept. */
const struct launch *spool_read_launch(const struct spool *spool, const char *name, struct arena *arena);
