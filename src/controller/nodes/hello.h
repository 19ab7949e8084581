/* hello.h: an agent's hello, which lists the runs on its node and makes its connection that node's. */
#pragma once

#include "controller/loop/peer.h"

void hello_handle(struct peer *peer, const struct message *message);
