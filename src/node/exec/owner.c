#include "node/exec/owner.h"

#include "base/text.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/variables.h"
#include "node/common/processes.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/user_groups.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ENTRY_LIFE_MS = 60 * 1000,
    LOGIN_TIMEOUT_MS = 15 * 1000,
    LOGIN_GRACE_MS = 1000, /* The time that start-up files get to give up their locks. */
};

/* Whatever the login's start-up files print comes before this marker. */
#define LOGIN_MARKER "rota-login-environment"

/* The result of the latest lookup. A shepherd's children inherit the result, so most jobs start without a
 * lookup. */
static struct user_groups current;

static bool serves_other_user(uint32_t uid)
{
    return geteuid() == 0 && uid != 0;
}

static void look_up_groups(uint32_t uid)
{
    user_groups_free(&current);
    current = user_groups_look_up(uid);
}

/* Returns true if the groups had to be looked up again. */
static bool refresh_groups(uint32_t uid)
{
    bool stale = current.uid != uid || !user_groups_are_current(&current);
    if (stale)
        look_up_groups(uid);
    return stale;
}

void owner_prepare_groups(uint32_t uid)
{
    if (serves_other_user(uid))
        refresh_groups(uid);
}

static bool would_lose_any(struct arena *arena, const struct job_spec *spec, const u32_vector *groups)
{
    uint32_t gid = spec->gid;
    u32_vector kept = *groups;
    groups_narrow(arena, &current.gids, &spec->unlisted_groups, &gid, &kept);
    return gid != spec->gid || kept.count != groups->count;
}

/* The owner may have gained a
 * group since the cached lookup, so only a fresh lookup takes a group away. */
uint32_t owner_settle_groups(struct arena *arena, const struct job_spec *spec, u32_vector *groups)
{
    uint32_t gid = spec->gid;
    if (!serves_other_user(spec->uid))
        return gid;
    if (!refresh_groups(spec->uid) && would_lose_any(arena, spec, groups))
        look_up_groups(spec->uid);
    groups_narrow(arena, &current.gids, &spec->unlisted_groups, &gid, groups);
    return gid;
}

uint32_t owner_settle_gid(uint32_t uid, uint32_t gid)
{
    AUTO_ARENA struct arena arena = { 0 };
    return owner_settle_groups(&arena, &(struct job_spec){ .uid = uid, .gid = gid }, &(u32_vector){ 0 });
}

bool owner_check_groups(const struct job_spec *spec, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector held = spec->required_groups;
    if (held.count)
        owner_settle_groups(&arena, spec, &held);
    return held.count == spec->required_groups.count || error_set(err, ERR_PERMISSION, LOST_GROUP_FAILURE);
}

void owner_look_up(struct owner *owner, uint32_t uid)
{
    owner_prepare_groups(uid);
    int64_t now_ms = clock_steady_ms();
    if (owner->name && owner->uid == uid && now_ms - owner->looked_up_ms < ENTRY_LIFE_MS)
        return;
    owner_free(owner);
    struct arena *arena = &owner->arena;
    const struct passwd *entry = getpwuid(uid);
    owner->uid = uid;
    owner->looked_up_ms = now_ms;
    owner->name = entry ? arena_strdup(arena, entry->pw_name) : arena_printf(arena, "%u", uid);
    owner->home = entry && *entry->pw_dir ? arena_strdup(arena, entry->pw_dir) : "/";
    owner->shell = entry && *entry->pw_shell ? arena_strdup(arena, entry->pw_shell) : "/bin/sh";
}

bool owner_become(const struct job_spec *spec, const struct job_context *context, struct error *err)
{
    if (geteuid() != 0)
        return spec->uid == geteuid() ||
               error_set(err, ERR_PERMISSION,
                         "this node runs only the jobs of uid %u; start its agent as root to serve uid %u",
                         geteuid(), spec->uid);
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector groups = context->groups;
    uint32_t gid = owner_settle_groups(&arena, spec, &groups);
    /* The root of a user namespace may be unable to set its groups, and its own jobs can run without the
     * change. */
    if ((setgroups(groups.count, groups.items) < 0 && spec->uid != 0) || setgid(gid) < 0 ||
        setuid(spec->uid) < 0)
        return error_errno(err, "cannot become uid %u with gid %u", spec->uid, gid);
    return true;
}

static _Noreturn void become_login_shell(const struct owner *owner, const struct variables *basics, int out)
{
    /* A dash before the shell's name is the only way to ask for a login that every shell understands. */
    const char *words[] = { arena_printf(basics->arena, "-%s", basename(owner->shell)), "-c",
                            "echo " LOGIN_MARKER "; exec /usr/bin/env -0", NULL };
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    setpgid(0, 0);
    dup2(nothing, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    if (chdir(owner->home) == 0 || chdir("/") == 0)
        execve(owner->shell, (char *const *)words, (char *const *)variables_finish(basics));
    _exit(EXIT_FAILURE);
}

/* The output goes to a file, since a pipe would stay open in any daemon that the login starts. */
static bool run_login_shell(const struct owner *owner, const struct variables *basics, struct buffer *output)
{
    AUTO_CLOSE int out = memfd_create("login", MFD_CLOEXEC);
    pid_t shell = out < 0 ? -1 : fork();
    if (shell == 0)
        become_login_shell(owner, basics, out);
    struct error ignored;
    return shell > 0 && processes_await(shell, LOGIN_TIMEOUT_MS, LOGIN_GRACE_MS) &&
           lseek(out, 0, SEEK_SET) == 0 &&
           fd_read_all(out, "the login's output", LIMIT_ENVIRONMENT_BYTES, output, &ignored);
}

string_vector owner_login_environment(const struct owner *owner, struct arena *arena)
{
    struct variables login = { .arena = arena };
    variables_set(&login, "HOME", owner->home);
    variables_set(&login, "USER", owner->name);
    variables_set(&login, "LOGNAME", owner->name);
    variables_set(&login, "SHELL", owner->shell);
    variables_put(&login, "PATH=/usr/local/bin:/usr/bin:/bin");

    static const char marker[] = LOGIN_MARKER "\n";
    AUTO_BUFFER struct buffer output = { 0 };
    if (!run_login_shell(owner, &login, &output)) {
        dprintf(STDERR_FILENO,
                "rota: warning: a login with %s did not finish, so the job lacks its variables\n",
                owner->shell);
        return login.entries;
    }
    const char *found = memmem(buffer_text(&output), output.size, marker, strlen(marker));
    if (!found)
        return login.entries;
    for (const char *entry = found + strlen(marker); entry < output.data + output.size;
         entry += strlen(entry) + 1)
        variables_put(&login, arena_strdup(arena, entry));
    variables_unset(&login, "SHLVL");
    variables_unset(&login, "OLDPWD");
    variables_unset(&login, "_");
    return login.entries;
}

void owner_free(struct owner *owner)
{
    arena_free(&owner->arena);
    *owner = (struct owner){ 0 };
}
