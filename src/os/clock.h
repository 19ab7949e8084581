/* clock.h: the time. */
#pragma once

#include <stdint.h>

int64_t clock_wall_ms(void); /* Since 1970. It can jump. */
/* Since this machine started, sleep included. The same for all of its processes. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
int64_t clock_thread_cpu_us(void);
void clock_pause_ms(int64_t duration_ms);
