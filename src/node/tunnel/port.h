/* port.h: the node's end of `rota forward`. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Serves a tunnel on stdin and stdout until stdin ends. Each of the tunnel's connections goes to this port of
 * the node. */
bool port_serve(uint16_t port, struct error *err);
