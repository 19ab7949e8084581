#include "wire/shepherd_messages.h"

RECORD_TYPE(run_assignment, FIELD_IN_PLACE(run_assignment, run, run_id), FIELD(run_assignment, epoch),
            FIELD(run_assignment, boot_id), FIELD(run_assignment, shepherd_pid), FIELD(run_assignment, key),
            FIELD(run_assignment, uid), FIELD(run_assignment, gid), FIELD(run_assignment, cluster_id));

RECORD_TYPE(run_progress, FIELD_POINTER_TO(run_progress, exit, run_exit), FIELD(run_progress, ended_ms),
            FIELD(run_progress, scratch), FIELD(run_progress, private_folder),
            FIELD(run_progress, keeps_cgroup));

RECORD_TYPE(step_admission, FIELD(step_admission, ticket));
