#include "controller/copies/high_water.h"

#include "base/number.h"
#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "os/files.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *prefix_of(struct arena *arena, const char *dir, const char *cluster_id)
{
    return arena_printf(arena, "%s/reached-%s", cluster_local_dir(arena, dir), cluster_id);
}

/* The numbers have a fixed width, so a cluster's marks sort as text. */
static const char *path_of(struct arena *arena, const struct high_water *mark)
{
    return arena_printf(arena, "%s-%016" PRIx64 "-%016" PRIx64, prefix_of(arena, mark->dir, mark->cluster_id),
                        mark->epoch, mark->event);
}

static string_vector list_marks(struct arena *arena, const char *dir, const char *cluster_id)
{
    string_vector paths = { 0 };
    const char *local = cluster_local_dir(arena, dir), *prefix = prefix_of(arena, dir, cluster_id);
    DIR *folder = opendir(local);
    if (!folder)
        return paths;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *path = arena_printf(arena, "%s/%s", local, entry->d_name);
        if (text_after(path, prefix))
            arena_push(arena, &paths, path);
    }
    closedir(folder);
    return paths;
}

bool high_water_was_passed(const struct high_water *mark)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector paths = list_marks(&arena, mark->dir, mark->cluster_id);
    vector_each (path, &paths) {
        if (strcmp(*path, path_of(&arena, mark)) > 0)
            return true;
    }
    return false;
}

static void remove_marks_but(const char *dir, const char *kept)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector paths = list_marks(&arena, dir, "");
    vector_each (path, &paths) {
        if (!text_equal(*path, kept))
            unlink(*path);
    }
}

void high_water_clear(const char *dir)
{
    remove_marks_but(dir, NULL);
}

/* A mark that cannot be written must not keep a cluster from running, so failures are passed over. */
void high_water_set(const struct high_water *mark)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *own = path_of(&arena, mark);
    mknod(own, S_IFREG | 0600, 0);
    remove_marks_but(mark->dir, own);
}

void high_water_raise(struct high_water *mark, uint64_t event)
{
    if (event <= mark->event)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    const char *earlier = path_of(&arena, mark);
    mark->event = event;
    if (rename(earlier, path_of(&arena, mark)) < 0)
        high_water_set(mark);
}

static const char *restored_id_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/restored-id", dir);
}

uint64_t high_water_restored_id(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer text = { 0 };
    uint64_t id;
    bool has_id =
        file_read(restored_id_path(&arena, dir), sizeof(struct short_text), &text, &(struct error){ 0 }) &&
        number_parse_u64(buffer_text(&text), &id);
    return has_id ? id : 0;
}

void high_water_note_restored_id(const char *dir, uint64_t id)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct short_text text = short_text_printf("%" PRIu64, id);
    file_replace(restored_id_path(&arena, dir), (struct bytes){ text.text, strlen(text.text) }, 0600,
                 &(struct error){ 0 });
}
