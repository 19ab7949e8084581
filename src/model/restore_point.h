/* restore_point.h: what a cluster knows of the time that it lost when it was last restored from a backup. */
#pragma once

#include "base/record.h"

/* A running job may have made steps since the backup, so its next one is numbered this much higher. */
#define RESTORE_STEP_JUMP 100000

struct restore_point {
    int64_t backup_ms; /* No later than the backup was made. */
    /* The ids from the first up to the second may have been given since then, and are never given again. */
    uint64_t first_lost_id, first_new_id;
};

extern const struct record_type restore_point_type;
