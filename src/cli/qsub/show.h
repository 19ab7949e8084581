/* show.h: small pieces of the listings of Grid Engine and PBS. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#include <stdio.h>

/* Prints a line, with every control character of it masked but tabs at its start. */
void show_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, and returns `status`. It goes to stderr, after whatever has been printed. */
int show_failure(int status, const char *format, ...) PRINTF_LIKE(2, 3);
void show_rule(char byte, size_t length);
/* In the local time zone, as strftime has it. */
struct short_text show_date(const char *format, int64_t when_ms);
struct short_text show_clock(int64_t seconds); /* "100:05:00" */
/* At most `width` bytes, and no part of a character. */
const char *show_cut(struct arena *arena, const char *text, size_t width);
/* Bytes that are not UTF-8 become U+FFFD. */
const char *show_as_utf8(struct arena *arena, const char *text);
/* user_name, with the last answer kept. */
const char *show_user(struct arena *arena, uint32_t uid);
