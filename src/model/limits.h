/* limits.h: defines the fixed limits, each of which is far above real use. The manual lists them for
 * users. */
#pragma once

#include "base/size.h"

#define LIMIT_SCRIPT_BYTES (16 * MIB)
#define LIMIT_ENVIRONMENT_BYTES (4 * MIB)
/* These limit the file of --each, and each of its lines. */
#define LIMIT_ITEMS_BYTES (4 * MIB)
#define LIMIT_ITEM_BYTES (64 * KIB)
/* This limits a request without its script and environment: the names, paths, arguments and command line. */
#define LIMIT_SPEC_BYTES (1 * MIB)
#define LIMIT_MESSAGE_BYTES (32 * MIB)
/* This limits how much one daemon buffers of the messages from one user's commands. */
#define LIMIT_USER_MESSAGE_BYTES (64 * MIB)
#define LIMIT_NAME_BYTES 1024
/* This limits a comment, a path, or any other single text except a list of nodes. */
#define LIMIT_TEXT_BYTES (16 * KIB)
/* A command line is only for display, so a longer one is cut rather than refused. Every array task and every
 * step stores its own copy, so their limits are lower. */
#define LIMIT_JOB_LINE_BYTES (32 * KIB)
#define LIMIT_ARRAY_LINE_BYTES (2 * KIB)
#define LIMIT_STEP_LINE_BYTES (2 * KIB)
/* This limits what one update may add to all the tasks of an array together. */
#define LIMIT_ARRAY_GROWTH_BYTES (64 * MIB)
#define LIMIT_HET_PARTS 128
#define LIMIT_GPUS_PER_NODE 1024
#define LIMIT_TASKS_PER_NODE 4096 /* This limits a step that overcommits. */
#define LIMIT_LIVE_STEPS 4096     /* This limits one job. Further steps wait. */
