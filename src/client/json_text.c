#include "client/json_text.h"

#include "base/text.h"

#include <stdint.h>
#include <sys/param.h>

/* Returns the length of the well-formed character at `at`, or 0 if there is none. */
static size_t utf8_length(const unsigned char *at)
{
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t length = 2U + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    static const uint32_t min[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= min[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

json_t *json_from_text(const char *text)
{
    json_t *string = json_string(text_or(text, ""));
    if (string || !text)
        return string;
    AUTO_BUFFER struct buffer mended = { 0 };
    while (*text) {
        size_t length = utf8_length((const unsigned char *)text);
        if (length)
            buffer_append(&mended, text, length);
        else
            buffer_add(&mended, "\xef\xbf\xbd");
        text += MAX(length, 1);
    }
    return json_string(buffer_text(&mended));
}
