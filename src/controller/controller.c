#include "controller/trust.h"

#include "controller/insight/handlers.h"
#include "controller/sharing.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/cluster_claim.h"
#include "wire/cluster_dir.h"
#include "wire/config_file.h"

#include <event2/event.h>
#include <signal.h>

struct restoring {
    struct config *config;
    uint64_t epoch;
    struct core *core;
};

static void restore_begin(void *context, uint64_t next_id)
{
    struct restoring *restoring = context;
    restoring->core = core_new(restoring->config, restoring->epoch, next_id);
}

static void restore_entry(void *context, const struct entry *entry)
{
    core_restore_entry(((struct restoring *)context)->core, entry);
}

static void restore_node(void *context, const struct node *node)
{
    core_restore_node(((struct restoring *)context)->core, node);
}

static void restore_override(void *context, const struct partition_order *order)
{
    core_restore_override(((struct restoring *)context)->core, order);
}

static void restore_array(void *context, const struct array *array)
{
    core_restore_array(((struct restoring *)context)->core, array);
}

static void restore_job(void *context, const struct job *job)
{
    core_restore_job(((struct restoring *)context)->core, job);
}

bool controller_restore_core(struct controller *controller, struct config *config, struct error *err)
{
    static const struct store_loader loader = { restore_begin,    restore_entry, restore_node,
                                                restore_override, restore_array, restore_job };
    struct restoring restoring = { config, controller->epoch, NULL };
    bool loaded = store_load(controller->store, &loader, &restoring, err) &&
                  store_find_last_event(controller->store, &controller->last_event, err);
    controller->core = restoring.core ? restoring.core : core_new(config, controller->epoch, 0);
    if (loaded)
        core_restored(controller->core, clock_wall_ms());
    attendance_await_all(controller);
    if (controller->watch)
        watch_start(controller);
    if (controller->shutdown_peer.set)
        core_halt(controller->core);
    return loaded && members_load(controller, err);
}

bool controller_in_trouble(const struct controller *controller)
{
    return controller->trouble.code != ERR_NONE;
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

bool controller_open(struct controller *controller, const struct controller_settings *settings,
                     struct error *err)
{
    *controller =
        (struct controller){ .base = event_base_new(), .dir = settings->dir, .start_ms = clock_wall_ms() };
    controller->alarm = evtimer_new(controller->base, on_alarm, NULL);
    controller->mail_worker = worker_new(controller->base);
    controller->config_worker = worker_new(controller->base);
    commits_open(controller);

    bool networked;
    struct config *config = config_file_load(settings->config_path, err);
    const char *store_path = arena_printf(&controller->arena, "%s/rota.db", settings->dir);
    const char *pid_path = cluster_controller_pid_path(&controller->arena, settings->dir);
    if (!config || !cluster_claim(settings->dir, pid_path, &networked, err) ||
        !(controller->store = store_open(
              &(struct store_place){ config->database_url, store_path, .networked = networked }, err)) ||
        !store_lead(controller->store, &controller->epoch, err) || !keys_open(controller, err)) {
        config_free(config);
        return false;
    }
    vector_each (warning, &config->warnings)
        log_warning("%s", *warning);
    if (!controller_restore_core(controller, config, err))
        return false;
    vitals_reset(&controller->signs, controller->start_ms);
    upkeep_start(controller);
    return peers_listen(controller, settings, err);
}

static void set_alarm(struct controller *controller)
{
    /* The core's times are on the wall clock, which may jump while we sleep. */
    enum {
        LONGEST_SLEEP_MS = 10 * 1000
    };
    struct maybe due_ms =
        controller_in_trouble(controller) ? (struct maybe){ 0 } : core_next_advance_ms(controller->core);
    if (turns_are_due(controller))
        due_ms = maybe_of(0);
    if (!due_ms.set) {
        evtimer_del(controller->alarm);
        return;
    }
    int64_t wait_ms = due_ms.value - clock_wall_ms();
    wait_ms = MIN(MAX(wait_ms, 0), LONGEST_SLEEP_MS);
    evtimer_add(controller->alarm, (&(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 }));
}

static void advance(struct controller *controller)
{
    if (controller_in_trouble(controller) || controller->stopping)
        return;
    int64_t now_ms = clock_wall_ms(), start_us = clock_steady_us();
    bool was_due = maybe_or(core_next_advance_ms(controller->core), INT64_MAX) <= now_ms;
    core_advance(controller->core, now_ms);
    if (was_due)
        histogram_add(&controller->signs.planning_us, (uint64_t)(clock_steady_us() - start_us));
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
        turns_serve(controller);
        advance(controller);
        admin_follow_shutdown(controller);
        commits_flush(controller);
        if (controller->stopping && commits_idle(controller))
            break;
        set_alarm(controller);
        int64_t now_us = clock_thread_cpu_us();
        histogram_add(&controller->signs.pass_us, (uint64_t)(now_us - last_us));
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
    turns_close(controller);
    attendance_close(controller);
    surveys_close(controller);
    worker_free(controller->config_worker);
    commits_close(controller);
    members_close(controller);
    store_close(controller->store);
    if (controller->shutdown_peer.set && !controller->failed && !core_job_counts(controller->core).running)
        cluster_release(controller->dir);
    worker_free(controller->mail_worker);
    if (controller->core)
        config_free(core_free(controller->core));
    vitals_reset(&controller->signs, 0);
    if (controller->purge_timer)
        event_free(controller->purge_timer);
    event_free(controller->alarm);
    event_base_free(controller->base);
    arena_free(&controller->arena);
}
