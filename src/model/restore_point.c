#include "model/restore_point.h"

RECORD_TYPE(restore_point, FIELD(restore_point, backup_ms), FIELD(restore_point, first_lost_id),
            FIELD(restore_point, first_new_id));
