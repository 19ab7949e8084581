/* mask.h: making users' bytes safe to show, as a stream. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <wchar.h>

/* A zeroed one is at the start of a stream, and keeps no control character. */
struct mask {
    bool keeps_layout; /* Newlines, tabs and carriage returns pass. */
    mbstate_t decoder;
    char held[32]; /* A character, or what may be a colour sequence, that is not complete yet. */
    size_t held_size;
};

/* Call once, before anything is masked. True if the user's locale is UTF-8. */
bool mask_choose_locale(bool for_terminal);
/* Appends the bytes without their colour sequences, and with '?' for anything else that is not printable. */
void mask_append(struct mask *mask, struct bytes bytes, struct buffer *out);
void mask_finish(struct mask *mask, struct buffer *out);

/* How many bytes of masked text fit in that many columns, and how many columns it takes in all. */
size_t mask_fit(const char *text, size_t columns);
size_t mask_columns(const char *text, size_t size);
