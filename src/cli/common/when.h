/* when.h: parses a point in time as a user writes it, relative to the present. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Parses the text as timestamp_parse does. The result is the start of the second that the text names. */
bool when_parse(const char *text, bool prefer_past, int64_t *when_ms, struct error *err);
