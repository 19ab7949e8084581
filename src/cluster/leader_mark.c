/* The mark is a symbolic link to the epoch, which appears whole and needs no room on a full disk. */
#include "cluster/leader_mark.h"

#include "base/number.h"
#include "base/text.h"
#include "cluster/cluster_dir.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEADING "leading"
#define SUPERSEDED "superseded"

static const char *local_path(struct arena *arena, const char *dir, const char *name)
{
    return arena_printf(arena, "%s/%s", cluster_local_dir(arena, dir), name);
}

const char *leader_mark_relay_path(struct arena *arena, const char *dir)
{
    return local_path(arena, dir, "relay.sock");
}

void leader_mark_clear(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    /* In this order, the agent cannot turn the one into the other between the two. */
    unlink(local_path(&arena, dir, LEADING));
    unlink(local_path(&arena, dir, SUPERSEDED));
}

void leader_mark_set(const char *dir, uint64_t epoch)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *path = local_path(&arena, dir, LEADING);
    /* Without the mark, commands here only wait for a hung leader as they do for a sole controller. */
    if (symlink(short_text_printf("%" PRIu64, epoch).text, path) < 0)
        unlink(path);
}

void leader_mark_supersede(const char *dir, uint64_t epoch)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *path = local_path(&arena, dir, LEADING);
    struct short_text target = { "" };
    int64_t marked;
    if (readlink(path, target.text, sizeof target.text - 1) > 0 && number_parse_i64(target.text, &marked) &&
        (uint64_t)marked < epoch)
        rename(path, local_path(&arena, dir, SUPERSEDED));
}

bool leader_mark_is_superseded(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    return lstat(local_path(&arena, dir, SUPERSEDED), &(struct stat){ 0 }) == 0;
}
