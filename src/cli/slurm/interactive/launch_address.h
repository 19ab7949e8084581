/* launch_address.h: finds the value of SLURM_LAUNCH_NODE_IPADDR. Programs often tell their ranks to meet at
 * that address. */
#pragma once

#include "wire/step_requests.h"

/* Returns the numeric address at which the step's nodes would reach this host. Returns the loopback address
 * if the nodes are not on a network. */
const char *launch_address_find(struct arena *arena, const struct step_ticket *ticket);
