/* clock.h: the time in milliseconds. */
#pragma once

#include <stdint.h>

int64_t clock_wall_ms(void); /* Since 1970. It can jump. */
/* Since this machine started, sleep included. The same for all of its processes. */
int64_t clock_steady_ms(void);
void clock_pause_ms(int64_t duration_ms);
