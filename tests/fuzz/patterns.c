/* This target fuzzes the parser of wildcard patterns. */
#include "base/pattern.h"
#include "fuzz.h"

FUZZ(patterns, "!(gpu*|login)", "n[0-9]?&!n12")
{
    bool matches = pattern_matches(text, "gpu12");
    assert(pattern_check(text, err) || !matches);
}
