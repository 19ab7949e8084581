/* rota-store backup|restore DIR CONFIG FILE, where CONFIG may be empty. `rota backup` and `rota restore` run
 * it. */
#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "cluster/config_file.h"
#include "controller/controller.h"
#include "controller/copies/high_water.h"
#include "controller/copies/store_home.h"
#include "os/daemon.h"
#include "os/file_identity.h"
#include "os/files.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A backup is closed to other readers while it is open, so it is safe on any file system. */
static struct store *open_file(const char *path, bool must_exist, struct error *err)
{
    return store_open(&(struct store_place){ .path = path, .must_exist = must_exist, .networked = true },
                      err);
}

static bool back_up(struct store_place place, const char *file, struct error *err)
{
    place.must_exist = true;
    AUTO_STORE struct store *from = store_open(&place, err);
    AUTO_STORE struct store *to = from ? open_file(file, false, err) : NULL;
    return to && store_copy(from, to, &(uint64_t){ 0 }, err);
}

/* Left in place, the file would run its jobs a second time if a controller were ever started on it. */
static bool retire(const char *path, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *retired = arena_printf(&arena, "%s.moved", path);
    rename(arena_printf(&arena, "%s-wal", path), arena_printf(&arena, "%s-wal", retired));
    if (rename(path, retired) < 0)
        return error_errno(err, "cannot rename %s", path);
    printf("Nothing was lost, so the cluster goes on as it was. The file is now %s.\n", retired);
    return true;
}

/* Whether the file is the store of a stopped cluster, which then only changes its engine. */
static bool is_move(const struct store_place *place, struct store *from, const char *file)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (!place->url || file_is_same(file, place->path))
        return place->url;
    return store_home_is_original(from, file) &&
           !daemon_is_running(cluster_controller_pid_path(&arena, dirname(arena_strdup(&arena, file))), NULL);
}

static bool copy_in(const char *dir, const struct store_place *place, const char *file, bool *moves,
                    struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_STORE struct store *from = open_file(file, true, err);
    AUTO_STORE struct store *to = from ? store_open(place, err) : NULL;
    uint64_t row_count, epoch;
    if (!to || !store_copy(from, to, &row_count, err) || !store_lead(to, &epoch, err))
        return false;
    printf("Restored %" PRIu64 " records into %s.\n", row_count, store_name(to));
    high_water_clear(dir);
    *moves = is_move(place, from, file);
    if (*moves)
        return store_home_save(to, NULL, epoch, true, err);
    struct restore_summary summary;
    if (!store_home_check(to, &(struct store_site){ dir, place->url, epoch }, false, &summary, err))
        return false;
    string_vector lines = restore_describe(&summary, &arena);
    vector_each (line, &lines)
        puts(*line);
    return true;
}

static bool restore(const char *dir, const struct store_place *place, const char *file, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    bool moves;
    if (!daemon_claim_pid_file(cluster_controller_pid_path(&arena, dir), err))
        return error_set(err, ERR_BUSY, "a controller is running in %s; stop it with `rota down` first", dir);
    if (file_is_same(file, place->path) && !place->url)
        return error_set(err, ERR_INVALID,
                         "%s is this cluster's store already; to move it, set StateDatabase", file);
    return copy_in(dir, place, file, &moves, err) && (!moves || retire(file, err));
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: rota-store backup|restore DIR CONFIG FILE; use `rota backup` or `rota restore`\n",
              stderr);
        return 2;
    }
    umask(077);
    const char *verb = argv[1], *dir = argv[2], *file = argv[4];
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct config *config = config_file_load(*argv[3] ? argv[3] : NULL, &err);
    struct store_place place = { config ? config->database_url : NULL, cluster_store_path(&arena, dir),
                                 .networked = folder_is_networked(dir) };
    bool done = config &&
                (text_equal(verb, "backup") ? back_up(place, file, &err) : restore(dir, &place, file, &err));
    if (!done)
        fprintf(stderr, "rota %s: error: %s\n", verb, err.text);
    config_free(config);
    return !done;
}
