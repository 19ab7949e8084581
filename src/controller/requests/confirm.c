#include "controller/requests/confirm.h"

#include "base/hostlist.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/members.h"
#include "controller/requests/api_tokens.h"
#include "core/restore.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/restore_messages.h"

enum {
    TOKEN_ID_LENGTH = 12
};

/* A credential that awaits confirmation, and the entry that holds it. */
struct unconfirmed {
    struct credential credential;
    struct entry entry;
};

typedef VECTOR(struct unconfirmed) unconfirmed_vector;

static struct maybe uid_of(const struct user_ids *owner)
{
    return owner ? maybe_of(owner->uid) : (struct maybe){ 0 };
}

static int compare_unconfirmed(const void *left, const void *right)
{
    const struct credential *a = left, *b = right;
    return text_equal(a->kind, b->kind) ? hostlist_compare(a->name, b->name)
                                        : hostlist_compare(b->kind, a->kind);
}

/* Lists what awaits confirmation. Each entry holds a copy of its record that is already marked as confirmed,
 * ready to be stored. */
static unconfirmed_vector list_unconfirmed(const struct controller *controller, struct arena *arena)
{
    unconfirmed_vector list = { 0 };
    int64_t now_ms = clock_wall_ms();
    map_each (entry, members_all(controller)) {
        if (!((const struct member *)entry->value)->awaits_confirmation)
            continue;
        struct member *member = record_copy(arena, &member_type, entry->value);
        member->awaits_confirmation = false;
        const char *detail = arena_printf(arena, "%s, trust %s, joined from %s", role_name(member->role),
                                          trust_name(member->trust), member->joined_from);
        arena_push(arena, &list,
                   (struct unconfirmed){ { "node", member->name, uid_of(member->owner), detail },
                                         { &member_type, member->name, member } });
    }
    map_each (entry, members_join_tokens(controller)) {
        struct join_token *token = entry->value;
        if (!token->awaits_confirmation || token->expires_ms < now_ms)
            continue;
        token = record_copy(arena, &join_token_type, token);
        token->awaits_confirmation = false;
        const char *key = arena_copy(arena, entry->key, entry->key_size);
        const char *detail = arena_printf(arena, "for %s%s", text_or(token->node, "any node"),
                                          token->single_use ? ", once" : "");
        arena_push(arena, &list,
                   (struct unconfirmed){ { "join-token", arena_copy(arena, key, TOKEN_ID_LENGTH),
                                           uid_of(token->owner), detail },
                                         { &join_token_type, key, token } });
    }
    map_each (entry, api_tokens_all(controller)) {
        struct api_token *token = entry->value;
        if (!token->awaits_confirmation || token->expires_ms < now_ms)
            continue;
        token = record_copy(arena, &api_token_type, token);
        token->awaits_confirmation = false;
        arena_push(arena, &list,
                   (struct unconfirmed){
                       { "api-token", token->id, maybe_of(token->uid), token->label },
                       { &api_token_type, arena_copy(arena, entry->key, entry->key_size), token } });
    }
    vector_sort(&list, compare_unconfirmed);
    return list;
}

uint64_t confirm_count_waiting(const struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    return core_was_restored(controller->core) ? list_unconfirmed(controller, &arena).count : 0;
}

static void confirm(struct peer *peer, const struct unconfirmed *unconfirmed)
{
    struct controller *controller = peer->controller;
    const struct entry *entry = &unconfirmed->entry;
    log_info("user %u confirmed %s %s", peer->caller.uid, unconfirmed->credential.kind,
             unconfirmed->credential.name);
    if (entry->type == &api_token_type) {
        api_tokens_put(controller, entry->key, entry->record);
    } else if (entry->type == &join_token_type) {
        members_put_join_token(controller, entry->key, entry->record);
    } else {
        members_put(controller, entry->key, entry->record);
        lease_timer_renew(controller, entry->key, UINT32_MAX);
    }
}

/* Puts in `chosen` the names that the request gives. Returns false if any of those names does not await
 * confirmation. */
static bool choose(const struct confirm_request *request, const unconfirmed_vector *list, struct arena *arena,
                   struct map *chosen, struct error *err)
{
    string_vector names = { 0 };
    if (!hostlist_expand(arena, text_join(arena, &request->names, ","), &names, err))
        return false;
    struct map known = { 0 };
    vector_each (unconfirmed, list)
        map_put_text(&known, unconfirmed->credential.name, unconfirmed);
    const char *unknown = NULL;
    vector_each (name, &names) {
        unknown = map_get_text(&known, *name) ? unknown : *name;
        map_put_text(chosen, *name, arena);
    }
    map_free(&known, NULL);
    return !unknown ||
           error_set(err, ERR_INVALID,
                     "no node or token \"%.80s\" awaits confirmation; `rota confirm` lists those that do",
                     unknown);
}

static bool confirm_chosen(struct peer *peer, const struct confirm_request *request, struct arena *arena,
                           struct confirm_reply *reply, struct error *err)
{
    struct controller *controller = peer->controller;
    /* A node that serves everyone is handed root's jobs, so not even an operator may confirm such a node. */
    if (!members_caller_owns_cluster(&peer->caller))
        return error_set(err, ERR_PERMISSION,
                         "only the user who started the cluster may confirm a restore; ask them");
    unconfirmed_vector list = list_unconfirmed(controller, arena);
    struct map chosen = { 0 };
    bool is_clear = choose(request, &list, arena, &chosen, err);
    for (size_t i = 0; is_clear && i < list.count; i++) {
        if (request->all || map_get_text(&chosen, list.items[i].credential.name))
            confirm(peer, &list.items[i]);
        else
            arena_push(arena, &reply->waiting, list.items[i].credential);
    }
    map_free(&chosen, NULL);
    reply->confirmed = list.count - reply->waiting.count;
    if (is_clear && request->jobs)
        reply->released_jobs = core_release_restored_jobs(controller->core, clock_wall_ms());
    return is_clear;
}

void confirm_handle(struct peer *peer, const struct message *message)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confirm_reply reply = { 0 };
    struct error err;
    if (confirm_chosen(peer, message->body, &arena, &reply, &err))
        peer_reply(peer, MSG_CONFIRMED, &reply);
    else
        peer_refuse(peer, &err);
}
