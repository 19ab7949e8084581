#include "wire/step_parts.h"

RECORD_TYPE(step_part, FIELD_IN_PLACE(step_part, grant, step_grant),
            FIELD_IN_PLACE(step_part, launch, step_launch));

RECORD_TYPE(step_parts, FIELD_VECTOR_OF(step_parts, parts, step_part));
