#include "controller/loop/launch_folder.h"

void launch_folder_fold(struct launch_folder *folder, struct launch *launch, struct arena *arena)
{
    const struct allocation *whole = launch->job.allocation;
    if (folder->allocation != whole) {
        launch_folder_clear(folder);
        folder->allocation = whole;
        folder->folded = folded_allocs_of(&folder->arena, whole);
    }
    struct allocation *own = arena_copy(arena, whole, sizeof *whole);
    own->node_allocs = (typeof(own->node_allocs)){ &whole->node_allocs.items[launch->alloc], 1 };
    own->steps = (step_vector){ 0 };
    launch->job.allocation = own;
    launch->folded = &folder->folded;
    /* These may name thousands of nodes, and only the planner reads them. */
    struct job_spec *spec = arena_copy(arena, launch->job.spec, sizeof *spec);
    spec->resources.nodelist = spec->resources.exclude = NULL;
    launch->job.spec = spec;
}

void launch_folder_clear(struct launch_folder *folder)
{
    arena_free(&folder->arena);
    *folder = (struct launch_folder){ 0 };
}
