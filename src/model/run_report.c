#include "model/run_report.h"

RECORD_TYPE(run_id, FIELD(run_id, job), FIELD(run_id, attempt), FIELD(run_id, step));

RECORD_TYPE(run_wish, FIELD_IN_PLACE(run_wish, run, run_id), FIELD(run_wish, epoch), FIELD(run_wish, stop),
            FIELD(run_wish, suspended), FIELD(run_wish, time_limit_ms), FIELD(run_wish, key),
            FIELD(run_wish, cpus), FIELD(run_wish, memory_bytes),
            FIELD_IN_PLACE(run_wish, memory_cap, memory_limit));

RECORD_TYPE(run_signal, FIELD_IN_PLACE(run_signal, run, run_id), FIELD(run_signal, epoch),
            FIELD(run_signal, signal), FIELD(run_signal, scope), FIELD(run_signal, grace_s));

RECORD_TYPE(run_exit, FIELD_IN_PLACE(run_exit, run, run_id), FIELD(run_exit, epoch), FIELD(run_exit, stop),
            FIELD_IN_PLACE(run_exit, outcome, outcome), FIELD(run_exit, ended_ago_ms),
            FIELD(run_exit, node_fault), FIELD_POINTER_TO(run_exit, series, usage_series),
            FIELD(run_exit, prolog_failed));

RECORD_TYPE(array_shape, FIELD(array_shape, count), FIELD(array_shape, first), FIELD(array_shape, last),
            FIELD(array_shape, step));
