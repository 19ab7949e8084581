/* This target fuzzes the parser of host lists. */
#include "base/hostlist.h"
#include "fuzz.h"

FUZZ(host_lists, "n[1-3,08],login", "rack[1-2]n[09-11] a1b,a2b")
{
    string_vector names = { 0 }, again = { 0 };
    if (!hostlist_expand(arena, text, &names, err) || names.count > 4096)
        return;
    AUTO_BUFFER struct buffer folded = { 0 };
    hostlist_fold(&names, &folded);
    assert(hostlist_expand(arena, buffer_text(&folded), &again, err) && again.count == names.count);
    for (size_t i = 0; i < names.count; i++)
        assert(text_equal(names.items[i], again.items[i]));
    hostlist_sort_unique(&names);
}
