/* stats_report.h: sdiag's request for the counters in loop/stats.h, which an operator may also reset. */
#pragma once

#include "controller/loop/peer.h"

void stats_report_handle(struct peer *peer, const struct message *message);
