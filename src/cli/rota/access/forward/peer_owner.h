/* peer_owner.h: learns which user is at the other end of a TCP connection over loopback. */
#pragma once

#include "base/number.h"
#include "wire/tcp_socket.h"

/* Returns the uid that owns the socket at `peer` whose other end is `own`. Both are IPv4 endpoints. The
 * result is unset if that socket has been closed, since the kernel then reports it as root's. */
struct maybe peer_owner(struct endpoint peer, struct endpoint own);
