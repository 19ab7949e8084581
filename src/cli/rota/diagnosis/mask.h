/* mask.h: makes a stream of a user's bytes safe to show on a terminal. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <wchar.h>

/* A zeroed mask is at the start of a stream, and lets no control character through. */
struct mask {
    bool keeps_layout; /* Newlines, tabs and carriage returns are let through. */
    mbstate_t decoder;
    char held[32]; /* The start of a character, or of a possible colour sequence, that is not complete yet. */
    size_t held_size;
};

/* Call this once, before anything is masked. Returns true if the user's locale is UTF-8. */
bool mask_choose_locale(bool for_terminal);
/* Appends the bytes without their colour sequences, and with '?' for anything else that is not printable. */
void mask_append(struct mask *mask, struct bytes bytes, struct buffer *out);
void mask_finish(struct mask *mask, struct buffer *out);

/* mask_fit returns how many bytes of masked text fit in `columns`. mask_columns returns how many columns
 * `size` bytes of masked text take. */
size_t mask_fit(const char *text, size_t columns);
size_t mask_columns(const char *text, size_t size);
