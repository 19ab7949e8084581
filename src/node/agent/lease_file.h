/* lease_file.h: keeps the node's lease in a file, so that a restarted agent can go on renewing the lease
 * while the controller is down. */
#pragma once

#include "uplink/uplink.h"

/* Leaves `lease` unchanged unless the file was written since the last boot. */
void lease_file_load(const char *path, const char *boot_id, struct uplink_lease *lease);
/* A failure is ignored. At worst, jobs freeze until the controller is back. */
void lease_file_save(const char *path, const char *boot_id, const struct uplink_lease *lease);
