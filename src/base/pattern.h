/* pattern.h: shell wildcards joined by '!', '&', '|' and parentheses, as in "!(gpu*|login)". */
#pragma once

#include "base/error.h"

bool pattern_check(const char *pattern, struct error *err);
/* One that pattern_check refuses matches nothing. */
bool pattern_matches(const char *pattern, const char *text);
/* Whether it can match only itself. */
bool pattern_is_literal(const char *pattern);
