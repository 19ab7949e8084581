/* server.h: the process that speaks HTTP. It has no privileges, and never calls the controller. */
#pragma once

#include "web/address.h"

/* Sends the monitor one struct error, which is ERR_NONE if it serves. Returns when the monitor has gone. */
void http_server_run(const struct web_settings *settings, struct web_address *address, int monitor_fd);
