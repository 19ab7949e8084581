/* lease_file.h: the lease as a restarted agent finds it, so that it can renew it while the controller is
 * down. */
#pragma once

#include "uplink/uplink.h"

/* Leaves the lease as it is unless the file is from this boot. */
void lease_file_load(const char *path, const char *boot_id, struct uplink_lease *lease);
/* A failure costs little: at worst jobs freeze until the controller is back. */
void lease_file_save(const char *path, const char *boot_id, const struct uplink_lease *lease);
