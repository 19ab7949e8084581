#include "controller/requests/maintenance.h"

#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/maintenance_requests.h"
#include "wire/timer.h"

#include <unistd.h>

enum {
    PURGE_INTERVAL_S = 60,
    SWEEP_INTERVAL_MS = 3600 * 1000,
};

struct maintenance {
    struct timer *purge_timer;
    int64_t next_sweep_ms; /* When a purge should next look for unused payloads, on the steady clock. */
};

struct purge_pass {
    struct store_read store_read;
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
    timer_in_ms(controller->maintenance->purge_timer,
                1000 * (life_s ? MIN(life_s, PURGE_INTERVAL_S) : PURGE_INTERVAL_S));
}

static bool purge_slice(struct store_read *store_read, struct store *store, struct error *err)
{
    struct purge *purge = &((struct purge_pass *)store_read)->purge;
    if (!store_purge(store, purge, err)) {
        log_warning("cannot remove old records: %s", err->text);
        purge->done = true;
    }
    return true;
}

static bool follow_purge(struct store_read *store_read, struct peer *nobody)
{
    (void)nobody;
    const struct purge_pass *pass = (struct purge_pass *)store_read;
    if (!pass->purge.done && !pass->controller->stopping)
        return true;
    plan_purge(pass->controller);
    return false;
}

static void on_purge_due(void *context)
{
    struct controller *controller = context;
    struct purge_pass *pass = (struct purge_pass *)open_commit_add_read(controller, 0, sizeof *pass);
    int64_t life_ms = 1000 * history_life_s(controller), steady_ms = clock_steady_ms();
    pass->store_read.read = purge_slice;
    pass->store_read.use = follow_purge;
    pass->controller = controller;
    pass->purge = (struct purge){ clock_wall_ms(),
                                  { life_ms != 0, life_ms },
                                  steady_ms >= controller->maintenance->next_sweep_ms };
    /* A command inside a job repeats its submission after an outage of any length. So retry keys are kept
     * until the store has been writable for a key's whole life. */
    pass->purge.keeps_retry_keys =
        store_health_error(controller) || store_health_writable_for_ms(controller) < RETRY_KEY_LIFE_MS;
    if (pass->purge.sweeps_payloads)
        controller->maintenance->next_sweep_ms = steady_ms + SWEEP_INTERVAL_MS;
}

void maintenance_open(struct controller *controller)
{
    controller->maintenance = xcalloc(1, sizeof *controller->maintenance);
    controller->maintenance->purge_timer = timer_new(controller->base, on_purge_due, controller);
}

void maintenance_close(struct controller *controller)
{
    timer_free(controller->maintenance->purge_timer);
    free(controller->maintenance);
}

void maintenance_start(struct controller *controller)
{
    plan_purge(controller);
}

struct backup {
    struct store_read store_read;
    const char *path;
};

static bool copy_store(struct store_read *store_read, struct store *store, struct error *err)
{
    AUTO_STORE struct store *copy = store_open(
        &(struct store_place){ .path = ((struct backup *)store_read)->path, .networked = true }, err);
    return copy && store_copy(store, copy, &(uint64_t){ 0 }, err);
}

static bool confirm_backup(struct store_read *store_read, struct peer *peer)
{
    (void)store_read;
    peer_reply(peer, MSG_DONE, NULL);
    return false;
}

/* The controller makes the backup itself when the store is on a network file system, where no other process
 * may read it. Commits wait meanwhile. */
void maintenance_handle_backup(struct peer *peer, const struct message *message)
{
    const struct backup_request *request = message->body;
    if (peer->remote || peer->caller.uid != geteuid() || !request->path) {
        peer_refuse(peer,
                    &(struct error){ ERR_PERMISSION,
                                     "only the cluster's owner may back it up, on the controller's host" });
        return;
    }
    struct backup *backup = store_read_new(struct backup, peer);
    backup->store_read.read = copy_store;
    backup->store_read.use = confirm_backup;
    backup->path = arena_strdup(&backup->store_read.arena, request->path);
}
