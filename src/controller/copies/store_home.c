#include "controller/copies/store_home.h"

#include "cluster/cluster_dir.h"
#include "controller/copies/high_water.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/file_identity.h"
#include "os/files.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

struct found_home {
    struct arena *arena;
    struct store_home home;
};

static void take_home(void *context, const struct entry *entry)
{
    struct found_home *found = context;
    found->home = *(const struct store_home *)record_copy(found->arena, entry->type, entry->record);
}

/* It is all zero in a store that has none yet. */
static bool read_home(struct store *store, struct arena *arena, struct store_home *home, struct error *err)
{
    struct found_home found = { arena };
    bool read = store_load_entries(store, &store_home_type, take_home, &found, err);
    *home = found.home;
    return read;
}

static struct store_home home_here(struct arena *arena, const char *dir, uint64_t epoch)
{
    if (!dir)
        return (struct store_home){ 0 };
    char *host = arena_alloc(arena, HOST_NAME_MAX + 1);
    gethostname(host, HOST_NAME_MAX);
    return (struct store_home){ .file_id =
                                    arena_strdup(arena, file_identity(cluster_store_path(arena, dir)).text),
                                .host = host,
                                .dir = dir,
                                .epoch = epoch };
}

static bool commit_home(struct store *store, struct batch *batch, const struct store_home *home,
                        struct error *err)
{
    batch_put_entry(batch, &(struct entry){ &store_home_type, STORE_HOME_KEY, home });
    return store_commit(store, batch, err);
}

bool store_home_save(struct store *store, const char *dir, uint64_t epoch, bool is_stopped, struct error *err)
{
    struct batch batch = { 0 };
    struct store_home home = home_here(&batch.arena, dir, epoch);
    home.is_stopped = is_stopped;
    bool saved = commit_home(store, &batch, &home, err);
    batch_free(&batch);
    return saved;
}

static bool is_home_of(const struct store_home *home, const char *path)
{
    return home->file_id && file_identity_equal(home->file_id, file_identity(path).text);
}

bool store_home_is_original(struct store *store, const char *path)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct store_home home;
    return read_home(store, &arena, &home, &(struct error){ 0 }) && is_home_of(&home, path);
}

/* The file that this store is a copy of, if that can be seen from here. A snapshot of a file system has its
 * inodes. */
static const char *find_original(struct arena *arena, const struct store_home *last, const char *dir)
{
    const char *path = cluster_store_path(arena, last->dir);
    return is_home_of(last, path) && !file_is_same(path, cluster_store_path(arena, dir)) ? path : NULL;
}

static bool has_run_since(const char *original, const struct store_home *copied)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    struct store_home home;
    AUTO_STORE struct store *store = store_open(
        &(struct store_place){ .path = original, .must_exist = true, .networked = true }, &ignored);
    return !store || !read_home(store, &arena, &home, &ignored) || home.epoch != copied->epoch;
}

static const char *moved_note_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/moved-to", dir);
}

static bool check_not_moved(struct arena *arena, const char *dir, struct error *err)
{
    AUTO_BUFFER struct buffer place = { 0 };
    const char *path = moved_note_path(arena, dir);
    return !file_read(path, PATH_MAX, &place, err) ||
           error_set(err, ERR_BUSY,
                     "the cluster in %s has gone on from a copy in %s, so its waiting jobs may have run "
                     "there; use the copy, or if it has run nothing, remove %s",
                     dir, buffer_text(&place), path);
}

/* Sets *is_backup unless the store is in its home, or was moved with nothing lost. */
static bool judge_file(struct arena *arena, const struct store_home *last, const struct store_home *here,
                       bool *is_backup, struct error *err)
{
    const char *original = find_original(arena, last, here->dir);
    if (!original && file_identity_equal(last->file_id, here->file_id))
        return true;
    if (original && daemon_is_running(cluster_controller_pid_path(arena, last->dir), NULL))
        return error_set(err, ERR_BUSY,
                         "%s is a copy of the cluster that is running in %s, and would run its jobs a second "
                         "time; use that one, or stop it first",
                         here->dir, last->dir);
    /* Only the original can show that nothing has happened since, there or in another copy. */
    *is_backup = !last->is_stopped || !original || has_run_since(original, last) ||
                 access(moved_note_path(arena, last->dir), F_OK) == 0;
    return true;
}

bool store_home_check(struct store *store, const struct store_site *site, bool is_behind,
                      struct restore_summary *summary, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *dir = site->is_database ? NULL : site->dir;
    struct store_home last, here = home_here(&arena, dir, site->epoch);
    *summary = (struct restore_summary){ 0 };
    if (!read_home(store, &arena, &last, err))
        return false;
    bool is_backup = last.is_backup;
    if (dir && last.file_id &&
        !(check_not_moved(&arena, dir, err) && judge_file(&arena, &last, &here, &is_backup, err)))
        return false;
    if (!is_backup && !is_behind)
        return true;
    struct batch batch = { 0 };
    bool restored =
        restore_plan(store, clock_wall_ms(), high_water_restored_id(site->dir), &batch, summary, err) &&
        commit_home(store, &batch, &here, err);
    batch_free(&batch);
    if (restored)
        high_water_note_restored_id(site->dir, summary->next_id);
    return restored;
}

bool store_home_claim(struct store *store, const struct store_site *site, bool is_only_looking,
                      struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct store_home last;
    if (site->is_database)
        return true;
    if (!read_home(store, &arena, &last, err))
        return false;
    bool is_copy = last.file_id && find_original(&arena, &last, site->dir);
    if (is_copy && is_only_looking)
        return true;
    return (!is_copy || file_replace(moved_note_path(&arena, last.dir),
                                     (struct bytes){ site->dir, strlen(site->dir) }, 0600, err)) &&
           store_home_save(store, site->dir, site->epoch, false, err);
}
