/* limits.h: the fixed limits, each far above real use. docs/configuration.md lists them for users. */
#pragma once

#include "base/size.h"

#define LIMIT_SCRIPT_BYTES (16 * MIB)
#define LIMIT_ENVIRONMENT_BYTES (4 * MIB)
/* A request without its script and environment: names, paths, arguments and the command line. */
#define LIMIT_SPEC_BYTES (1 * MIB)
#define LIMIT_MESSAGE_BYTES (32 * MIB)
/* What one daemon holds of the messages of one user's commands. */
#define LIMIT_USER_MESSAGE_BYTES (64 * MIB)
#define LIMIT_NAME_BYTES 1024
#define LIMIT_TEXT_BYTES (16 * KIB) /* A comment, a path, or any other one text that is no list of nodes. */
/* A command line is only shown, so a longer one is cut. Every task and every step stores its own. */
#define LIMIT_JOB_LINE_BYTES (32 * KIB)
#define LIMIT_ARRAY_LINE_BYTES (2 * KIB)
#define LIMIT_STEP_LINE_BYTES (2 * KIB)
#define LIMIT_ARRAY_GROWTH_BYTES (64 * MIB) /* What one update may add to all its tasks together. */
#define LIMIT_GPUS_PER_NODE 1024
#define LIMIT_TASKS_PER_NODE 4096 /* Of a step that overcommits. */
#define LIMIT_LIVE_STEPS 4096     /* Of one job. More wait their turn. */
