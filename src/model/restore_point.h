/* restore_point.h: records what a cluster knows about the period that it lost when it was last restored from
 * a backup. */
#pragma once

#include "base/record.h"

/* A running job may have made steps since the backup, so its next step's number is raised by this much. */
#define RESTORE_STEP_JUMP 100000

struct restore_point {
    int64_t backup_ms; /* This time is no later than when the backup was made. */
    /* The ids from `first_lost_id` up to `first_new_id` may have been given out since the backup, so they are
     * never given out again. */
    uint64_t first_lost_id, first_new_id;
};

extern const struct record_type restore_point_type;
