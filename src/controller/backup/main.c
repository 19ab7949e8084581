/* rota-store backup|restore DIR CONFIG FILE, where CONFIG may be empty. `rota backup` and `rota restore` run
 * it. */
#include "base/text.h"
#include "controller/controller.h"
#include "os/daemon.h"
#include "os/files.h"
#include "wire/cluster_dir.h"
#include "wire/config_file.h"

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

static bool copy_in(const struct store_place *place, const char *file, struct error *err)
{
    AUTO_STORE struct store *from = open_file(file, true, err);
    AUTO_STORE struct store *to = from ? store_open(place, err) : NULL;
    uint64_t row_count;
    if (!to || !store_copy(from, to, &row_count, err))
        return false;
    printf("Restored %" PRIu64 " records into %s.\n", row_count, store_name(to));
    return true;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool restore(const char *dir, const struct store_place *place, const char *file, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (!daemon_claim_pid_file(cluster_controller_pid_path(&arena, dir), err))
        return error_set(err, ERR_BUSY, "a controller is running in %s; stop it with `rota down` first", dir);
    bool moves = is_same_file(file, place->path);
    if (moves && !place->url)
        return error_set(err, ERR_INVALID,
                         "%s is this cluster's store already; to move it, set StateDatabase", file);
    if (!copy_in(place, file, err))
        return false;
    /* Left in place, it would run its jobs a second time if StateDatabase were ever removed. */
    if (!moves)
        return true;
    const char *retired = arena_printf(&arena, "%s.moved", place->path);
    rename(arena_printf(&arena, "%s-wal", place->path), arena_printf(&arena, "%s-wal", retired));
    return rename(place->path, retired) == 0 || error_errno(err, "cannot rename %s", place->path);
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
    struct store_place place = { config ? config->database_url : NULL,
                                 arena_printf(&arena, "%s/rota.db", dir),
                                 .networked = folder_is_networked(dir) };
    bool done = config &&
                (text_equal(verb, "backup") ? back_up(place, file, &err) : restore(dir, &place, file, &err));
    if (!done)
        fprintf(stderr, "rota %s: error: %s\n", verb, err.text);
    config_free(config);
    return !done;
}
