#include "wire/requests.h"

const struct record_type nothing_type = { .name = "nothing" };

RECORD_TYPE(refusal, FIELD(refusal, code), FIELD(refusal, text), FIELD(refusal, cluster_is_down));

RECORD_TYPE(submit_request, FIELD_IN_PLACE(submit_request, submission, submission),
            FIELD(submit_request, script), FIELD_IN_PLACE(submit_request, context, job_context),
            FIELD(submit_request, test_only), FIELD(submit_request, for_other_user),
            FIELD(submit_request, retry_key), FIELD(submit_request, repeated),
            FIELD_POINTER_TO(submit_request, first_step, step_request),
            FIELD_VECTOR_OF(submit_request, later_parts, submission));

RECORD_TYPE(submit_reply, FIELD(submit_reply, id), FIELD(submit_reply, cluster_name),
            FIELD(submit_reply, warnings), FIELD_POINTER_TO(submit_reply, trial, allocation),
            FIELD_POINTER_TO(submit_reply, grant, step_grant));

RECORD_TYPE(wait_request, FIELD(wait_request, id));
RECORD_TYPE(wait_reply, FIELD(wait_reply, status));
RECORD_TYPE(job_cursor, FIELD(job_cursor, in_history), FIELD(job_cursor, major), FIELD(job_cursor, minor));

RECORD_TYPE(job_query, FIELD_IN_PLACE(job_query, filter, job_filter), FIELD(job_query, reach),
            FIELD(job_query, since_ms), FIELD(job_query, until_ms),
            FIELD_IN_PLACE(job_query, cursor, job_cursor));

RECORD_TYPE(job_page, FIELD_VECTOR_OF(job_page, jobs, job), FIELD_POINTER_TO(job_page, next, job_cursor),
            FIELD(job_page, cluster_name), FIELD(job_page, now_ms));

RECORD_TYPE(payload_request, FIELD_IN_PLACE(payload_request, job, job_ref));
RECORD_TYPE(payload_reply, FIELD(payload_reply, script), FIELD_IN_PLACE(payload_reply, context, job_context));
RECORD_TYPE(cluster_query, FIELD(cluster_query, after_node), FIELD(cluster_query, with_gpu_samples));

RECORD_TYPE(cluster_page, FIELD_VECTOR_OF(cluster_page, nodes, node), FIELD(cluster_page, more),
            FIELD(cluster_page, cluster_name), FIELD_VECTOR_OF(cluster_page, partitions, partition),
            FIELD_VECTOR_OF(cluster_page, licenses, gres),
            FIELD_VECTOR_OF(cluster_page, used_licenses, gres));

RECORD_TYPE(status_reply, FIELD(status_reply, cluster_name), FIELD(status_reply, host_name),
            FIELD(status_reply, version), FIELD(status_reply, pid), FIELD(status_reply, uid),
            FIELD(status_reply, epoch), FIELD(status_reply, start_ms), FIELD(status_reply, pending_jobs),
            FIELD(status_reply, running_jobs), FIELD(status_reply, config_path),
            FIELD(status_reply, config_warnings), FIELD_VECTOR_OF(status_reply, settings, setting),
            FIELD(status_reply, store_error), FIELD(status_reply, store_name),
            FIELD(status_reply, damaged_records), FIELD(status_reply, standbys),
            FIELD(status_reply, awaiting_confirmation), FIELD(status_reply, restore_note),
            FIELD(status_reply, caller_is_operator));

RECORD_TYPE(reconfigure_request, FIELD(reconfigure_request, path));
RECORD_TYPE(shutdown_request, FIELD(shutdown_request, cancel));
