/* This file gives each rank the variables and the descriptor by which it finds its launcher. */
#include "node/pmi/host.h"

#include "node/pmi/address.h"

/* These settings say where Open MPI 4 and 5 keep shared memory, which killed ranks would otherwise leave in
 * /dev/shm. */
static const char *const shared_memory_settings[] = { "btl_vader", "btl_sm", "osc_sm", "osc_rdma" };

#define SET(list, ...) arena_push(arena, list, arena_printf(arena, __VA_ARGS__))

static bool offer_pmi(struct pmi *pmi, const struct rank_state *state, struct arena *arena,
                      struct pmi_task *task, struct error *err)
{
    task->fd = pmi_socket_open(pmi, (size_t)(state - pmi->rank_states.states.items), err);
    SET(&task->variables, "PMI_FD=%d", task->fd);
    SET(&task->variables, "PMI_RANK=%u", state->rank);
    SET(&task->variables, "PMI_SIZE=%zu", pmi->world.node_of_rank.count);
    SET(&task->variables, "PMI_JOBID=%s", pmi->world.name);
    return task->fd >= 0;
}

static void offer_pmix(struct pmi *pmi, uint32_t rank, struct arena *arena, struct pmi_task *task)
{
    const struct pmi_world *world = &pmi->world;
    struct pmix_address address = { world->name, world->nodes.items[world->node], world->node,
                                    pmi->listener.port };
    pmix_address_tell(&address, rank, arena, &task->variables);
    /* On Omni-Path, Open MPI 5 needs 128 bits that all ranks share and no other step has. An inherited key is
     * another step's, so it is replaced. */
    SET(&task->variables, "OMPI_MCA_orte_precondition_transports=%016" PRIx64 "-%016" PRIx64, pmi->nonce,
        pmi->nonce * UINT64_C(0x9e3779b97f4a7c15));
    if (pmi->server)
        arena_push(arena, &task->defaults, MPICH_PREFERS_PMI);

    /* The folder must exist from the start, because a task may run mpirun, whose ranks never connect to this
     * server. */
    struct error ignored;
    if (world->node_of_rank.count == 1 || !pmi_make_scratch(pmi, &ignored))
        return;
    for (size_t i = 0; i < COUNT_OF(shared_memory_settings); i++)
        SET(&task->defaults, "OMPI_MCA_%s_backing_directory=%s", shared_memory_settings[i], world->scratch);
}

bool pmi_prepare_task(struct pmi *pmi, uint32_t rank, struct arena *arena, struct pmi_task *task,
                      struct error *err)
{
    *task = (struct pmi_task){ .fd = -1 };
    const struct rank_state *state = rank_states_find(&pmi->rank_states, rank);
    if (!state)
        return error_set(err, ERR_INVALID, "rank %u is not one of this node's", rank);
    if (pmi->listener.port)
        offer_pmix(pmi, rank, arena, task);
    return !pmi->server || offer_pmi(pmi, state, arena, task, err);
}
