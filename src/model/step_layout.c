#include "model/step_layout.h"

#include "base/text.h"

uint64_t step_task_count(const struct job_step *step)
{
    uint64_t count = 0;
    vector_each (alloc, &step->node_allocs)
        count += alloc->tasks;
    return count;
}

bool step_find_node(const struct job_step *step, const char *name, uint32_t *node)
{
    for (*node = 0; *node < step->node_allocs.count; ++*node) {
        if (text_equal(step->node_allocs.items[*node].node, name))
            return true;
    }
    return false;
}

/* Returns how many ranks a node gets in each of its turns. */
static uint32_t ranks_per_turn(const struct job_step *step)
{
    switch (step->distribution) {
    case DISTRIBUTION_CYCLIC:
        return 1;
    case DISTRIBUTION_PLANE:
        return MAX(step->plane_size, 1);
    case DISTRIBUTION_BLOCK:
    case DISTRIBUTION_ARBITRARY:
        break;
    }
    return UINT32_MAX;
}

static void deal(struct arena *arena, const struct job_step *step, u32_vector *node_of_rank)
{
    uint64_t per_turn = ranks_per_turn(step), total = step_task_count(step);
    for (uint64_t dealt = 0; node_of_rank->count < total; dealt += per_turn) {
        for (uint32_t node = 0; node < step->node_allocs.count; node++) {
            for (uint64_t i = dealt; i < MIN(dealt + per_turn, step->node_allocs.items[node].tasks); i++)
                arena_push(arena, node_of_rank, node);
        }
    }
}

static bool fits_allocs(struct arena *arena, const struct job_step *step, const u32_vector *task_nodes)
{
    uint32_t *counts = arena_alloc(arena, step->node_allocs.count * sizeof *counts);
    vector_each (node, task_nodes) {
        if (*node >= step->node_allocs.count || ++counts[*node] > step->node_allocs.items[*node].tasks)
            return false;
    }
    return task_nodes->count == step_task_count(step);
}

bool step_layout(struct arena *arena, const struct job_step *step, const u32_vector *task_nodes,
                 u32_vector *node_of_rank, struct error *err)
{
    uint64_t total = step_task_count(step);
    *node_of_rank = (u32_vector){ 0 };
    if (!total || total > STEP_MAX_TASKS)
        return error_set(err, ERR_INVALID, "a step cannot have %" PRIu64 " tasks; ask for 1 to %u", total,
                         STEP_MAX_TASKS);
    if (step->distribution != DISTRIBUTION_ARBITRARY || !task_nodes->count) {
        deal(arena, step, node_of_rank);
        return true;
    }
    vector_each (node, task_nodes)
        arena_push(arena, node_of_rank, *node);
    return fits_allocs(arena, step, task_nodes) ||
           error_set(err, ERR_INVALID,
                     "the list of the tasks' nodes does not fit the step; name one node "
                     "of the job for each task");
}

u32_vector step_layout_ranks_on(struct arena *arena, const u32_vector *node_of_rank, uint32_t node)
{
    u32_vector ranks = { 0 };
    for (uint32_t rank = 0; rank < node_of_rank->count; rank++) {
        if (node_of_rank->items[rank] == node)
            arena_push(arena, &ranks, rank);
    }
    return ranks;
}
