#include "os/user_groups.h"

#include "os/clock.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

enum {
    ANSWER_LIFETIME_MS = 60 * 1000,
    MAX_GROUPS = 65536,
    ENTRY_BYTES = 16 * 1024,
};

static uint64_t files_version(void)
{
    static const char *const paths[] = { "/etc/passwd", "/etc/group" };
    uint64_t version = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat file = { 0 };
        stat(paths[i], &file);
        const uint64_t parts[] = { file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_ctim.tv_sec,
                                   (uint64_t)file.st_ctim.tv_nsec };
        for (size_t k = 0; k < COUNT_OF(parts); k++)
            version = version * UINT64_C(1099511628211) + parts[k];
    }
    return version;
}

struct user_groups user_groups_look_up(uint32_t uid)
{
    /* The files' version is read first, so that a change during the lookup makes the result stale. */
    struct user_groups groups = { uid, .looked_up_ms = clock_steady_ms(), .files_version = files_version() };
    struct passwd entry, *found = NULL;
    char space[ENTRY_BYTES];
    getpwuid_r(uid, &entry, space, sizeof space, &found);
    if (!found)
        return groups;
    int count = MAX_GROUPS;
    AUTO_FREE gid_t *gids = xmalloc(MAX_GROUPS * sizeof *gids);
    vector_push(&groups.gids, entry.pw_gid);
    count = getgrouplist(entry.pw_name, entry.pw_gid, gids, &count);
    for (int i = 0; i < count; i++) {
        if (gids[i] != entry.pw_gid)
            vector_push(&groups.gids, gids[i]);
    }
    return groups;
}

bool user_groups_are_current(const struct user_groups *groups)
{
    return groups->looked_up_ms && clock_steady_ms() - groups->looked_up_ms < ANSWER_LIFETIME_MS &&
           groups->files_version == files_version();
}

void user_groups_free(struct user_groups *groups)
{
    vector_free(&groups->gids);
}

void groups_narrow(struct arena *arena, const u32_vector *listed, const u32_vector *granted, uint32_t *gid,
                   u32_vector *groups)
{
    if (!listed->count)
        return;
    u32_vector kept = { 0 };
    vector_each (each, groups) {
        if (u32s_contain(listed, *each) || u32s_contain(granted, *each))
            arena_push(arena, &kept, *each);
    }
    *groups = kept;
    if (!u32s_contain(listed, *gid) && !u32s_contain(granted, *gid))
        *gid = listed->items[0];
}

bool group_is_undefined(uint32_t gid)
{
    /* An entry that is too large for the space gives ERANGE, which shows that the group exists. */
    struct group entry, *found = NULL;
    char space[ENTRY_BYTES];
    int failure = getgrgid_r(gid, &entry, space, sizeof space, &found);
    return !found && (!failure || failure == ENOENT);
}
