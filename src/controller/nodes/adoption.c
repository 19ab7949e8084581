#include "controller/nodes/adoption.h"

#include "controller/loop/attachment.h"
#include "controller/loop/keys.h"
#include "controller/nodes/lease_timer.h"
#include "core/restore.h"
#include "os/clock.h"
#include "os/log.h"
#include "tls/certificate.h"

bool adoption_needs_launches(const struct peer *peer, const struct agent_hello *hello)
{
    return hello->runs.count && !hello->describes_runs && hello->capabilities & CAPABILITY_DESCRIBE_RUNS &&
           core_node_may_have_newer_jobs(peer->controller->core, hello->node);
}

/* A launch is believed only if it has the run's key, which only a node that the job was launched on can know.
 */
void adoption_take_jobs(struct peer *peer, const struct agent_hello *hello)
{
    struct controller *controller = peer->controller;
    if (!hello->describes_runs || !core_node_may_have_newer_jobs(controller->core, peer->node))
        return;
    AUTO_ARENA struct arena arena = { 0 };
    job_vector launched = { 0 };
    vector_each (launch, &hello->launches) {
        struct run_id run = { launch->job.id, launch->job.attempt };
        if (tls_bytes_equal(launch->desired.key, keys_for_run(controller, &run, &arena)))
            arena_push(&arena, &launched, launch->job);
    }
    u64_vector ids =
        core_adopt_jobs(controller->core, clock_wall_ms(), peer->node, &hello->runs, &launched, &arena);
    if (ids.count)
        attachments_await_all(controller);
    vector_each (id, &ids) {
        log_info("job %" PRIu64 " began on %s after the backup, and is left to finish", *id, peer->node);
        const struct job *job = core_find_job(controller->core, *id, &arena);
        /* Another of the job's nodes may have been given up already. That node then needs a new lease, which
         * can run out again. */
        for (size_t i = 0; job && job->allocation && i < job->allocation->node_allocs.count; i++) {
            if (core_node_machine(controller->core, job->allocation->node_allocs.items[i].node))
                lease_timer_renew(controller, job->allocation->node_allocs.items[i].node, UINT32_MAX);
        }
    }
}
