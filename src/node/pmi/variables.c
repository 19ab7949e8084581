/* How a rank finds its launcher. */
#include "node/pmi/host.h"

#include "node/pmi/pmix/names.h"

#include <string.h>

/* Each generation of PMIx client reads its own. These are what PMIx_server_setup_fork would set, but that
 * needs a running server. Clients and servers of different releases work together, so they cannot change. */
static const char *const uri_suffixes[] = { "2", "21", "3", "4", "41" };

/* Where Open MPI 4 and 5 keep shared memory, which killed ranks would otherwise leave in /dev/shm. */
static const char *const shared_memory_settings[] = { "btl_vader", "btl_sm", "osc_sm", "osc_rdma" };

#define SET(list, ...) arena_push(arena, list, arena_printf(arena, __VA_ARGS__))

static bool offer_pmi(struct pmi *pmi, const struct pmi_member *member, struct arena *arena,
                      struct pmi_task *task, struct error *err)
{
    task->fd = pmi_socket_open(pmi, (size_t)(member - pmi->roll.members.items), err);
    SET(&task->variables, "PMI_FD=%d", task->fd);
    SET(&task->variables, "PMI_RANK=%u", member->rank);
    SET(&task->variables, "PMI_SIZE=%zu", pmi->world.node_of_rank.count);
    SET(&task->variables, "PMI_JOBID=%s", pmi->world.name);
    return task->fd >= 0;
}

static void offer_pmix(struct pmi *pmi, uint32_t rank, struct arena *arena, struct pmi_task *task)
{
    const struct pmi_world *world = &pmi->world;
    SET(&task->variables, "PMIX_NAMESPACE=%s", world->name);
    SET(&task->variables, "PMIX_RANK=%u", rank);
    SET(&task->variables, "PMIX_HOSTNAME=%s", world->nodes.items[world->node]);
    SET(&task->variables, "PMIX_SECURITY_MODE=native");
    SET(&task->variables, "PMIX_GDS_MODULE=" PMIX_STORE_NAME);
    for (size_t i = 0; i < COUNT_OF(uri_suffixes); i++)
        SET(&task->variables, "PMIX_SERVER_URI%s=" PMIX_SERVER_NAME ".%u;tcp4://127.0.0.1:%u",
            uri_suffixes[i], world->node, pmi->door.port);

    /* The folder has to be there already, for a task may run mpirun, whose ranks never call our server. */
    struct error ignored;
    if (pmi->roll.members.count == 1 || !pmi_scratch_make(pmi, &ignored))
        return;
    for (size_t i = 0; i < COUNT_OF(shared_memory_settings); i++)
        SET(&task->defaults, "OMPI_MCA_%s_backing_directory=%s", shared_memory_settings[i], world->scratch);
}

bool pmi_prepare_task(struct pmi *pmi, uint32_t rank, struct arena *arena, struct pmi_task *task,
                      struct error *err)
{
    *task = (struct pmi_task){ .fd = -1 };
    const struct pmi_member *member = pmi_roll_find(&pmi->roll, rank);
    if (!member)
        return error_set(err, ERR_INVALID, "rank %u is not one of this node's", rank);
    if (pmi->door.port)
        offer_pmix(pmi, rank, arena, task);
    return !pmi->server || offer_pmi(pmi, member, arena, task, err);
}

bool pmi_variable_is_stale(const char *assignment)
{
    /* Others that begin alike, such as PMIX_MCA_ and PMI_DEBUG, are the user's own settings. */
    static const char *const prefixes[] = {
        "PMI_FD=",
        "PMI_PORT=",
        "PMI_ID=",
        "PMI_RANK=",
        "PMI_SIZE=",
        "PMI_JOBID=",
        "PMIX_NAMESPACE=",
        "PMIX_RANK=",
        "PMIX_HOSTNAME=",
        "PMIX_VERSION=",
        "PMIX_SERVER_",
        "PMIX_SYSTEM_TMPDIR=",
        "PMIX_GDS_MODULE=",
        "PMIX_PTL_MODULE=",
        "PMIX_SECURITY_MODE=",
        "PMIX_DSTORE_",
        "PMIX_BFROP_BUFFER_TYPE=",
    };
    const char *equals = text_after(assignment, "OMPI_MCA_") ? strchr(assignment, '=') : NULL;
    if (equals)
        return pmi_path_is_scratch(equals + 1);
    for (size_t i = 0; text_after(assignment, "PMI") && i < COUNT_OF(prefixes); i++) {
        if (text_after(assignment, prefixes[i]))
            return true;
    }
    return false;
}
