/* controller_list.h: the list of controllers, which must be the same for all of them.
 *
 * A node renews its own lease while every address on the list refuses connections, so a controller that is
 * not on the list must never lead. */
#pragma once

#include "controller/loop/state.h"

/* Whether this controller may lead a store that another has set up. If so, *advertise becomes the list to
 * use, and the cluster's folder gets the credentials of a controller's host. */
bool controller_list_follow(struct store *store, const struct controller_settings *settings, char **advertise,
                            struct error *err);
/* Stores the leader's list. The folder gets the credentials of a controller's host if there can be a standby,
 * and loses them otherwise. This waits for the disk, so it is only for start-up. */
bool controller_list_publish(struct controller *controller, const char *listen, struct error *err);
