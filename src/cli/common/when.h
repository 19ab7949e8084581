/* when.h: points in time as users write them, read against the present. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* As timestamp_parse. The result is the start of the second that is named. */
bool when_parse(const char *text, bool prefer_past, int64_t *when_ms, struct error *err);
