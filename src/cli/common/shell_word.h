/* shell_word.h: quotes text for a POSIX shell. */
#pragma once

#include "base/arena.h"

/* Returns a word that a shell reads back as exactly `text`. */
const char *shell_word(struct arena *arena, const char *text);
