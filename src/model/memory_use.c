#include "model/memory_use.h"

RECORD_TYPE(memory_use, FIELD(memory_use, job), FIELD(memory_use, attempt), FIELD(memory_use, bytes));

RECORD_TYPE(memory_report, FIELD_VECTOR_OF(memory_report, jobs, memory_use));
