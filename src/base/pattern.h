/* pattern.h: shell wildcards joined by '!', '&', '|' and parentheses, as in "!(gpu*|login)". */
#pragma once

#include "base/error.h"

bool pattern_check(const char *pattern, struct error *err);
/* A pattern that pattern_check refuses matches nothing. */
bool pattern_matches(const char *pattern, const char *text);
/* Whether the pattern has no wildcards or operators, and so matches only its own text. */
bool pattern_is_literal(const char *pattern);
