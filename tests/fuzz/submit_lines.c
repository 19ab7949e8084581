/* This target fuzzes the splitting of a stored submit line, and checks that quoting is its inverse. */
#include "cli/common/origin.h"
#include "fuzz.h"

FUZZ(submit_lines, "sbatch --wrap='it'\\''s' '' # rota rerun 1")
{
    origin_split_line(arena, text);
    string_vector words =
        origin_split_line(arena, origin_quote_line(arena, "sbatch", &(string_vector){ &text, 1 }));
    assert(words.count == 2 && text_equal(words.items[1], text));
}
