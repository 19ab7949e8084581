/* limits.h: the fixed limits, each far above real use. docs/configuration.md lists them for users. */
#pragma once

#include "base/size.h"

#define LIMIT_SCRIPT_BYTES (16 * MIB)
#define LIMIT_ENVIRONMENT_BYTES (4 * MIB)
/* A request without its script and environment: names, paths, arguments and the command line. */
#define LIMIT_SPEC_BYTES (1 * MIB)
#define LIMIT_MESSAGE_BYTES (32 * MIB)
#define LIMIT_NAME_BYTES 1024
#define LIMIT_GPUS_PER_NODE 1024
#define LIMIT_TASKS_PER_NODE 4096 /* Of a step that overcommits. */
#define LIMIT_LIVE_STEPS 4096     /* Of one job. More wait their turn. */
