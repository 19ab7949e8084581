#include "wire/diagnosis_requests.h"

RECORD_TYPE(explain_request, FIELD_IN_PLACE(explain_request, run, run_id),
            FIELD_IN_PLACE(explain_request, siblings, high_water), FIELD(explain_request, tasks),
            FIELD(explain_request, omits_errors));

RECORD_TYPE(explanation, FIELD_IN_PLACE(explanation, job, job), FIELD(explanation, now_ms),
            FIELD_VECTOR_OF(explanation, findings, finding), FIELD(explanation, gaps));

RECORD_TYPE(usage_request, FIELD_IN_PLACE(usage_request, run, run_id), FIELD(usage_request, with_processes));

RECORD_TYPE(live_run, FIELD(live_run, node), FIELD_IN_PLACE(live_run, snapshot, usage_snapshot));

RECORD_TYPE(usage_report, FIELD_IN_PLACE(usage_report, job, job), FIELD(usage_report, now_ms),
            FIELD_IN_PLACE(usage_report, usage, usage), FIELD_IN_PLACE(usage_report, series, usage_series),
            FIELD_VECTOR_OF(usage_report, steps, job_step), FIELD_VECTOR_OF(usage_report, live, live_run),
            FIELD(usage_report, gaps));

RECORD_TYPE(log_search, FIELD(log_search, job), FIELD(log_search, task), FIELD(log_search, start),
            FIELD(log_search, rank), FIELD(log_search, has_succeeded), FIELD(log_search, includes_output));

RECORD_TYPE(log_request, FIELD_IN_PLACE(log_request, run, run_id), FIELD(log_request, stream),
            FIELD(log_request, offset), FIELD(log_request, max_bytes),
            FIELD_VECTOR_OF(log_request, searches, log_search));

RECORD_TYPE(log_piece, FIELD(log_piece, node), FIELD(log_piece, path), FIELD(log_piece, exists),
            FIELD(log_piece, file_size), FIELD(log_piece, offset), FIELD(log_piece, data),
            FIELD(log_piece, attempt), FIELD(log_piece, state),
            FIELD_VECTOR_OF(log_piece, errors, output_errors), FIELD(log_piece, modified_ms));
