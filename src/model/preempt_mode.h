/* preempt_mode.h: defines what happens to a job that another job preempts. The values are stored, so their
 * numbers must never change. */
#pragma once

#include "base/error.h"

enum preempt_mode {
    PREEMPT_INHERIT = 0, /* A QOS inherits the partition's mode, and a partition inherits the cluster's. */
    PREEMPT_OFF = 1,
    PREEMPT_REQUEUE = 2, /* A job that may not be requeued is cancelled. */
    PREEMPT_CANCEL = 3,
    PREEMPT_SUSPEND = 4,
};

/* Returns a name such as "REQUEUE". The name of PREEMPT_INHERIT is "CLUSTER". */
const char *preempt_mode_name(enum preempt_mode mode);
bool preempt_mode_parse(const char *text, enum preempt_mode *mode, struct error *err);
