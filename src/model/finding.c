#include "model/finding.h"

RECORD_TYPE(finding, FIELD(finding, code), FIELD(finding, text), FIELD(finding, advice),
            FIELD(finding, details), FIELD(finding, needs_attention), FIELD(finding, options));

RECORD_TYPE(high_water, FIELD(high_water, memory_bytes), FIELD(high_water, elapsed_ms));
