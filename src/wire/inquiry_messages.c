#include "wire/inquiry_messages.h"

RECORD_TYPE(log_inquiry, FIELD(log_inquiry, id), FIELD_IN_PLACE(log_inquiry, job, job),
            FIELD(log_inquiry, groups), FIELD_IN_PLACE(log_inquiry, request, log_request),
            FIELD(log_inquiry, path), FIELD(log_inquiry, script_folder));

RECORD_TYPE(usage_inquiry, FIELD(usage_inquiry, id), FIELD_IN_PLACE(usage_inquiry, run, run_id),
            FIELD(usage_inquiry, with_processes));

RECORD_TYPE(inquiry_answer, FIELD(inquiry_answer, id), FIELD_POINTER_TO(inquiry_answer, refusal, refusal),
            FIELD_POINTER_TO(inquiry_answer, log, log_piece),
            FIELD_VECTOR_OF(inquiry_answer, snapshots, usage_snapshot));
