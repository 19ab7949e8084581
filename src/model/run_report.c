#include "model/run_report.h"

RECORD_TYPE(run_id, FIELD(run_id, job), FIELD(run_id, attempt), FIELD(run_id, step));

RECORD_TYPE(desired_state, FIELD_IN_PLACE(desired_state, run, run_id), FIELD(desired_state, epoch),
            FIELD(desired_state, stop), FIELD(desired_state, suspended), FIELD(desired_state, time_limit_ms),
            FIELD(desired_state, key), FIELD(desired_state, cpus), FIELD(desired_state, memory_bytes),
            FIELD_IN_PLACE(desired_state, memory_cap, memory_limit), FIELD(desired_state, awaits_prolog));

RECORD_TYPE(run_signal, FIELD_IN_PLACE(run_signal, run, run_id), FIELD(run_signal, epoch),
            FIELD(run_signal, signal), FIELD(run_signal, scope), FIELD(run_signal, grace_s),
            FIELD(run_signal, message), FIELD(run_signal, step_limit_s));

RECORD_TYPE(run_exit, FIELD_IN_PLACE(run_exit, run, run_id), FIELD(run_exit, epoch), FIELD(run_exit, stop),
            FIELD_IN_PLACE(run_exit, outcome, outcome), FIELD(run_exit, ended_ago_ms),
            FIELD(run_exit, node_fault), FIELD_POINTER_TO(run_exit, series, usage_series),
            FIELD(run_exit, prolog_failed));

RECORD_TYPE(array_bounds, FIELD(array_bounds, count), FIELD(array_bounds, first), FIELD(array_bounds, last),
            FIELD(array_bounds, step));

struct array_bounds array_bounds_of(const struct ranges *indices)
{
    if (ranges_empty(indices))
        return (struct array_bounds){ 0 };
    return (struct array_bounds){ ranges_count(indices), ranges_first(indices), ranges_last(indices),
                                  indices->runs.count == 1 ? indices->runs.items[0].step : 1 };
}
