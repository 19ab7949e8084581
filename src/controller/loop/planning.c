#include "controller/loop/planning.h"

#include "controller/loop/stats.h"
#include "controller/loop/store_health.h"
#include "os/clock.h"

struct planning {
    bool is_paused;
};

void planning_open(struct controller *controller)
{
    controller->planning = xcalloc(1, sizeof *controller->planning);
}

void planning_close(struct controller *controller)
{
    free(controller->planning);
}

void planning_advance(struct controller *controller)
{
    if (store_health_error(controller) || controller->stopping || controller->planning->is_paused)
        return;
    int64_t now_ms = clock_wall_ms(), start_us = clock_steady_us();
    bool was_due = maybe_or(core_next_advance_ms(controller->core), INT64_MAX) <= now_ms;
    core_advance(controller->core, now_ms);
    controller->planning->is_paused = maybe_or(core_next_advance_ms(controller->core), INT64_MAX) <= now_ms;
    if (was_due)
        histogram_add(&controller->stats->planning_us, (uint64_t)(clock_steady_us() - start_us));
}

void planning_resume(struct controller *controller)
{
    controller->planning->is_paused = false;
}

struct maybe planning_next_ms(const struct controller *controller)
{
    return store_health_error(controller) || controller->planning->is_paused
               ? (struct maybe){ 0 }
               : core_next_advance_ms(controller->core);
}
