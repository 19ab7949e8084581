#include "cli/rota/diagnosis/mask.h"

#include <langinfo.h>
#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wctype.h>

enum {
    ESCAPE = 0x1b
};

bool mask_choose_locale(bool for_terminal)
{
    setlocale(LC_CTYPE, "");
    bool utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    /* In a file or a pipe, it is better to keep a name in a non-Latin alphabet than to mask it. */
    if (!utf8 && !for_terminal)
        setlocale(LC_CTYPE, "C.UTF-8");
    return utf8;
}

void mask_finish(struct mask *mask, struct buffer *out)
{
    if (!mask->held_size)
        return;
    buffer_add(out, "?");
    if (mask->held[0] == ESCAPE)
        buffer_append(out, mask->held + 1, mask->held_size - 1);
    *mask = (struct mask){ mask->keeps_layout };
}

/* Returns false if the byte shows that the held bytes are not a colour sequence. */
static bool continue_sequence(struct mask *mask, char byte)
{
    bool opens = mask->held_size == 1;
    if (!opens && (byte == 'm' || byte == 'K')) {
        mask->held_size = 0;
        return true;
    }
    if (mask->held_size == sizeof mask->held || (opens ? byte != '[' : byte < '0' || byte > ';'))
        return false;
    mask->held[mask->held_size++] = byte;
    return true;
}

/* Marks that reverse the direction of text are masked, because they can disguise the text around them. */
static bool is_harmless(wchar_t character)
{
    return iswprint((wint_t)character) && (character < 0x202a || character > 0x202e) &&
           (character < 0x2066 || character > 0x2069);
}

/* These bytes stand for themselves and take one column in every locale, so they need no decoding. */
static bool is_printable_ascii(char byte)
{
    return byte >= ' ' && byte <= '~';
}

static void add_byte(struct mask *mask, char byte, struct buffer *out)
{
    bool in_sequence = mask->held_size && mask->held[0] == ESCAPE;
    if (in_sequence && continue_sequence(mask, byte))
        return;
    if (in_sequence || ((unsigned char)byte & 0xc0) != 0x80)
        mask_finish(mask, out);
    mask->held[mask->held_size++] = byte;
    wchar_t character;
    size_t decoded = byte == ESCAPE ? (size_t)-2 : mbrtowc(&character, &byte, 1, &mask->decoder);
    if (decoded == (size_t)-2)
        return;
    bool is_layout = byte == '\n' || byte == '\t' || byte == '\r';
    if (decoded == 1 && (is_harmless(character) || (is_layout && mask->keeps_layout))) {
        buffer_append(out, mask->held, mask->held_size);
        mask->held_size = 0;
    }
    mask_finish(mask, out);
}

void mask_append(struct mask *mask, struct bytes bytes, struct buffer *out)
{
    for (size_t at = 0; at < bytes.size;) {
        size_t start = at;
        while (!mask->held_size && at < bytes.size && is_printable_ascii(bytes.data[at]))
            at++;
        if (at > start)
            buffer_append(out, bytes.data + start, at - start);
        else
            add_byte(mask, bytes.data[at++], out);
    }
}

static size_t measure(const char *text, size_t size, size_t max_columns, size_t *columns)
{
    mbstate_t decoder = { 0 };
    size_t at = 0;
    while (at < size && at < max_columns && is_printable_ascii(text[at]))
        at++;
    for (*columns = at; at < size;) {
        wchar_t character;
        size_t length = mbrtowc(&character, text + at, size - at, &decoder);
        bool valid = length && length <= size - at;
        int width = valid ? wcwidth(character) : 1;
        if (*columns + (size_t)abs(width) > max_columns)
            break;
        *columns += (size_t)abs(width);
        at += valid ? length : 1;
    }
    return at;
}

size_t mask_fit(const char *text, size_t columns)
{
    size_t taken;
    return measure(text, strlen(text), columns, &taken);
}

size_t mask_columns(const char *text, size_t size)
{
    size_t columns;
    measure(text, size, SIZE_MAX, &columns);
    return columns;
}
