#include "cli/slurm/interactive/launch_lines.h"

#include "cli/slurm/interactive/task_states.h"
#include "model/step_layout.h"

void launch_lines_print(const struct invocation *cmd, const struct job_step *step,
                        const struct step_launch *launch)
{
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector node_of_rank = { 0 };
    /* A layout that is wrong is reported by the launch itself. */
    if (!step_layout(&arena, step, &launch->task_nodes, &node_of_rank, &(struct error){ 0 }))
        return;
    AUTO_FREE struct ranges *ranks_on = xcalloc(step->node_allocs.count, sizeof *ranks_on);
    for (uint32_t rank = 0; rank < node_of_rank.count; rank++)
        ranges_add(&ranks_on[node_of_rank.items[rank]], launch->first_rank + rank);
    for (size_t node = 0; node < step->node_allocs.count; node++) {
        const struct node_alloc *alloc = &step->node_allocs.items[node];
        bool is_list = alloc->tasks > 1;
        command_note(cmd, "launching StepId=%" PRIu64 ".%u on host %s, %u tasks: %s%s%s", step->job, step->id,
                     alloc->node, alloc->tasks, is_list ? "[" : "", task_ranks_text(&arena, &ranks_on[node]),
                     is_list ? "]" : "");
        ranges_free(&ranks_on[node]);
    }
}
