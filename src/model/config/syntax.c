#include "model/config/syntax.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* A substitute is a character that word processors and web pages put in the place of a plain character. */
struct substitute {
    const char *fancy, *plain;
};

/* These characters are invisible, so they are replaced silently: nobody could find them to correct them. */
static const struct substitute blanks[] = {
    { "\t", " " },     { "\f", " " },    { "\u00a0", " " }, { "\u2007", " " },
    { "\u202f", " " }, { "\u200b", "" }, { "\ufeff", "" },
};

static const struct substitute punctuation[] = {
    { "\u2010", "-" },  { "\u2011", "-" },  { "\u2013", "-" },  { "\u2014", "-" },  { "\u2212", "-" },
    { "\u2018", "\"" }, { "\u2019", "\"" }, { "\u201c", "\"" }, { "\u201d", "\"" }, { "\u201e", "\"" },
};

/* If a substitute is at *cursor, appends its plain form and moves past it. */
static bool replace(const struct substitute *table, size_t count, const char **cursor, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        const char *after = text_after(*cursor, table[i].fancy);
        if (after) {
            buffer_add(out, table[i].plain);
            *cursor = after;
            return true;
        }
    }
    return false;
}

struct line_reader line_reader_start(struct bytes text)
{
    const char *start = text_or(text.data, "");
    return (struct line_reader){ .at = start, .end = start + text.size };
}

static bool append_uncommented(const char *at, const char *end, struct buffer *line, struct error *err)
{
    while (at < end && *at != '#') {
        if (replace(blanks, COUNT_OF(blanks), &at, line))
            continue;
        if (iscntrl((unsigned char)*at))
            return error_set(err, ERR_CONFIG,
                             "the line holds the control character 0x%02x; save the file as plain UTF-8 text",
                             (unsigned)*at);
        at += at[0] == '\\' && at[1] == '#';
        buffer_append(line, at++, 1);
    }
    return true;
}

static void trim_end(struct buffer *line)
{
    while (line->size && line->data[line->size - 1] == ' ')
        buffer_resize(line, line->size - 1);
}

/* Refuses typographic dashes and quotes. They are allowed between plain quotes, as in a node's Reason. */
static bool check_punctuation(const char *line, struct error *err)
{
    AUTO_BUFFER struct buffer corrected = { 0 };
    bool quoted = false;
    for (const char *at = line; *at;) {
        quoted ^= *at == '"';
        if (quoted || !replace(punctuation, COUNT_OF(punctuation), &at, &corrected))
            buffer_append(&corrected, at++, 1);
    }
    if (text_equal(line, buffer_text(&corrected)))
        return true;
    return error_set(err, ERR_CONFIG, "the line has a typographic dash or quote; write it as: %.500s",
                     buffer_text(&corrected));
}

bool line_read(struct line_reader *reader, struct buffer *line, struct error *err)
{
    buffer_free(line);
    reader->line_number = reader->lines_read + 1;
    for (bool continued = true; continued && reader->at < reader->end;) {
        const char *start = reader->at, *end = start;
        while (end < reader->end && *end != '\n' && *end != '\r')
            end++;
        reader->at = end + (text_after(end, "\r\n") ? 2 : end < reader->end);
        reader->lines_read++;
        if (!append_uncommented(start, end, line, err))
            return false;
        trim_end(line);
        continued = line->size && line->data[line->size - 1] == '\\';
        if (continued)
            buffer_resize(line, line->size - 1);
    }
    trim_end(line);
    return check_punctuation(buffer_text(line), err);
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " ");
}

const char *line_included_path(struct arena *arena, const char *line)
{
    const char *rest = text_after_nocase(skip_spaces(line), "include ");
    if (!rest)
        return NULL;
    rest = skip_spaces(rest);
    size_t length = strlen(rest);
    bool quoted = length > 1 && rest[0] == '"' && rest[length - 1] == '"';
    return quoted ? arena_copy(arena, rest + 1, length - 2) : arena_strdup(arena, rest);
}

static bool scan_value(struct arena *arena, const char **cursor, struct setting *setting, struct error *err)
{
    bool quoted = **cursor == '"';
    const char *start = *cursor + quoted;
    const char *end = start + strcspn(start, quoted ? "\"" : " ");
    if (quoted && *end != '"')
        return error_set(err, ERR_CONFIG, "the quote after %.60s= is never closed; end the value with \"",
                         setting->key);
    setting->value = arena_copy(arena, start, (size_t)(end - start));
    *cursor = end + quoted;
    return true;
}

/* `stray` is a word without '=' that follows the value which starts at `value`. */
static bool refuse_unquoted(const char *line, const char *value, const char *stray, struct error *err)
{
    const char *end = stray;
    for (const char *next = stray; *next && next[strcspn(next, "= ")] != '='; next = skip_spaces(end))
        end = next + strcspn(next, " ");
    /* A space beside a comma or before a unit is a typing mistake. Anywhere else, it is part of the text. */
    bool is_typo =
        memchr(value, ',', (size_t)(end - value)) || (isdigit((unsigned char)*value) && end - stray <= 3);
    AUTO_BUFFER struct buffer mended = { 0 };
    for (const char *at = value; at < end; at++)
        buffer_append(&mended, at, !is_typo || *at != ' ');
    const char *quote = is_typo ? "" : "\"";
    return error_set(err, ERR_CONFIG,
                     "cannot read \"%.*s\"; start a comment with #, or write KEY=VALUE as in: %.*s%s%s%s%s",
                     (int)MIN(strcspn(stray, " "), 60), stray, (int)(value - line), line, quote,
                     buffer_text(&mended), quote, end);
}

bool line_split(struct arena *arena, const char *line, setting_vector *settings, struct error *err)
{
    const char *value = NULL;
    for (const char *at = skip_spaces(line); *at; at = skip_spaces(at)) {
        size_t length = strcspn(at, "= ");
        const char *equals = skip_spaces(at + length);
        if (length && *equals != '=' && value && *value != '"')
            return refuse_unquoted(line, value, at, err);
        if (!length || *equals != '=')
            return error_set(err, ERR_CONFIG,
                             "cannot read \"%.*s\"; write KEY=VALUE, with quotes around a value that has "
                             "spaces, and start a comment with #",
                             (int)MIN(strcspn(at, " "), 60), at);
        struct setting setting = { .key = arena_copy(arena, at, length) };
        /* "A = b=c" and "A= b" each give A a value, but "A= B=c" leaves it empty. */
        const char *next = skip_spaces(equals + 1);
        bool left_empty = equals == at + length && next[strcspn(next, "= \"")] == '=';
        value = at = left_empty ? equals + 1 : next;
        if (!scan_value(arena, &at, &setting, err))
            return false;
        arena_push(arena, settings, setting);
    }
    return true;
}
