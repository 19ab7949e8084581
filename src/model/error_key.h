/* error_key.h: reduces a run's errors to a text that is equal for runs which failed in the same way. */
#pragma once

#include "model/output_errors.h"

enum error_key_detail {
    ERROR_KEY_WITHOUT_NUMBERS,
    ERROR_KEY_WITHOUT_NAMES, /* Paths and quoted words are masked too. */
};

/* Appends the key. If no cause was found and `uses_last_line` is set, the last line stands in for the cause.
 */
void error_key_add(const struct output_errors *errors, bool uses_last_line, enum error_key_detail detail,
                   struct buffer *key);
