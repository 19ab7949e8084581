#include "cli/rota/diagnosis/mask.h"

#include "unit.h"

#include <string.h>

TEST(no_control_character_gets_through_the_mask_however_the_stream_is_cut)
{
    static const char *const cases[][2] = {
        { "plain é 日本", "plain é 日本" },
        { "\033[1;31mred\033[0m", "red" },
        { "\033]0;title\a", "?]0;title?" },
        { "\033[2J", "?[2J" },
        { "C1 \xc2\x9b, bare \x9b", "C1 ?, bare ?" },
        { "cut \xe6\x97", "cut ?" },
        { "a\nb\tc\x7f", "a?b?c?" },
    };
    mask_choose_locale(false);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t cut = 0, size = strlen(cases[i][0]); cut <= size; cut++) {
            struct mask mask = { 0 };
            AUTO_BUFFER struct buffer out = { 0 };
            mask_append(&mask, (struct bytes){ cases[i][0], cut }, &out);
            mask_append(&mask, (struct bytes){ cases[i][0] + cut, size - cut }, &out);
            mask_finish(&mask, &out);
            assert_string_equal(buffer_text(&out), cases[i][1]);
        }
    }
}
