/* spelling.h: tells a mistyped word from a different word. */
#pragma once

#include <stdbool.h>

/* Whether the words differ, case aside, in at most one letter that is added, left out, replaced or swapped
 * with its neighbour. */
bool spelling_is_near(const char *typed, const char *word);
