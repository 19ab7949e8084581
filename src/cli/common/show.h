/* show.h: small pieces of plain listings, such as those of Grid Engine and PBS. */
#pragma once

#include "model/job.h"

#include <stdio.h>

#define SHOW_LONG_DATE "%a %b %e %H:%M:%S %Y"

/* Prints a line, with every control character of it masked but tabs at its start. */
void show_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, and returns `status`. It goes to stderr, after whatever has been printed. */
int show_failure(int status, const char *format, ...) PRINTF_LIKE(2, 3);
void show_rule(char byte, size_t length);
/* In the local time zone, as strftime has it. */
struct short_text show_date(const char *format, int64_t when_ms);
struct short_text show_clock(int64_t seconds);       /* "100:05:00" */
struct short_text show_mail_events(uint32_t events); /* As -m takes them: "abe", or "". */
/* For a table that tools split at spaces: one word of at most `width` bytes, with no part of a character. */
const char *show_word(struct arena *arena, const char *text, size_t width);
/* The record of what qsub asked, or an empty one for a job from sbatch. */
const struct qsub_spec *show_qsub(const struct job *job);
/* user_name, with the last answer kept. */
const char *show_user(struct arena *arena, uint32_t uid);
