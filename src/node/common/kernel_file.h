/* kernel_file.h: reads and writes the small files of /proc and of cgroups. */
#pragma once

#include "base/number.h"

/* The text of one file. The buffer is big enough for memory.stat. */
struct kernel_text {
    char text[4096];
};

/* `folder` is a descriptor, or AT_FDCWD. On failure the text is empty, and errno holds the cause. */
bool kernel_file_read(int folder, const char *name, struct kernel_text *out);
/* Reads a file that stays open, from its start. Returns the number of bytes read. */
uint64_t kernel_file_reread(int fd, struct kernel_text *out);
bool kernel_file_write(int folder, const char *name, const char *text);
/* Returns the number that the file starts with, or 0. */
uint64_t kernel_file_number(int folder, const char *name);

/* Returns the number that follows `label` at the start of a line, as in "anon 4096" or "rchar: 12". Returns 0
 * if no line has the label. */
uint64_t kernel_text_value(const struct kernel_text *in, const char *label);
/* Whether the text, a list of words such as cgroup.controllers, contains `word`. */
bool kernel_text_has_word(const struct kernel_text *in, const char *word);
