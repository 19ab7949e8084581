#include "controller/controller.h"

#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "controller/copies/folder_watch.h"
#include "controller/copies/high_water.h"
#include "controller/copies/restore.h"
#include "controller/copies/store_home.h"
#include "controller/dispatch.h"
#include "controller/features.h"
#include "controller/loop/commits.h"
#include "controller/loop/keys.h"
#include "controller/loop/planning.h"
#include "controller/loop/request_queue.h"
#include "controller/loop/stats.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/controller_list.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/tls_listener.h"
#include "controller/requests/events.h"
#include "controller/requests/mail.h"
#include "controller/requests/maintenance.h"
#include "controller/requests/shutdown.h"
#include "controller/standby.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/timer.h"

#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>

/* The alarm's only purpose is to wake the loop. */
static void on_alarm(void *context)
{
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
    if ((listen && !tls_listener_open(controller, listen, advertise, &dispatch_handlers, err)) ||
        !controller_list_publish(controller, listen, err) || !standby_open_socket(candidate, err))
        return false;
    dispatch_listen(controller, fcntl(candidate->socket_fd, F_DUPFD_CLOEXEC, 0));
    /* Leases are counted only from here, because a node renews its own lease for as long as its connections
     * are refused. */
    lease_timer_start(controller);
    return true;
}

/* Returns the cluster's folder if the store is a file in that folder, and NULL for PostgreSQL. */
static const char *store_dir(const struct controller *controller, const struct config *config)
{
    return config->database_url ? NULL : controller->dir;
}

static bool check_store(struct controller *controller, const struct config *config, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *dir = store_dir(controller, config);
    struct restore_summary summary;
    struct high_water stored = { controller->dir, keys_cluster_id(controller), controller->epoch - 1 };
    if (!store_find_last_event(controller->store, &stored.event, err) ||
        !store_home_check(controller->store, &(struct store_site){ controller->dir, !dir, controller->epoch },
                          high_water_was_passed(&stored), &summary, err))
        return false;
    stored.epoch = controller->epoch;
    controller->folder_watch =
        folder_watch_new(controller->base, &stored, dir ? cluster_store_path(&arena, dir) : NULL);
    if (summary.next_id) {
        string_vector lines = restore_describe(&summary, &arena);
        controller->restore_note = arena_printf(&controller->arena,
                                                "The store is a copy that may be out of date, so it was "
                                                "taken as a backup. Never start its original again. %s",
                                                text_join(&arena, &lines, " "));
        log_warning("%s", controller->restore_note);
    }
    return true;
}

/* Records that the cluster is stopped. A copy of the folder that is made from now on lacks nothing, so the
 * cluster may go on from such a copy. */
static void mark_stopped(struct controller *controller)
{
    const char *dir = controller->core ? store_dir(controller, core_config(controller->core)) : NULL;
    AUTO_ARENA struct arena arena = { 0 };
    if (dir && !controller->failed && !core_job_counts(controller->core).running &&
        store_home_is_original(controller->store, cluster_store_path(&arena, dir)))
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
    mail_open(controller);
    features_open(controller);

    if (!keys_load(controller, err) || !check_store(controller, config, err)) {
        config_free(config);
        return false;
    }
    vector_each (warning, &config->warnings)
        log_warning("%s", *warning);
    if (!features_load(controller, config, err))
        return false;
    maintenance_start(controller);
    /* A nest's controller listens for nodes, unless it was started only to answer a command. */
    bool is_only_looking = !candidate->settings.listen && nest_dir_is_nest(controller->dir);
    struct store_site site = { controller->dir, config->database_url, controller->epoch };
    return open_listeners(controller, candidate, advertise, err) &&
           store_home_claim(controller->store, &site, is_only_looking, err);
}

static void set_alarm(const struct controller *controller, struct timer *alarm)
{
    /* The core's times are on the wall clock, which may jump while the loop sleeps. So no sleep is long. */
    enum {
        MAX_SLEEP_MS = 10 * 1000,
        LEAD_CHECK_MS = 250,
    };
    struct maybe due_ms = planning_next_ms(controller);
    if (core_config(controller->core)->database_url)
        due_ms = maybe_min(due_ms, maybe_of(clock_wall_ms() + LEAD_CHECK_MS));
    if (request_queue_has_work(controller))
        due_ms = maybe_of(0);
    if (!due_ms.set) {
        timer_cancel(alarm);
        return;
    }
    int64_t wait_ms = due_ms.value - clock_wall_ms();
    timer_in_ms(alarm, MIN(wait_ms, MAX_SLEEP_MS));
}

void controller_run(struct controller *controller)
{
    struct event *signals[] = { evsignal_new(controller->base, SIGTERM, on_stop_signal, controller),
                                evsignal_new(controller->base, SIGINT, on_stop_signal, controller) };
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_add(signals[i], NULL);
    struct timer *alarm = timer_new(controller->base, on_alarm, NULL);
    log_info("serving %s in epoch %" PRIu64, controller->dir, controller->epoch);

    for (int64_t last_us = clock_thread_cpu_us();
         !controller->failed && store_still_leads(controller->store);) {
        if (commits_idle(controller) && !store_health_error(controller))
            folder_watch_note_event(controller->folder_watch, events_last_number(controller));
        features_pass(controller);
        if (controller->stopping && commits_idle(controller))
            break;
        set_alarm(controller, alarm);
        int64_t now_us = clock_thread_cpu_us();
        histogram_add(&controller->stats->pass_us, (uint64_t)(now_us - last_us));
        last_us = now_us;
        event_base_loop(controller->base, EVLOOP_ONCE);
    }
    timer_free(alarm);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_free(signals[i]);
}

void controller_close(struct controller *controller)
{
    bool was_shut_down = shutdown_is_requested(controller);
    dispatch_stop_listening(controller);
    features_close(controller);
    mark_stopped(controller);
    folder_watch_free(controller->folder_watch);
    store_close(controller->store);
    if (was_shut_down && !controller->failed && !core_job_counts(controller->core).running)
        cluster_release(controller->dir);
    /* Mail is closed last, so that a slow MailProg delays nothing but the exit. */
    mail_close(controller);
    if (controller->core)
        config_free(core_free(controller->core));
    event_base_free(controller->base);
    arena_free(&controller->arena);
}
