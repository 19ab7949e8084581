#include "cli/common/spelling.h"

#include "base/text.h"

#include <strings.h>

static bool same_letter(const char *a, const char *b)
{
    return *a && strncasecmp(a, b, 1) == 0;
}

bool spelling_is_near(const char *typed, const char *word)
{
    for (; same_letter(typed, word); word++)
        typed++;
    if (!*typed || !*word)
        return !*typed ? !*word || !word[1] : !typed[1];
    bool swapped = same_letter(typed + 1, word) && same_letter(word + 1, typed);
    return text_equal_nocase(typed + 1, word) || text_equal_nocase(typed, word + 1) ||
           text_equal_nocase(typed + 1, word + 1) || (swapped && text_equal_nocase(typed + 2, word + 2));
}
