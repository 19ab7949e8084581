/* kernel_file.h: the small files of /proc and of cgroups. */
#pragma once

#include "base/number.h"

/* Big enough for memory.stat. */
struct kernel_text {
    char text[4096];
};

/* `folder` is a descriptor, or AT_FDCWD. On failure the text is empty, and errno is kept. */
bool kernel_file_read(int folder, const char *name, struct kernel_text *out);
/* From the start of a file that stays open. Returns its size. */
uint64_t kernel_file_reread(int fd, struct kernel_text *out);
bool kernel_file_write(int folder, const char *name, const char *text);
/* The number that the file starts with, or 0. */
uint64_t kernel_file_number(int folder, const char *name);

/* The number that follows `label` at the start of a line, as in "anon 4096" or "rchar: 12". 0 if none does.
 */
uint64_t kernel_text_value(const struct kernel_text *in, const char *label);
/* Whether it is a list with this word in it, as cgroup.controllers is. */
bool kernel_text_has_word(const struct kernel_text *in, const char *word);
