#include "model/step_request.h"

RECORD_TYPE(step_request, FIELD(step_request, job), FIELD(step_request, name),
            FIELD(step_request, submit_line), FIELD_IN_PLACE(step_request, resources, resources),
            FIELD(step_request, relative), FIELD(step_request, distribution), FIELD(step_request, plane_size),
            FIELD(step_request, time_limit_s), FIELD(step_request, exact), FIELD(step_request, overlap),
            FIELD(step_request, internal));
