#include "controller/nodes/controller_list.h"

#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/leader_mark.h"
#include "controller/nodes/members.h"
#include "controller/nodes/tls_listener.h"
#include "os/files.h"
#include "os/log.h"
#include "uplink/membership.h"

struct stored_list {
    struct arena arena;
    string_vector addresses;
    const struct authority *authority;
};

static void take_entry(void *context, const struct entry *entry)
{
    struct stored_list *stored = context;
    const void *copy = record_copy(&stored->arena, entry->type, entry->record);
    if (entry->type == &controller_list_type)
        stored->addresses = ((const struct controller_list *)copy)->addresses;
    else
        stored->authority = copy;
}

static bool is_served_by(const struct endpoint *listed, const struct endpoint *own, struct arena *arena)
{
    struct endpoint_text host = endpoint_host(listed);
    if (endpoint_port(listed) != endpoint_port(own))
        return false;
    if (!endpoint_is_wildcard(own))
        return text_equal(host.text, endpoint_host(own).text);
    string_vector hosts = tcp_interface_hosts(arena, listed->any.sa_family);
    return strings_contain(&hosts, host.text) || tcp_host_is_loopback(host.text);
}

static bool check_listed(const string_vector *addresses, const char *listen, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    endpoint_vector own = { 0 }, listed = { 0 };
    if (listen && !tcp_resolve(&arena, listen, &own, err))
        return false;
    vector_each (address, addresses)
        tcp_resolve(&arena, *address, &listed, err);
    vector_each (endpoint, &listed) {
        if (own.count && is_served_by(endpoint, &own.items[0], &arena))
            return true;
    }
    return error_set(err, ERR_CONFIG, "nodes look for controllers only at %s; give --listen one of those",
                     text_join(&arena, addresses, ","));
}

static bool follow(struct stored_list *found, const struct controller_settings *settings, struct error *err)
{
    struct arena *arena = &found->arena;
    string_vector given = { 0 };
    if (found->addresses.count < 2 || !found->authority || !authority_is_sound(found->authority))
        return error_set(err, ERR_CONFIG,
                         "the cluster has no place for a standby; on its controller, run `rota up --listen "
                         "FIRST --advertise FIRST,SECOND`");
    if (!tcp_address_parse_list(arena, settings->advertise, &given, err))
        return false;
    const char *stored = text_join(arena, &found->addresses, ",");
    if (given.count && !text_equal(text_join(arena, &given, ","), stored))
        return error_set(
            err, ERR_CONFIG,
            "the leader advertises %s; give --advertise the same, or stop every other controller first",
            stored);
    return check_listed(&found->addresses, settings->listen, err) &&
           membership_make_controller_host(cluster_controller_host_dir(arena, settings->dir),
                                           found->authority, &found->addresses, err);
}

bool controller_list_follow(struct store *store, const struct controller_settings *settings, char **advertise,
                            struct error *err)
{
    struct stored_list found = { 0 };
    bool may = (store_is_empty(store) ||
                (store_load_entries(store, &controller_list_type, take_entry, &found, err) &&
                 store_load_entries(store, &authority_type, take_entry, &found, err))) &&
               follow(&found, settings, err);
    if (may) {
        free(*advertise);
        *advertise = xstrdup(text_join(&found.arena, &found.addresses, ","));
    }
    arena_free(&found.arena);
    return may;
}

/* Whoever can read the bridge's key can also read the authority's, so the key gives nobody more power. */
static void admit_bridges(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    const char *dir = cluster_bridge_dir(&arena, controller->dir);
    if (!controller->tls_listener || !folder_is_networked(controller->dir))
        membership_forget(dir);
    else if (!membership_make_controller_host(dir, members_authority(controller),
                                              tls_listener_addresses(controller->tls_listener), &err))
        log_warning("commands on other hosts cannot reach the cluster: %s", err.text);
}

bool controller_list_publish(struct controller *controller, const char *listen, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *controller_host_dir = cluster_controller_host_dir(&arena, controller->dir);
    bool shared = core_config(controller->core)->database_url;
    struct controller_list controller_list = { controller->tls_listener
                                                   ? *tls_listener_advertised(controller->tls_listener)
                                                   : (string_vector){ 0 } };
    admit_bridges(controller);
    if (!shared || controller_list.addresses.count < 2)
        membership_forget(controller_host_dir);
    else if (!check_listed(&controller_list.addresses, listen, err) ||
             !membership_make_controller_host(controller_host_dir, members_authority(controller),
                                              &controller_list.addresses, err))
        return false;
    else
        leader_mark_set(controller->dir, controller->epoch);
    struct batch batch = { 0 };
    batch_put_entry(&batch, &(struct entry){ &controller_list_type, "present", &controller_list });
    bool stored = !shared || store_commit(controller->store, &batch, err);
    batch_free(&batch);
    return stored;
}
