#include "cli/slurm/submit/become_user.h"

#include "cli/slurm/submit/job_context.h"
#include "cluster/cluster_dir.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The user and the groups that the process has become. `for_other_user` stays set only while the process can
 * still become root again. */
static struct submit_request owner;

static void describe_user(uint32_t uid)
{
    const struct passwd *account = getpwuid(uid);
    if (!account)
        return;
    setenv("HOME", account->pw_dir, 1);
    setenv("USER", account->pw_name, 1);
    setenv("LOGNAME", account->pw_name, 1);
}

static bool become(struct arena *arena, struct job_request *request, bool keeps_root, struct error *err)
{
    if (!request->user && !request->group)
        return true;
    if (!job_context_name_owner(arena, request, &owner, err))
        return false;
    const struct job_spec *spec = &owner.submission.spec;
    /* The user may have a cluster of their own, but the job is meant for root's cluster. */
    setenv("ROTA_DIR", arena_strdup(arena, cluster_dir_default(arena)), 1);
    if (request->user)
        describe_user(spec->uid);
    request->user = request->group = NULL;
    owner.for_other_user = keeps_root || spec->unlisted_groups.count;
    return (setgroups(owner.context.groups.count, owner.context.groups.items) == 0 &&
            setgid(spec->gid) == 0 &&
            setresuid(spec->uid, spec->uid, owner.for_other_user ? 0 : spec->uid) == 0) ||
           error_errno(err, "cannot become user %u", spec->uid);
}

bool become_user(struct arena *arena, struct job_request *request, struct error *err)
{
    return become(arena, request, false, err);
}

bool become_user_for_reading(struct arena *arena, struct job_request *request, struct error *err)
{
    return become(arena, request, true, err);
}

static void name_owner(struct submit_request *message)
{
    struct job_spec *spec = &message->submission.spec;
    spec->uid = owner.submission.spec.uid;
    spec->gid = owner.submission.spec.gid;
    spec->unlisted_groups = owner.submission.spec.unlisted_groups;
    message->context.groups = owner.context.groups;
    message->for_other_user = true;
}

bool become_user_return_to_root(struct submit_request *message, struct error *err)
{
    if (!owner.for_other_user)
        return true;
    name_owner(message);
    return seteuid(0) == 0 || error_errno(err, "cannot submit as root");
}

void become_user_permanently(void)
{
    uid_t uid = owner.submission.spec.uid;
    /* This call cannot fail, because a process may always take on its real uid. */
    if (owner.for_other_user && setresuid(uid, uid, uid) < 0)
        abort();
    owner.for_other_user = false;
}

struct submit_reply *become_user_submit(struct client *client, struct submit_request *message,
                                        struct arena *arena, struct error *err)
{
    if (!owner.for_other_user)
        return client_submit(client, message, arena, err);
    /* The controller identifies a caller by the user who made the connection, so the request needs a new
     * connection that root makes. */
    blocking_link_close(client_blocking_link(client));
    bool is_root = become_user_return_to_root(message, err);
    struct submit_reply *reply = is_root ? client_submit(client, message, arena, err) : NULL;
    become_user_permanently();
    return reply;
}
