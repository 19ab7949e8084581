/* memory_use.h: agents' reports of what the jobs that reserve no memory use. */
#pragma once

#include "controller/controller.h"

void memory_use_handle_report(struct peer *peer, const struct message *message);
