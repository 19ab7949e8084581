/* log.h: a daemon's log, which is dated lines on stderr. Control characters are masked, so a user's text is
 * safe to log. Repeated lines are left out and counted, as log_folding.h describes. */
#pragma once

#include "base/alloc.h"

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const char *format, ...) PRINTF_LIKE(1, 2);
