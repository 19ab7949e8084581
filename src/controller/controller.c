#include "controller/standby.h"

#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "controller/copies/folder_watch.h"
#include "controller/copies/store_home.h"
#include "controller/nodes/late_signals.h"
#include "controller/loop/persistence.h"
#include "controller/loop/receipts.h"
#include "controller/nodes/trust.h"
#include "controller/pools/pools.h"
#include "controller/requests/accounting.h"
#include "controller/requests/explain/handlers.h"
#include "os/clock.h"
#include "os/log.h"

#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>

bool controller_restore_core(struct controller *controller, struct config *config, struct error *err)
{
    bool loaded = persistence_load(controller->store, config, controller->epoch, clock_wall_ms(),
                                   &controller->core, err) &&
                  store_find_last_event(controller->store, &controller->last_event, err);
    attachment_await_all(controller);
    loaded = loaded && members_load(controller, err);
    if (controller->lease_timer)
        lease_timer_start(controller);
    if (controller->shutdown_peer.set)
        core_halt(controller->core);
    return loaded && receipts_load(controller, err);
}

bool controller_has_store_error(const struct controller *controller)
{
    return controller->store_error.code != ERR_NONE;
}

/* Waking the loop is all that the alarm is for. */
static void on_alarm(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    (void)context;
}

static void on_stop_signal(evutil_socket_t number, short what, void *context)
{
    (void)what;
    log_info("stopping on signal %d; running jobs go on", number);
    ((struct controller *)context)->stopping = true;
}

static bool open_listeners(struct controller *controller, struct standby_state *candidate,
                           const char *advertise, struct error *err)
{
    const char *listen = candidate->settings.listen;
    if ((listen && !tls_listener_open(controller, listen, advertise, err)) ||
        !controller_list_publish(controller, listen, err) || !standby_open_socket(candidate, err))
        return false;
    peers_serve(controller, fcntl(candidate->socket_fd, F_DUPFD_CLOEXEC, 0));
    /* Only now, as nodes renew their leases for as long as their connections are refused. */
    lease_timer_start(controller);
    return true;
}

/* The folder, if the store is a file in it. */
static const char *store_dir(const struct controller *controller, const struct config *config)
{
    return config->database_url ? NULL : controller->dir;
}

static bool claim_store(struct controller *controller, const struct config *config, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *dir = store_dir(controller, config);
    struct restore_summary summary;
    struct high_water stored = { controller->dir, controller->cluster_id, controller->epoch - 1 };
    if (!store_find_last_event(controller->store, &stored.event, err) ||
        !store_home_claim(controller->store, dir, controller->epoch, high_water_was_passed(&stored), &summary,
                          err))
        return false;
    stored.epoch = controller->epoch;
    controller->folder_watch =
        folder_watch_new(controller->base, &stored, dir ? cluster_store_path(&arena, dir) : NULL);
    if (summary.next_id) {
        string_vector lines = restore_describe(&summary, &arena);
        controller->restore_note =
            arena_printf(&controller->arena, "The store is an older copy, so it was taken as a backup. %s",
                         text_join(&arena, &lines, " "));
        log_warning("%s", controller->restore_note);
    }
    return true;
}

/* A copy of the folder that is made from now on lacks nothing, so the cluster can go on from it. */
static void mark_stopped(struct controller *controller)
{
    const char *dir = controller->core ? store_dir(controller, core_config(controller->core)) : NULL;
    if (dir && !controller->failed && !core_job_counts(controller->core).running)
        store_home_save(controller->store, dir, controller->epoch, true, &(struct error){ 0 });
}

bool controller_take_over(struct controller *controller, struct standby_state *candidate,
                          struct leadership *leadership, struct error *err)
{
    struct config *config = leadership->config;
    AUTO_FREE char *advertise = leadership->advertise;
    *controller = (struct controller){ .base = event_base_new(),
                                       .dir = candidate->settings.dir,
                                       .store = leadership->store,
                                       .epoch = leadership->epoch,
                                       .start_ms = clock_wall_ms() };
    controller->alarm = evtimer_new(controller->base, on_alarm, NULL);
    controller->mail_worker = worker_new_shared(controller->base, 4, 1);
    controller->config_worker = worker_new_shared(controller->base, 4, 1);
    commits_open(controller);

