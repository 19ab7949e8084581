/* signal_name.h: signals by name. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Reads "USR1", "SIGUSR1" in any case, or a number above 0. */
bool signal_name_parse(const char *text, uint32_t *number, struct error *err);
