/* show.h: prints and formats the small pieces of plain listings, such as those of Grid Engine and PBS. */
#pragma once

#include "model/job.h"

#include <stdio.h>

#define SHOW_LONG_DATE "%a %b %e %H:%M:%S %Y"

/* Prints a line with its control characters masked. Tabs at the start of the line are kept. */
void show_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Flushes stdout, prints a line on stderr as show_line does, and returns `status`. */
int show_failure(int status, const char *format, ...) PRINTF_LIKE(2, 3);
void show_rule(char byte, size_t length);
/* Formats a time with strftime, in the local time zone. */
struct short_text show_date(const char *format, int64_t when_ms);
struct short_text show_clock(int64_t seconds); /* Formats a duration as "100:05:00". */
/* Returns the letters that qsub -m takes, such as "abe", or "" for no events. */
struct short_text show_mail_events(uint32_t events);
/* Makes the text into one word, for a table that tools split at spaces. The word has at most `width` bytes,
 * and never ends in the middle of a character. */
const char *show_word(struct arena *arena, const char *text, size_t width);
/* Returns the record of what qsub was asked for. A job from sbatch gets an empty record. */
const struct qsub_spec *show_qsub(const struct job *job);
/* These answer as user_name and group_name do, and remember their answers. */
const char *show_user(struct arena *arena, uint32_t uid);
const char *show_group(struct arena *arena, uint32_t gid);
