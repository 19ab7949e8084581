#include "controller/nodes/group_check.h"

#include "controller/loop/worker.h"
#include "os/clock.h"
#include "os/user_groups.h"

#include <string.h>
#include <unistd.h>

enum {
    /* Groups below this gid are the system's, and some of them, such as disk, are as good as root. */
    FIRST_USERS_GID = 1000,
    THREADS = 4,
};

/* What this host's databases last said of a user. The items of both vectors are in `gids`. */
struct known_user {
    struct user_groups groups;
    /* Every group that the user has been seen in. This tells a deleted group from one that was never defined.
     */
    u32_vector ever_listed;
    int64_t changed_ms; /* When the user's groups were first seen as they are now. */
    uint32_t gids[];
};

struct group_checks {
    struct worker *worker;
    struct map users; /* From a uid to its struct known_user: what this host's databases last said. */
};

struct group_check {
    struct work_item work;
    struct arena arena;
    struct controller *controller;
    uint64_t peer; /* The peer that waits for the result, or 0 if the check only renews what is known. */
    struct checked_request request;
    group_check_handler *decide;
    bool from_trusted_host;
    u32_vector claimed;
    struct user_groups found;
    u32_vector undefined; /* The gids in `claimed` that are no group on this host. */
};

static void look_up(struct work_item *work)
{
    struct group_check *check = CONTAINER_OF(work, struct group_check, work);
    check->found = user_groups_look_up(check->found.uid);
    if (!check->from_trusted_host || !check->found.gids.count)
        return;
    vector_each (gid, &check->claimed) {
        if (!u32s_contain(&check->found.gids, *gid) && group_is_undefined(*gid))
            arena_push(&check->arena, &check->undefined, *gid);
    }
}

static const struct known_user *remember(struct controller *controller, const struct user_groups *found)
{
    AUTO_FREE struct known_user *earlier = map_get_id(&controller->group_checks->users, found->uid);
    const u32_vector before = earlier ? earlier->ever_listed : (u32_vector){ 0 };
    struct known_user *user = xmalloc(sizeof *user + (found->gids.count + before.count) * sizeof(uint32_t));
    for (size_t i = 0; i < found->gids.count; i++)
        user->gids[i] = found->gids.items[i];
    user->groups = *found;
    user->groups.gids = user->ever_listed = (u32_vector){ user->gids, found->gids.count };
    vector_each (gid, &before) {
        if (!u32s_contain(&found->gids, *gid))
            user->gids[user->ever_listed.count++] = *gid;
    }
    bool same = earlier && earlier->groups.gids.count == found->gids.count &&
                memcmp(earlier->gids, user->gids, found->gids.count * sizeof(uint32_t)) == 0;
    user->changed_ms = same ? earlier->changed_ms : clock_wall_ms();
    map_put_id(&controller->group_checks->users, found->uid, user);
    return user;
}

/* `user` is NULL for a user whom this host does not know. A gid that is no group at all comes from a
 * container or a PAM module, so the user cannot have been removed from that group. */
static bool is_credible(const struct group_check *check, const struct known_user *user, uint32_t gid)
{
    if (!user)
        return check->from_trusted_host || (gid >= FIRST_USERS_GID && gid != UINT32_MAX);
    return u32s_contain(&user->groups.gids, gid) ||
           (u32s_contain(&check->undefined, gid) && !u32s_contain(&user->ever_listed, gid));
}

static void narrow(const struct group_check *check, const struct known_user *user, struct peer *peer)
{
    struct caller *caller = &peer->caller;
    size_t kept = 0;
    vector_each (gid, &caller->groups) {
        if (is_credible(check, user, *gid))
            caller->groups.items[kept++] = *gid;
    }
    caller->groups.count = kept;
    if (!is_credible(check, user, caller->gid))
        caller->gid = user ? user->groups.gids.items[0] : UINT32_MAX;
    vector_each (gid, &check->undefined) {
        if (caller_has_group(caller, *gid) && !u32s_contain(&caller->unlisted_groups, *gid))
            arena_push(&peer->arena, &caller->unlisted_groups, *gid);
    }
}

static void on_looked_up(struct work_item *work)
{
    struct group_check *check = CONTAINER_OF(work, struct group_check, work);
    struct peer *peer = peers_find(check->controller, check->peer);
    bool known = check->found.gids.count;
    /* An unknown user is remembered only for a trusted host, since any other node could make up users without
     * end. */
    const struct known_user *user =
        known || check->from_trusted_host ? remember(check->controller, &check->found) : NULL;
    if (peer) {
        narrow(check, known ? user : NULL, peer);
        check->request.listed_groups = check->found.gids;
        check->decide(peer, &check->request);
    }
    user_groups_free(&check->found);
    arena_free(&check->arena);
    free(check);
}

static bool lists_all(const struct known_user *user, const struct caller *caller)
{
    bool listed = u32s_contain(&user->groups.gids, caller->gid);
    vector_each (gid, &caller->groups)
        listed &= u32s_contain(&user->groups.gids, *gid);
    return listed;
}

static struct group_check *group_check_new(struct controller *controller, uint32_t uid,
                                           bool from_trusted_host)
{
    struct group_check *check = xmalloc(sizeof *check);
    *check = (struct group_check){ { .run = look_up, .finish = on_looked_up, .uid = uid },
                                   .controller = controller,
                                   .from_trusted_host = from_trusted_host,
                                   .found.uid = uid };
    return check;
}

void group_check_then(struct peer *peer, bool from_trusted_host, struct checked_request request,
                      group_check_handler *decide)
{
    struct caller *caller = &peer->caller;
    uint32_t uid = peer->sender_uid;
    const struct known_user *user = map_get_id(&peer->controller->group_checks->users, uid);
    caller->unlisted_groups.count = 0;
    if (user && lists_all(user, caller) && user_groups_are_current(&user->groups)) {
        request.listed_groups = user->groups.gids;
        decide(peer, &request);
        return;
    }
    struct group_check *check = group_check_new(peer->controller, uid, from_trusted_host);
    check->peer = peer->id;
    check->decide = decide;
    check->request = request;
    check->request.message = message_copy(&check->arena, &request.message);
    arena_push(&check->arena, &check->claimed, caller->gid);
    vector_each (gid, &caller->groups)
        arena_push(&check->arena, &check->claimed, *gid);
    worker_submit(peer->controller->group_checks->worker, &check->work);
}

u32_vector group_check_owner_groups(struct controller *controller, const struct job *job, struct arena *arena)
{
    uint32_t uid = job->spec->uid;
    u32_vector groups = { 0 };
    if (geteuid() != 0 || uid == 0 || controller->stopping)
        return groups;
    const struct known_user *user = map_get_id(&controller->group_checks->users, uid);
    if (!(user && user_groups_are_current(&user->groups)) &&
        !worker_backlog_of(controller->group_checks->worker, uid))
        worker_submit(controller->group_checks->worker, &group_check_new(controller, uid, true)->work);
    /* A requeue renews the job's time of submission but not its groups, so a later attempt always gets the
     * list. */
    if (user && (job->attempt > 1 || job->submit_ms < user->changed_ms)) {
        vector_each (gid, &user->groups.gids)
            arena_push(arena, &groups, *gid);
    }
    return groups;
}

void group_checks_open(struct controller *controller)
{
    controller->group_checks = xcalloc(1, sizeof *controller->group_checks);
    controller->group_checks->worker = worker_new_shared(controller->base, THREADS, 1);
}

void group_checks_close(struct controller *controller)
{
    worker_free(controller->group_checks->worker);
    map_free(&controller->group_checks->users, free);
    free(controller->group_checks);
}
