#include "core/lifecycle/job_trust.h"

#include "core/lifecycle/state.h"

bool job_trust_check_node(const struct core *core, const struct caller *caller, const char *node,
                          struct error *err)
{
    const struct host *host =
        caller->is_operator_elsewhere ? inventory_find_host(&core->inventory, node) : NULL;
    return !host || !host->stored->trusted ||
           error_set(err, ERR_PERMISSION,
                     "root and operators cannot reach into a job on %s from a node that is trusted less; use "
                     "the controller's host or a login node",
                     node);
}

bool job_trust_check_step(const struct core *core, const struct caller *caller, const struct job_step *step,
                          struct error *err)
{
    for (size_t i = 0; caller->is_operator_elsewhere && i < step->node_allocs.count; i++) {
        if (!job_trust_check_node(core, caller, step->node_allocs.items[i].node, err))
            return false;
    }
    return true;
}

bool job_trust_check_run(const struct core *core, const struct caller *caller, const struct job *job,
                         struct error *err)
{
    return !job->allocation ||
           job_trust_check_node(core, caller, job->allocation->node_allocs.items[0].node, err);
}
