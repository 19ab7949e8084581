/* Status, reconfiguration and shutting down. */
#include "controller/nodes/trust.h"

#include "base/text.h"
#include "controller/pools/pools.h"
#include "os/clock.h"

#include "cluster/config_file.h"
#include "controller/requests/confirm.h"
#include "os/log.h"

#include <limits.h>
#include <unistd.h>

void admin_handle_status(struct peer *peer, const struct message *message)
{
    (void)message;
    const struct controller *controller = peer->controller;
    const struct config *config = core_config(controller->core);
    struct job_counts counts = core_job_counts(controller->core);
    AUTO_ARENA struct arena arena = { 0 };
    char host_name[HOST_NAME_MAX + 1] = "";
    gethostname(host_name, sizeof host_name - 1);
    struct status_reply status = {
        .cluster_name = config->cluster_name,
        .host_name = host_name,
        .version = ROTA_VERSION,
        .pid = (uint32_t)getpid(),
        .uid = geteuid(),
        .epoch = controller->epoch,
        .start_ms = controller->start_ms,
        .pending_jobs = counts.pending,
        .running_jobs = counts.running,
        .config_path = config->path,
        .config_warnings = config->warnings,
        .settings = config_describe(&arena, config),
        .store_name = store_name(controller->store),
        .awaiting_confirmation = confirm_count_waiting(controller),
        .restore_note = controller->restore_note,
        .damaged_records = store_damaged_count(controller->store),
        .standbys = controller->tls_listener ? tls_listener_standbys(controller->tls_listener, &arena)
                                             : (string_vector){ 0 },
        .store_error = controller_has_store_error(controller) ? controller->store_error.text : NULL,
    };
    peer_reply(peer, MSG_STATUS, &status);
}

struct reading {
    struct work_item work;
    struct controller *controller;
    uint64_t peer;
    char *path;
    struct config *config;
    struct error err;
};

static void read_config(struct work_item *work)
{
    struct reading *reading = CONTAINER_OF(work, struct reading, work);
    reading->config = config_file_load(reading->path, &reading->err);
}

static bool check_config(const struct controller *controller, const struct config *config, struct error *err)
{
    if (!commits_check_store(controller, err))
        return false;
    return text_equal(config->database_url, core_config(controller->core)->database_url) ||
           error_set(err, ERR_CONFIG,
                     "StateDatabase cannot change while the controller runs; `rota down`, move the state "
                     "with `rota restore`, and `rota up`");
}

static bool apply_config(struct controller *controller, struct config *config, struct error *err)
{
    if (!check_config(controller, config, err) ||
        !core_reconfigure(controller->core, clock_wall_ms(), config, err)) {
        config_free(config);
        return false;
    }
    log_info("reconfigured from %s", text_or(config->path, "the defaults"));
    vector_each (warning, &config->warnings)
        log_warning("%s", *warning);
    agents_welcome_all(controller);
    return true;
}

static void on_config_read(struct work_item *work)
{
    struct reading *reading = CONTAINER_OF(work, struct reading, work);
    struct peer *peer = peers_find(reading->controller, reading->peer);
    struct error *err = &reading->err;
    if (!peer) {
        config_free(reading->config);
    } else if (reading->config && apply_config(reading->controller, reading->config, err)) {
        admin_handle_status(peer, NULL);
    } else {
        error_fill(err, err->code, "%s (the running configuration is unchanged)", err->text);
        peer_refuse(peer, err);
    }
    free(reading->path);
    free(reading);
}

/* A file names programs that run as root, so an operator may only have the present one read again. */
static bool check_reconfigure(const struct caller *caller, const struct reconfigure_request *request,
                              struct error *err)
{
    return caller_check_operator(caller, "reconfigure the cluster", err) &&
           (!request->path || members_caller_owns_cluster(caller) ||
            error_set(err, ERR_PERMISSION, "only the user who started the cluster may give it another file"));
}

void admin_handle_reconfigure(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct reconfigure_request *request = message->body;
    struct error err;
    if (!check_reconfigure(&peer->caller, request, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    struct reading *reading = xmalloc(sizeof *reading);
    *reading =
        (struct reading){ .work = { .run = read_config, .finish = on_config_read },
                          .controller = controller,
                          .peer = peer->id,
                          .path = xstrdup(text_or(request->path, core_config(controller->core)->path)) };
    worker_submit(controller->config_worker, &reading->work);
}

static bool check_shutdown(const struct peer *peer, const struct shutdown_request *request, struct error *err)
{
    const struct controller *controller = peer->controller;
    uint64_t running = core_job_counts(controller->core).running;
    if (!caller_check_operator(&peer->caller, "stop the cluster", err))
        return false;
    if (running && !request->cancel)
        return error_set(err, ERR_BUSY,
                         "%" PRIu64 " job%s still running; wait for %s, or use `rota down --cancel`", running,
                         running == 1 ? " is" : "s are", running == 1 ? "it" : "them");
    return !running || !controller_has_store_error(controller) ||
           error_set(err, ERR_STORE, "the ends of running jobs could not be recorded: %s",
                     controller->store_error.text);
}

void admin_handle_shutdown(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct shutdown_request *request = message->body;
    struct error err;
    if (!check_shutdown(peer, request, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    log_info("going down at the request of user %u", peer->caller.uid);
    core_halt(controller->core);
    controller->shutdown_peer = maybe_of((int64_t)peer->id);
    if (request->cancel) {
        AUTO_ARENA struct arena arena = { 0 };
        core_change_jobs(controller->core, clock_wall_ms(), &peer->caller,
                         &(struct job_command){ .verb = VERB_CANCEL }, NULL, &arena);
        controller->write_despite_store_error = true;
    }
}

void admin_follow_shutdown(struct controller *controller)
{
    if (!controller->shutdown_peer.set || controller->stopping || core_job_counts(controller->core).running ||
        pools_delay_shutdown(controller))
        return;
    commits_send(controller, (uint64_t)controller->shutdown_peer.value, MSG_DONE, NULL);
    controller->stopping = true;
}
