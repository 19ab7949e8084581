/* log.h: a daemon's dated lines on stderr. Control characters are masked, so users' text is safe to log.
 * Repeated lines are left out and counted, as log_folding.h says. */
#pragma once

#include "base/alloc.h"

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const char *format, ...) PRINTF_LIKE(1, 2);
