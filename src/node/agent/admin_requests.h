/* admin_requests.h: the requests that a joined node's agent answers itself and does not pass on to the
 * controller. They ask for the agent's status, or tell it to stop. */
#pragma once

#include "uplink/command_proxy.h"

/* The context of these handlers is the agent. */
extern const struct command_proxy_handlers admin_requests_handlers;
