/* Whom a command speaks for. On this host the kernel says; on another, a node does, as far as it is trusted.
 */
#include "controller/trust.h"

#include "base/text.h"
#include "core/node_events.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

enum {
    /* Groups below this are the system's, and some of them, such as disk, are as good as root. */
    FIRST_USERS_GID = 1000,
    MOST_GROUPS = 65536,
    PASSWD_ENTRY_BYTES = 16384,
};

static bool has_id(const u32_vector *ids, uint32_t id)
{
    vector_each (each, ids) {
        if (*each == id)
            return true;
    }
    return false;
}

/* A lookup of what this host knows of a user, to hold a node's claims against. */
struct vetting {
    struct task task;
    struct controller *controller;
    uint64_t peer;
    uint32_t uid;
    u32_vector groups; /* The primary one first. Empty for a user who is not known here. */
};

static void look_up(struct task *task)
{
    struct vetting *vetting = CONTAINER_OF(task, struct vetting, task);
    struct passwd entry, *found = NULL;
    char room[PASSWD_ENTRY_BYTES];
    if (getpwuid_r(vetting->uid, &entry, room, sizeof room, &found) != 0 || !found)
        return;
    int count = MOST_GROUPS;
    AUTO_FREE gid_t *groups = xmalloc(MOST_GROUPS * sizeof *groups);
    vector_push(&vetting->groups, entry.pw_gid);
    count = getgrouplist(entry.pw_name, entry.pw_gid, groups, &count);
    for (int i = 0; i < count; i++)
        vector_push(&vetting->groups, groups[i]);
}

static bool is_credible(const struct vetting *vetting, uint32_t gid)
{
    return vetting->groups.count ? has_id(&vetting->groups, gid)
                                 : gid >= FIRST_USERS_GID && gid != UINT32_MAX;
}

static void on_looked_up(struct task *task)
{
    struct vetting *vetting = CONTAINER_OF(task, struct vetting, task);
    struct peer *peer = peers_find(vetting->controller, vetting->peer);
    if (peer) {
        struct caller *caller = &peer->caller;
        size_t kept = 0;
        vector_each (gid, &caller->groups) {
            if (is_credible(vetting, *gid))
                caller->groups.items[kept++] = *gid;
        }
        caller->groups.count = kept;
        if (!is_credible(vetting, caller->gid))
            caller->gid = vetting->groups.count ? vetting->groups.items[0] : UINT32_MAX;
        link_pause(peer->link, false);
    }
    vector_free(&vetting->groups);
    free(vetting);
}

void access_speak_for(struct peer *peer, const struct member *member, const struct user_ids *user)
{
    /* A user's node has that user's groups as they were when the token was made. */
    if (member && member->owner && (user->uid == member->owner->uid || user->uid == 0))
        user = member->owner;
    user = record_copy(&peer->arena, &user_ids_type, user);
    peer->caller = (struct caller){ .uid = user->uid, .gid = user->gid, .groups = user->groups };
    peer->visitor->uid = user->uid;
    struct error err;
    if (!peer_count(peer, &err)) {
        peer_dismiss(peer, &err);
        return;
    }
    if (!member || member->trust == TRUST_ADMINS)
        return;
    struct vetting *vetting = xmalloc(sizeof *vetting);
    *vetting =
        (struct vetting){ { .run = look_up, .finish = on_looked_up }, peer->controller, peer->id, user->uid };
    link_pause(peer->link, true);
    worker_submit(peer->controller->config_worker, &vetting->task);
}

static bool is_named_operator(const struct config *config, const struct caller *caller)
{
    bool named = has_id(&config->operator_uids, caller->uid) || has_id(&config->operator_gids, caller->gid);
    vector_each (gid, &caller->groups)
        named |= has_id(&config->operator_gids, *gid);
    return named;
}

/* What anyone may ask, though only a job's owner is told everything. */
static bool only_looks(enum message_kind kind)
{
    return kind == MSG_LIST_JOBS || kind == MSG_LIST_STEPS || kind == MSG_LIST_CLUSTER ||
           kind == MSG_GET_STATUS || kind == MSG_WAIT || kind == MSG_LIST_EVENTS || kind == MSG_GET_VITALS ||
           kind == MSG_EXPLAIN || kind == MSG_LIST_ACCOUNTS || kind == MSG_LIST_RESERVATIONS ||
           kind == MSG_LIST_POOLS;
}

static bool check_believed(const struct peer *peer, const struct member *member, struct error *err)
{
    uint32_t uid = peer->visitor->uid;
    /* To setuid and setgid, this number means "stay as you are". */
    if (uid == UINT32_MAX || peer->caller.gid == UINT32_MAX)
        return error_set(err, ERR_PERMISSION,
                         "the controller's host does not know user %u, and so cannot vouch for a system "
                         "group; add the user there",
                         uid);
    enum trust needed = uid == 0 ? TRUST_ADMINS : TRUST_USERS;
    return member->trust >= needed || core_node_has_job_of(peer->controller->core, member->name, uid) ||
           error_set(err, ERR_PERMISSION,
                     "node %s is not trusted to act for %s; use the controller's host or a login node, or "
                     "join this one with a token from `rota token --trust=%s`",
                     member->name, uid ? "users who have no job there" : "root", trust_name(needed));
}

/* A caller that is not believed may still look, as nobody in particular. */
static bool check_speaker(struct peer *peer, const struct member *member, enum message_kind kind,
                          struct error *err)
{
    if (!member)
        return error_set(err, ERR_PERMISSION, "this node was removed from the cluster");
    if (member->owner && peer->visitor->uid != member->owner->uid)
        return error_set(err, ERR_PERMISSION, "node %s speaks for user %u alone; use another", member->name,
                         member->owner->uid);
    bool believed = check_believed(peer, member, err);
    peer->caller.uid = believed ? peer->visitor->uid : UINT32_MAX;
    return believed || only_looks(kind);
}

bool access_check(struct peer *peer, enum message_kind kind, struct error *err)
{
    struct caller *caller = &peer->caller;
    const struct member *member = members_of(peer);
    if (peer_is_from_member(peer) && !check_speaker(peer, member, kind, err))
        return false;
    caller->is_operator = (!member || member->trust == TRUST_ADMINS) &&
                          (caller->uid == 0 || caller->uid == geteuid() ||
                           is_named_operator(core_config(peer->controller->core), caller));
    /* Root may look after a user's cluster, but its jobs would run as that user. */
    bool served = geteuid() == 0 || caller->uid == geteuid() || (caller->uid == 0 && kind != MSG_SUBMIT);
    return served || error_set(err, ERR_PERMISSION,
                               "this cluster serves user %u alone; start your own with `rota up`", geteuid());
}
