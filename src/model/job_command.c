#include "model/job_command.h"

RECORD_TYPE(job_changes, FIELD(job_changes, fields), FIELD_IN_PLACE(job_changes, values, job_spec),
            FIELD(job_changes, time_limit_change_s), FIELD(job_changes, end_ms), FIELD(job_changes, throttle),
            FIELD_POINTER_TO(job_changes, dependency, dependency));

RECORD_TYPE(job_command, FIELD(job_command, verb), FIELD_IN_PLACE(job_command, filter, job_filter),
            FIELD(job_command, signal), FIELD(job_command, scope),
            FIELD_POINTER_TO(job_command, changes, job_changes), FIELD(job_command, message));

RECORD_TYPE(job_refusal, FIELD_IN_PLACE(job_refusal, job, job_ref), FIELD(job_refusal, code),
            FIELD(job_refusal, text));

RECORD_TYPE(job_command_result, FIELD(job_command_result, jobs_affected),
            FIELD_VECTOR_OF(job_command_result, refusals, job_refusal));

RECORD_TYPE(command_progress, FIELD(command_progress, first_new_id), FIELD(command_progress, refs_done),
            FIELD(command_progress, last_job), FIELD(command_progress, ref_has_acted));
