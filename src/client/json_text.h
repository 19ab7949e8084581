/* json_text.h: turns a user's text, which may hold any bytes, into a JSON string. */
#pragma once

#include <jansson.h>

/* Bytes that are not UTF-8 become U+FFFD. NULL gives "". */
json_t *json_from_text(const char *text);
