#include "os/users.h"

#include "base/number.h"

#include <grp.h>
#include <pwd.h>

enum {
    USER_ENTRY_BYTES = 16 * 1024,
    GROUP_ENTRY_BYTES = 1024 * 1024, /* A group's entry lists all of its members. */
};

const char *user_name(struct arena *arena, uint32_t uid)
{
    char space[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    getpwuid_r(uid, &entry, space, sizeof space, &found);
    return found ? arena_strdup(arena, found->pw_name) : arena_printf(arena, "%u", uid);
}

const char *user_home(struct arena *arena, uint32_t uid)
{
    char space[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    getpwuid_r(uid, &entry, space, sizeof space, &found);
    return found ? arena_strdup(arena, found->pw_dir) : NULL;
}

const char *group_name(struct arena *arena, uint32_t gid)
{
    AUTO_FREE char *space = xmalloc(GROUP_ENTRY_BYTES);
    struct group entry, *found = NULL;
    getgrgid_r(gid, &entry, space, GROUP_ENTRY_BYTES, &found);
    return found ? arena_strdup(arena, found->gr_name) : arena_printf(arena, "%u", gid);
}

bool user_find(const char *name, uint32_t *uid)
{
    char space[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    getpwnam_r(name, &entry, space, sizeof space, &found);
    if (found)
        *uid = found->pw_uid;
    return found || number_parse_u32(name, uid);
}

bool group_find(const char *name, uint32_t *gid)
{
    AUTO_FREE char *space = xmalloc(GROUP_ENTRY_BYTES);
    struct group entry, *found = NULL;
    getgrnam_r(name, &entry, space, GROUP_ENTRY_BYTES, &found);
    if (found)
        *gid = found->gr_gid;
    return found || number_parse_u32(name, gid);
}
