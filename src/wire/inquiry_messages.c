#include "wire/inquiry_messages.h"

RECORD_TYPE(log_inquiry, FIELD(log_inquiry, id), FIELD_IN_PLACE(log_inquiry, job, job),
            FIELD(log_inquiry, groups), FIELD_IN_PLACE(log_inquiry, request, log_request),
            FIELD(log_inquiry, path), FIELD(log_inquiry, script_folder));

RECORD_TYPE(held_cpus, FIELD(held_cpus, job), FIELD(held_cpus, attempt), FIELD(held_cpus, node),
            FIELD(held_cpus, count), FIELD(held_cpus, ids));

RECORD_TYPE(held_cpus_request, FIELD(held_cpus_request, jobs));

RECORD_TYPE(held_cpus_reply, FIELD_VECTOR_OF(held_cpus_reply, held, held_cpus));

RECORD_TYPE(usage_inquiry, FIELD(usage_inquiry, id), FIELD_IN_PLACE(usage_inquiry, run, run_id),
            FIELD(usage_inquiry, with_processes), FIELD_VECTOR_OF(usage_inquiry, held, held_cpus));

RECORD_TYPE(inquiry_answer, FIELD(inquiry_answer, id), FIELD_POINTER_TO(inquiry_answer, refusal, refusal),
            FIELD_POINTER_TO(inquiry_answer, log, log_piece),
            FIELD_VECTOR_OF(inquiry_answer, snapshots, usage_snapshot),
            FIELD_VECTOR_OF(inquiry_answer, held, held_cpus));
