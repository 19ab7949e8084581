/* launch_address.h: SLURM_LAUNCH_NODE_IPADDR, at which programs often tell their ranks to meet. */
#pragma once

#include "wire/step_requests.h"

/* The numeric address by which the step's nodes would reach this host. Loopback if they are on no network. */
const char *launch_address_find(struct arena *arena, const struct step_ticket *ticket);
