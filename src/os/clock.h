/* clock.h: reading the system's clocks, and pausing. */
#pragma once

#include <stdint.h>

int64_t clock_wall_ms(void); /* Returns the time since 1970, which can jump. */
/* These two return the time since this machine started, including any time that it was suspended. All of the
 * machine's processes see the same value. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
int64_t clock_thread_cpu_us(void);
void clock_pause_ms(int64_t duration_ms);
