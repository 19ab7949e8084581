/* This target fuzzes the parser of array indices. */
#include "base/ranges.h"
#include "fuzz.h"

FUZZ(ranges, "1-9:2,40", "0-100:7,3-50:5,4000")
{
    AUTO_RANGES struct ranges set = { 0 }, again = { 0 };
    if (!ranges_parse(&set, text, err))
        return;
    assert(ranges_parse(&again, ranges_text(arena, &set), err));
    AUTO_RANGES struct ranges shared = ranges_extract(&again, &set);
    assert(ranges_empty(&again) && ranges_count(&shared) == ranges_count(&set));
}
