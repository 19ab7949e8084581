/* gpu_owners.h: finds out which of the processes on a GPU belong to the run of this shepherd. */
#pragma once

#include "node/confine/gpu_tally.h"

/* A process is looked up once and then remembered, because the driver still names it after it has ended. A
 * zeroed struct is ready for use. */
struct gpu_owners {
    VECTOR(struct gpu_owner) known;
    bool is_in_pid_namespace; /* The driver may then number processes differently from this shepherd. */
    /* In a pid namespace, a process on a GPU has one of these files open. NULL if the machine has none. */
    const char *driver_files;
};

void gpu_owners_examine_machine(struct gpu_owners *owners);
struct gpu_sighting gpu_owners_sort(struct gpu_owners *owners, const struct gpu_reading *reading);
/* Lists the run's processes in the reading that are alive now, and adds up their memory. */
u32_vector gpu_owners_living(struct arena *arena, const struct gpu_reading *reading, uint64_t *bytes);
void gpu_owners_free(struct gpu_owners *owners);
