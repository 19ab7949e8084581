#include "controller/copies/high_water.h"

#include "base/text.h"
#include "cluster/cluster_dir.h"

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

void high_water_clear(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector paths = list_marks(&arena, dir, "");
    vector_each (path, &paths)
        unlink(*path);
}

/* A mark that cannot be written must not keep a cluster from running, so failures are passed over. */
void high_water_set(const struct high_water *mark)
{
    AUTO_ARENA struct arena arena = { 0 };
    high_water_clear(mark->dir);
    mknod(path_of(&arena, mark), S_IFREG | 0600, 0);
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
