/* This target fuzzes the parser of dependencies. */
#include "fuzz.h"
#include "model/dependency.h"

FUZZ(dependencies, "afterok:1:2_3,singleton", "after:4+10?afterany:5", "aftercorr:7,afternotok:8_*")
{
    struct dependency dependency = { 0 }, again = { 0 };
    if (!dependency_parse(arena, text, &dependency, err))
        return;
    AUTO_BUFFER struct buffer written = { 0 };
    dependency_format(&dependency, &written);
    assert(dependency_parse(arena, buffer_text(&written), &again, err));
    assert(again.conditions.count == dependency.conditions.count);
}
