/* process_limits.h: handles sets of the process limits that a job can inherit. In a set, each limit has the
 * bit of its RLIMIT_ number. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

uint32_t process_limits_all(void);
/* Reads ALL, NONE, or names such as "CORE,NOFILE". */
bool process_limits_parse(const char *text, uint32_t *set, struct error *err);
const char *process_limits_text(struct arena *arena, uint32_t set);
