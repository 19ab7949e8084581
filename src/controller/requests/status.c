#include "controller/requests/status.h"

#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/remote_peer.h"
#include "controller/requests/confirm.h"
#include "core/job_ids.h"

#include <limits.h>
#include <unistd.h>

static setting_vector describe_settings(const struct controller *controller, struct arena *arena)
{
    setting_vector settings = config_describe(arena, core_config(controller->core));
    arena_push(arena, &settings,
               (struct setting){ "NEXT_JOB_ID",
                                 arena_printf(arena, "%" PRIu64, core_next_job_id(controller->core)) });
    arena_push(arena, &settings, (struct setting){ "StateSaveLocation", controller->dir });
    return settings;
}

void status_handle(struct peer *peer, const struct message *message)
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
        .settings = describe_settings(controller, &arena),
        .store_name = store_name(controller->store),
        .awaiting_confirmation = confirm_count_waiting(controller),
        .restore_note = controller->restore_note,
        .damaged_records = store_damaged_count(controller->store),
        .standbys = remote_peers_list_standbys(controller, &arena),
        .store_error = store_health_error(controller) ? store_health_error(controller)->text : NULL,
        .caller_is_operator = peer->caller.is_operator,
    };
    peer_reply(peer, MSG_STATUS, &status);
}

void status_handle_network(struct peer *peer, const struct message *message)
{
    (void)message;
    peer_reply(peer, MSG_NETWORK, &core_config(peer->controller->core)->network);
}