    if (!keys_open(controller, err) || !claim_store(controller, config, err)) {
        config_free(config);
        return false;
    }
    vector_each (warning, &config->warnings)
        log_warning("%s", *warning);
    if (!controller_restore_core(controller, config, err))
        return false;
    stats_reset(&controller->stats, controller->start_ms);
    maintenance_start(controller);
    return open_listeners(controller, candidate, advertise, err);
}

static void set_alarm(struct controller *controller)
{
    /* The core's times are on the wall clock, which may jump while we sleep. */
    enum {
        MAX_SLEEP_MS = 10 * 1000,
        LEAD_CHECK_MS = 250,
    };
    struct maybe due_ms = controller_has_store_error(controller) || controller->planning_waits
                              ? (struct maybe){ 0 }
                              : core_next_advance_ms(controller->core);
    if (core_config(controller->core)->database_url) {
        int64_t check_ms = clock_wall_ms() + LEAD_CHECK_MS;
        due_ms = maybe_of(MIN(maybe_or(due_ms, INT64_MAX), check_ms));
    }
    if (request_queue_are_due(controller))
        due_ms = maybe_of(0);
    if (!due_ms.set) {
        evtimer_del(controller->alarm);
        return;
    }
    int64_t wait_ms = due_ms.value - clock_wall_ms();
    wait_ms = MIN(MAX(wait_ms, 0), MAX_SLEEP_MS);
    evtimer_add(controller->alarm, (&(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 }));
}

void controller_advance(struct controller *controller)
{
    if (controller_has_store_error(controller) || controller->stopping || controller->planning_waits)
        return;
    int64_t now_ms = clock_wall_ms(), start_us = clock_steady_us();
    bool was_due = maybe_or(core_next_advance_ms(controller->core), INT64_MAX) <= now_ms;
    core_advance(controller->core, now_ms);
    controller->planning_waits = maybe_or(core_next_advance_ms(controller->core), INT64_MAX) <= now_ms;
    if (was_due)
        histogram_add(&controller->stats.planning_us, (uint64_t)(clock_steady_us() - start_us));
}

void controller_run(struct controller *controller)
{
    struct event *signals[] = { evsignal_new(controller->base, SIGTERM, on_stop_signal, controller),
                                evsignal_new(controller->base, SIGINT, on_stop_signal, controller) };
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_add(signals[i], NULL);
    log_info("serving %s in epoch %" PRIu64, controller->dir, controller->epoch);

    for (int64_t last_us = clock_thread_cpu_us();
         !controller->failed && store_still_leads(controller->store);) {
        if (commits_idle(controller) && !controller_has_store_error(controller))
            folder_watch_note_event(controller->folder_watch, controller->last_event);
        request_queue_serve(controller);
        controller_advance(controller);
        pools_follow(controller);
        admin_follow_shutdown(controller);
        commits_flush(controller);
        if (controller->stopping && commits_idle(controller))
            break;
        set_alarm(controller);
        int64_t now_us = clock_thread_cpu_us();
        histogram_add(&controller->stats.pass_us, (uint64_t)(now_us - last_us));
        last_us = now_us;
        event_base_loop(controller->base, EVLOOP_ONCE);
    }
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_free(signals[i]);
}

void controller_close(struct controller *controller)
{
    controller->stopping = true;
    peers_close_all(controller);
    submit_hook_close(controller);
    request_queue_close(controller);
    attachment_close(controller);
    receipts_close(controller);
    late_signals_close(controller);
    node_queries_close(controller);
    worker_free(controller->config_worker);
    map_free(&controller->user_groups, free);
    commits_close(controller);
    pools_close(controller);
    members_close(controller);
    mark_stopped(controller);
    folder_watch_free(controller->folder_watch);
    store_close(controller->store);
    if (controller->shutdown_peer.set && !controller->failed && !core_job_counts(controller->core).running)
        cluster_release(controller->dir);
    worker_free(controller->mail_worker);
    if (controller->core)
        config_free(core_free(controller->core));
    stats_reset(&controller->stats, 0);
    if (controller->purge_timer)
        event_free(controller->purge_timer);
    event_free(controller->alarm);
    event_base_free(controller->base);
    arena_free(&controller->arena);
}
