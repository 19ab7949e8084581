#include "controller/requests/reconfigure.h"

#include "cluster/config_file.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/loop/worker.h"
#include "controller/nodes/members.h"
#include "controller/nodes/welcome.h"
#include "controller/requests/status.h"
#include "os/clock.h"
#include "os/log.h"

struct reconfigure {
    struct worker *worker;
};

struct config_read {
    struct work_item work;
    struct controller *controller;
    uint64_t peer;
    char *path;
    struct config *config;
    struct error err;
};

static void read_config(struct work_item *work)
{
    struct config_read *config_read = CONTAINER_OF(work, struct config_read, work);
    config_read->config = config_file_load(config_read->path, &config_read->err);
}

static bool check_config(const struct controller *controller, const struct config *config, struct error *err)
{
    if (!store_health_check(controller, err))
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
    welcome_all(controller);
    return true;
}

static void on_config_read(struct work_item *work)
{
    struct config_read *config_read = CONTAINER_OF(work, struct config_read, work);
    struct peer *peer = peers_find(config_read->controller, config_read->peer);
    struct error *err = &config_read->err;
    if (!peer) {
        config_free(config_read->config);
    } else if (config_read->config && apply_config(config_read->controller, config_read->config, err)) {
        status_handle(peer, NULL);
    } else {
        error_fill(err, err->code, "%s (the running configuration is unchanged)", err->text);
        peer_refuse(peer, err);
    }
    free(config_read->path);
    free(config_read);
}

/* A configuration file names programs that run as root, so an operator may only have the present file read
 * again. */
static bool check_reconfigure(const struct caller *caller, const struct reconfigure_request *request,
                              struct error *err)
{
    return caller_check_operator(caller, "reconfigure the cluster", err) &&
           (!request->path || members_caller_owns_cluster(caller) ||
            error_set(err, ERR_PERMISSION, "only the user who started the cluster may give it another file"));
}

void reconfigure_handle(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct reconfigure_request *request = message->body;
    struct error err;
    if (!check_reconfigure(&peer->caller, request, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    struct config_read *config_read = xmalloc(sizeof *config_read);
    *config_read =
        (struct config_read){ .work = { .run = read_config, .finish = on_config_read },
                              .controller = controller,
                              .peer = peer->id,
                              .path = xstrdup(text_or(request->path, core_config(controller->core)->path)) };
    worker_submit(controller->reconfigure->worker, &config_read->work);
}

void reconfigure_open(struct controller *controller)
{
    controller->reconfigure = xcalloc(1, sizeof *controller->reconfigure);
    controller->reconfigure->worker = worker_new(controller->base);
}

void reconfigure_close(struct controller *controller)
{
    worker_free(controller->reconfigure->worker);
    free(controller->reconfigure);
}
