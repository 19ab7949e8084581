/* maintenance.h: removing old records from the store, and making the backups that no other process can make.
 */
#pragma once

#include "controller/loop/peer.h"

void maintenance_open(struct controller *controller);
void maintenance_close(struct controller *controller);
/* Starts the periodic purge. Call this once the core has been loaded. */
void maintenance_start(struct controller *controller);
void maintenance_handle_backup(struct peer *peer, const struct message *message);
