#include "core/lifecycle/conditions.h"

#include "core/lifecycle/footprint.h"
#include "core/lifecycle/specs.h"

void conditions_note_delay(struct live_dependency *dependency, int64_t met_at_ms)
{
    dependency->next_delay_ms = maybe_of(MIN(maybe_or(dependency->next_delay_ms, INT64_MAX), met_at_ms));
}

void conditions_set(struct live_job *job, const struct dependency *dependency)
{
    struct live_dependency *earlier = job->dependency;
    job->dependency = NULL;
    if (dependency && dependency->conditions.count) {
        job->dependency = xcalloc(1, sizeof *job->dependency);
        job->dependency->record = record_clone(&dependency_type, dependency);
        vector_each (condition, &dependency->conditions) {
            job->dependency->met += condition->verdict == VERDICT_MET;
            job->dependency->failed += condition->verdict == VERDICT_FAILED;
            job->dependency->has_singleton |= condition->kind == CONDITION_SINGLETON;
            if (condition->verdict == VERDICT_OPEN && condition->met_at_ms)
                conditions_note_delay(job->dependency, condition->met_at_ms);
        }
    }
    job->record.dependency = job->dependency ? job->dependency->record : NULL;
    if (job->dependency)
        footprint_count_piece(specs_footprint(job), footprint_of_dependency(job->record.dependency), true);
    if (earlier)
        footprint_count_piece(specs_footprint(job), footprint_of_dependency(earlier->record), false);
    if (earlier)
        free(earlier->record);
    free(earlier);
}
