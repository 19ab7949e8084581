#include "controller/nodes/members.h"

#include "base/hostlist.h"
#include "controller/loop/entry_map.h"
#include "controller/loop/reply.h"
#include "controller/nodes/remote_peer.h"
#include "os/clock.h"
#include "tls/certificate.h"

#include <unistd.h>

enum {
    MEMBERS_PER_PAGE = 2000
};

struct members {
    struct authority *authority; /* NULL until the controller first listens on a network. */
    struct map by_name, join_tokens;
};

static void take_authority(void *members, const struct entry *entry)
{
    ((struct members *)members)->authority = record_clone(&authority_type, entry->record);
}

bool members_load(struct controller *controller, struct error *err)
{
    members_close(controller);
    struct members *members = controller->members = xcalloc(1, sizeof *members);
    return store_load_entries(controller->store, &authority_type, take_authority, members, err) &&
           entry_map_load(&members->by_name, controller->store, &member_type, err) &&
           entry_map_load(&members->join_tokens, controller->store, &join_token_type, err);
}

void members_close(struct controller *controller)
{
    struct members *members = controller->members;
    if (!members)
        return;
    free(members->authority);
    map_free(&members->by_name, free);
    map_free(&members->join_tokens, free);
    free(members);
    controller->members = NULL;
}

const struct authority *members_ensure_authority(struct controller *controller, struct error *err)
{
    struct members *members = controller->members;
    enum key_type key_type =
        members->authority ? key_type_of(members->authority->private_key) : key_type_for_new_cluster();
    if (!key_type_check(key_type, err))
        return NULL;
    if (!members->authority) {
        struct batch batch = { 0 };
        struct authority authority = authority_new(&batch.arena, key_type, clock_wall_ms());
        struct entry entry = { &authority_type, "present", &authority };
        batch_put_entry(&batch, &entry);
        if (store_commit(controller->store, &batch, err))
            take_authority(members, &entry);
        batch_free(&batch);
    } else if (!authority_is_sound(members->authority)) {
        error_fill(err, ERR_STORE, "the cluster's key is damaged; restore %s/rota.db from a backup",
                   controller->dir);
        return NULL;
    }
    return members->authority;
}

const struct authority *members_authority(const struct controller *controller)
{
    return controller->members->authority;
}

const struct map *members_all(const struct controller *controller)
{
    return &controller->members->by_name;
}

const struct map *members_join_tokens(const struct controller *controller)
{
    return &controller->members->join_tokens;
}

const struct member *members_find(const struct controller *controller, const char *name)
{
    return map_get_text(&controller->members->by_name, name);
}

const struct member *members_of(const struct peer *peer)
{
    return peer->remote && peer->remote->member ? members_find(peer->controller, peer->remote->member) : NULL;
}

bool member_has_key(const struct member *member, struct bytes key)
{
    return tls_bytes_equal(member->key, key) || tls_bytes_equal(member->earlier_key, key);
}

void members_put(struct controller *controller, const char *name, const struct member *member)
{
    entry_map_put(&controller->members->by_name, controller, &(struct entry){ &member_type, name, member });
}

void members_put_join_token(struct controller *controller, const char *key,
                            const struct join_token *join_token)
{
    entry_map_put(&controller->members->join_tokens, controller,
                  &(struct entry){ &join_token_type, key, join_token });
}

bool members_check_owner(const struct controller *controller, const struct user_ids *owner, struct error *err)
{
    return !owner || geteuid() != 0 || core_config(controller->core)->allows_user_nodes ||
           error_set(
               err, ERR_PERMISSION,
               "this cluster takes no nodes that a user runs (UserNodes=no); ask root to add the machine");
}

bool members_caller_owns_cluster(const struct caller *caller)
{
    return caller->is_operator && (caller->uid == 0 || caller->uid == geteuid());
}

bool members_caller_may_manage(const struct caller *caller, const struct member *member)
{
    return caller->is_operator || (member && member->owner && member->owner->uid == caller->uid);
}

static int compare_names(const void *a, const void *b)
{
    return hostlist_compare(((const struct member *)a)->name, ((const struct member *)b)->name);
}

void members_handle_list(struct peer *peer, const struct message *message)
{
    const struct member_query *query = message->body;
    AUTO_ARENA struct arena arena = { 0 };
    struct member_page page = { 0 };
    map_each (entry, &peer->controller->members->by_name) {
        struct member member = *(const struct member *)entry->value;
        member.connected = peers_find_agent(peer->controller, member.name);
        if (members_caller_may_manage(&peer->caller, &member) &&
            (!query->after || hostlist_compare(member.name, query->after) > 0))
            arena_push(&arena, &page.members, member);
    }
    vector_sort(&page.members, compare_names);
    page.more = page.members.count > MEMBERS_PER_PAGE;
    page.members.count = MIN(page.members.count, MEMBERS_PER_PAGE);
    peer_reply(peer, MSG_MEMBER_PAGE, &page);
}
