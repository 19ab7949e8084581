/* Starts, runs and kills the real controller. This file does only what src/controller/controller.c does with
 * a folder, signals and an event loop, none of which the simulation has. */
#include "world.h"

#include "base/text.h"
#include "controller/dispatch.h"
#include "controller/features.h"
#include "controller/loop/commits.h"
#include "controller/loop/keys.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/tls_listener.h"
#include "controller/requests/maintenance.h"

static bool read_config(void *context, const char *path, struct buffer *out, struct error *err)
{
    (void)context, (void)err;
    if (text_list_has("gres.conf,cgroup.conf", path))
        return true;
    buffer_printf(out, "NodeName=n[0-%d] CPUs=%d\nSlurmdTimeout=%d\nKillWait=5\n", NODE_COUNT - 1, NODE_CPUS,
                  LEASE_S);
    return true;
}

void controller_start(void *unused)
{
    (void)unused;
    trace("the controller starts");
    world.host = CONTROLLER_HOST;
    struct controller *controller = world.controller = xmalloc(sizeof *controller);
    *controller = (struct controller){ .base = CONTROLLER_HOST, .dir = "/simulated", .store = world.store };
    features_open(controller);
    struct error err;
    struct config *config =
        config_load("simulated.conf", &(struct config_source){ .read = read_config }, &err);
    if (!config || !store_lead(world.store, &controller->epoch, &err) || !keys_load(controller, &err) ||
        !features_load(controller, config, &err) ||
        !tls_listener_open(controller, "controller", NULL, &dispatch_handlers, &err))
        rules_fail("%s", err.text);
    maintenance_start(controller);
    dispatch_listen(controller, UNIX_LISTENER_FD);
    lease_timer_start(controller);
    rules_check_store();
}

void controller_pass(void)
{
    world.host = CONTROLLER_HOST;
    features_pass(world.controller);
    if (world.controller->failed)
        rules_fail("the controller could not read its state back");
}

bool controller_is_settled(void)
{
    const struct controller *controller = world.controller;
    return controller && commits_idle(controller) && !store_health_error(controller) &&
           !core_has_changes(controller->core);
}

/* The controller is closed only to free its memory. By then it has no connection and disk.c writes nothing
 * for it, so the rest of the world sees a crash. */
void controller_kill(void)
{
    trace("the controller is killed");
    struct controller *controller = world.controller;
    world.controller = NULL;
    world.host = CONTROLLER_HOST;
    network_close_controllers_ends();
    features_close(controller);
    config_free(core_free(controller->core));
    arena_free(&controller->arena);
    free(controller);
}
