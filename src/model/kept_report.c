#include "model/kept_report.h"

RECORD_TYPE(kept_report, FIELD(kept_report, node), FIELD(kept_report, at_ms),
            FIELD_IN_PLACE(kept_report, report, run_exit));
