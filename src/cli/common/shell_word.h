/* shell_word.h: quoting for sh. */
#pragma once

#include "base/arena.h"

/* A word that a shell reads back as the text. */
const char *shell_word(struct arena *arena, const char *text);
