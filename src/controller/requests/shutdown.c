#include "controller/requests/shutdown.h"

#include "controller/loop/commits.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/pools/pools.h"
#include "os/clock.h"
#include "os/log.h"

struct shutdown {
    struct maybe peer; /* The id of the peer that has asked for it, if any has. */
};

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
    return !running || !store_health_error(controller) ||
           error_set(err, ERR_STORE, "the ends of running jobs could not be recorded: %s",
                     store_health_error(controller)->text);
}

void shutdown_handle(struct peer *peer, const struct message *message)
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
    controller->shutdown->peer = maybe_of((int64_t)peer->id);
    if (request->cancel) {
        AUTO_ARENA struct arena arena = { 0 };
        core_change_jobs(controller->core, clock_wall_ms(), &peer->caller,
                         &(struct job_command){ .verb = VERB_CANCEL }, NULL, &arena);
        commits_write_despite_error(controller);
    }
}

void shutdown_follow(struct controller *controller)
{
    if (!controller->shutdown->peer.set || controller->stopping ||
        core_job_counts(controller->core).running || pools_delay_shutdown(controller))
        return;
    open_commit_send(controller, (uint64_t)controller->shutdown->peer.value, MSG_DONE, NULL);
    controller->stopping = true;
}

bool shutdown_is_requested(const struct controller *controller)
{
    return controller->shutdown->peer.set;
}

void shutdown_halt_core(struct controller *controller)
{
    if (shutdown_is_requested(controller))
        core_halt(controller->core);
}

void shutdown_open(struct controller *controller)
{
    controller->shutdown = xcalloc(1, sizeof *controller->shutdown);
}

void shutdown_close(struct controller *controller)
{
    free(controller->shutdown);
}
