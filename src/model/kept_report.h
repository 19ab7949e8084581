/* kept_report.h: one node's report of the end of a wide job or step, as it is stored until the other nodes
 * have reported too. */
#pragma once

#include "model/run_report.h"

struct kept_report {
    const char *node;
    int64_t at_ms;          /* When the controller took the report. */
    struct run_exit report; /* The series is stored apart. */
};

extern const struct record_type kept_report_type;
