/* notice.h: defines the timetable that follows a notice, which is a warning that a machine is about to be
 * taken away. */
#pragma once

#include <stdint.h>

enum {
    /* The time from a job's --signal to SIGTERM. With the next two, it fits the 30 s of notice that clouds
     * and Slurm commonly give. */
    NOTICE_GRACE_S = 20,
    NOTICE_KILL_S = 5,  /* The time from SIGTERM to SIGKILL. */
    NOTICE_LEAVE_S = 5, /* The time for the node to report and leave. */
};

/* Returns how long before a known end time a node gives itself notice. */
static inline int64_t notice_lead_ms(uint32_t grace_s)
{
    return INT64_C(1000) * ((int64_t)grace_s + NOTICE_KILL_S + NOTICE_LEAVE_S);
}
