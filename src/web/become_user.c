#include "web/become_user.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool change_ids(uint32_t uid, struct error *err)
{
    if (geteuid() != 0)
        return error_set(err, ERR_PERMISSION,
                         "this server serves user %u alone; start your own with `rota web`", geteuid());
    const struct passwd *entry = getpwuid(uid);
    if (!entry)
        return error_set(err, ERR_PERMISSION, "the server's host does not know user %u; add the user there",
                         uid);
    gid_t gid = entry->pw_gid;
    AUTO_FREE char *name = xstrdup(entry->pw_name);
    return (initgroups(name, gid) == 0 && setgid(gid) == 0 && setuid(uid) == 0) ||
           error_errno(err, "cannot become user %u", uid);
}

bool identity_assume(uint32_t uid, struct error *err)
{
    pid_t parent = getppid();
    if (uid != geteuid() && (!change_ids(uid, err) || prctl(PR_SET_DUMPABLE, 0) < 0))
        return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* A change of user clears this setting. */
    return getppid() == parent || error_set(err, ERR_SYSTEM, "the server has stopped");
}
