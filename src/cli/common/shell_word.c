#include "cli/common/shell_word.h"

#include "base/buffer.h"

#include <string.h>

const char *shell_word(struct arena *arena, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,@";
    if (*text && !text[strspn(text, plain)])
        return text;
    AUTO_BUFFER struct buffer word = { 0 };
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add(&word, "'\\''");
        else
            buffer_append(&word, text, 1);
    }
    return arena_printf(arena, "'%s'", buffer_text(&word));
}
