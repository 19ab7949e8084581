/* hello_check.h: whether an agent's hello is well formed, and comes from a peer that may speak for the node.
 */
#pragma once

#include "controller/loop/peer.h"
#include "wire/agent_messages.h"

bool hello_check(const struct peer *peer, const struct agent_hello *hello, struct error *err);
bool hello_check_gpus(const struct gpu_report *report, struct error *err);
