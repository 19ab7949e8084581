/* The store's housekeeping: removing what is too old, and backups that no other process can make. */
#include "controller/controller.h"

#include "os/clock.h"
#include "os/log.h"
#include "wire/upkeep_requests.h"

#include <event2/event.h>
#include <unistd.h>

enum {
    PURGE_INTERVAL_S = 60,
    SWEEP_INTERVAL_MS = 3600 * 1000,
};

struct purge_lookup {
    struct lookup lookup;
    struct controller *controller;
    struct purge purge;
};

static int64_t history_life_s(const struct controller *controller)
{
    return core_config(controller->core)->history_life_s;
}

static void plan_purge(struct controller *controller)
{
    int64_t life_s = history_life_s(controller);
    evtimer_add(controller->purge_timer,
                &(struct timeval){ .tv_sec = life_s ? MIN(life_s, PURGE_INTERVAL_S) : PURGE_INTERVAL_S });
}

static bool purge_slice(struct lookup *lookup, struct store *store, struct error *err)
{
    struct purge *purge = &((struct purge_lookup *)lookup)->purge;
    if (!store_purge(store, purge, err)) {
        log_warning("cannot remove old records: %s", err->text);
        purge->done = true;
    }
    return true;
}

static bool follow_purge(struct lookup *lookup, struct peer *nobody)
{
    (void)nobody;
    const struct purge_lookup *pass = (struct purge_lookup *)lookup;
    if (!pass->purge.done && !pass->controller->stopping)
        return true;
    plan_purge(pass->controller);
    return false;
}

static void on_purge_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct controller *controller = context;
    struct purge_lookup *pass = (struct purge_lookup *)commits_new_lookup(controller, 0, sizeof *pass);
    int64_t life_ms = 1000 * history_life_s(controller), steady_ms = clock_steady_ms();
    pass->lookup.read = purge_slice;
    pass->lookup.use = follow_purge;
    pass->controller = controller;
    pass->purge =
        (struct purge){ clock_wall_ms(), { life_ms != 0, life_ms }, steady_ms >= controller->next_sweep_ms };
    /* A command in a job repeats its submission after an outage of any length. */
    pass->purge.keeps_retry_keys =
        controller_in_trouble(controller) || steady_ms - controller->writable_since_ms < RETRY_KEY_LIFE_MS;
    if (pass->purge.sweeps_payloads)
        controller->next_sweep_ms = steady_ms + SWEEP_INTERVAL_MS;
}

void upkeep_start(struct controller *controller)
{
    controller->purge_timer = evtimer_new(controller->base, on_purge_due, controller);
    plan_purge(controller);
}

struct backup_lookup {
    struct lookup lookup;
    const char *path;
};

static bool copy_store(struct lookup *lookup, struct store *store, struct error *err)
{
    AUTO_STORE struct store *copy = store_open(
        &(struct store_place){ .path = ((struct backup_lookup *)lookup)->path, .networked = true }, err);
    return copy && store_copy(store, copy, &(uint64_t){ 0 }, err);
}

static bool confirm_backup(struct lookup *lookup, struct peer *peer)
{
    (void)lookup;
    peer_reply(peer, MSG_DONE, NULL);
    return false;
}

/* For a store on a network file system, which shuts out other readers. Commits wait meanwhile. */
void upkeep_handle_backup(struct peer *peer, const struct message *message)
{
    const struct backup_request *request = message->body;
    if (peer->visitor || peer->caller.uid != geteuid() || !request->path) {
        peer_refuse(peer,
                    &(struct error){ ERR_PERMISSION,
                                     "only the cluster's owner may back it up, on the controller's host" });
        return;
    }
    struct backup_lookup *backup = lookup_new(struct backup_lookup, peer);
    backup->lookup.read = copy_store;
    backup->lookup.use = confirm_backup;
    backup->path = arena_strdup(&backup->lookup.arena, request->path);
}
