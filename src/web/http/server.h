/* server.h: the process that speaks HTTP. This process has no privileges, and never calls the controller. */
#pragma once

#include "web/address.h"

/* First sends the monitor one struct error, whose code is ERR_NONE if the server has started. Returns when
 * the monitor has gone. */
void http_server_run(const struct web_settings *settings, struct web_address *address, int monitor_fd);
