/* preempt_mode.h: what becomes of a job that has to make way for another. The numbers are stored. */
#pragma once

#include "base/error.h"

enum preempt_mode {
    PREEMPT_INHERIT = 0, /* A QOS follows the partition, and a partition the cluster. */
    PREEMPT_OFF = 1,
    PREEMPT_REQUEUE = 2, /* One that may not be requeued is cancelled. */
    PREEMPT_CANCEL = 3,
    PREEMPT_SUSPEND = 4,
};

const char *preempt_mode_name(enum preempt_mode mode); /* "REQUEUE", or "CLUSTER" to inherit. */
bool preempt_mode_parse(const char *text, enum preempt_mode *mode, struct error *err);
