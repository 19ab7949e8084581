/* notice.h: the times that follow notice that a machine is about to be taken away. */
#pragma once

#include <stdint.h>

enum {
    /* From a job's --signal to SIGTERM. With the next, it fits the 30 s that clouds and Slurm commonly give.
     */
    NOTICE_GRACE_S = 20,
    NOTICE_KILL_S = 5,  /* From then to SIGKILL. */
    NOTICE_LEAVE_S = 5, /* For the node to report and go. */
};

/* How long before a known end a node gives itself notice. */
static inline int64_t notice_lead_ms(uint32_t grace_s)
{
    return INT64_C(1000) * ((int64_t)grace_s + NOTICE_KILL_S + NOTICE_LEAVE_S);
}
