/* The log starts over only at a commit that finds the whole log copied, and a background thread never catches
 * up with constant commits. So the thread first copies the bulk of the log, and then what was written
 * meanwhile. The writer itself copies the little that is left. */
#include "store/engines/sqlite_checkpoints.h"

enum {
    MIN_PAGES = 1000,
    MAX_PAGES = 16000, /* With a log this long, commits wait for the copying. */
    BACKGROUND_ROUNDS = 2,
};

/* A failure here loses nothing, since the log stays, and the writer's own checkpoint tries again. */
static void *copy_log(void *context)
{
    const struct checkpoints *checkpoints = context;
    sqlite3 *db;
    sqlite3_file *file;
    if (sqlite3_open_v2(checkpoints->path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ==
        SQLITE_OK) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        /* The file is synced here. SQLite itself syncs only after the checkpoint that catches up, which would
         * leave that wait to the writer. */
        if (sqlite3_exec(db, "PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL) ==
                SQLITE_OK &&
            sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK)
            file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
    }
    sqlite3_close(db);
    return NULL;
}

static int on_commit(void *context, sqlite3 *db, const char *schema, int log_pages)
{
    struct checkpoints *checkpoints = context;
    bool was_copying = checkpoints->copying;
    checkpoints->copying = was_copying && pthread_tryjoin_np(checkpoints->copier, NULL) != 0;
    if (log_pages < MIN_PAGES) {
        checkpoints->rounds = 0;
    } else if (log_pages >= MAX_PAGES ||
               (checkpoints->rounds >= BACKGROUND_ROUNDS && !checkpoints->copying)) {
        checkpoints_await(checkpoints);
        sqlite3_wal_checkpoint_v2(db, schema, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
        checkpoints->rounds = 0;
    } else if (!was_copying) {
        /* A round begins only after a commit that no earlier round can have copied. The reason is that in
         * some releases of SQLite, a checkpoint loses pages if it begins while the log is starting over. */
        checkpoints->copying = thread_start(&checkpoints->copier, copy_log, checkpoints);
        checkpoints->rounds++;
    }
    return SQLITE_OK;
}

void checkpoints_take_over(struct checkpoints *checkpoints, sqlite3 *db)
{
    checkpoints->path = sqlite3_db_filename(db, "main");
    sqlite3_wal_hook(db, on_commit, checkpoints);
}

void checkpoints_await(struct checkpoints *checkpoints)
{
    if (checkpoints->copying)
        pthread_join(checkpoints->copier, NULL);
    checkpoints->copying = false;
}
