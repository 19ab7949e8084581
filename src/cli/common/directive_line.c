#include "cli/common/directive_line.h"

#include "base/size.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

struct word {
    const char *text;
    const char *written; /* The word with its quotes and backslashes. */
};

typedef VECTOR(struct word) word_vector;

static bool split_words(struct arena *arena, const char *at, word_vector *words, struct error *err)
{
    while (*(at += strspn(at, DIRECTIVE_BLANKS)) && *at != '#') {
        AUTO_BUFFER struct buffer text = { 0 };
        const char *start = at;
        char quote = 0;
        for (; *at && (quote || !strchr(DIRECTIVE_BLANKS "#", *at)); at++) {
            if (*at == '\\' && at[1])
                buffer_append(&text, ++at, 1);
            else if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '"' || *at == '\''))
                quote = *at;
            else
                buffer_append(&text, at, 1);
        }
        if (quote)
            return error_set(err, ERR_INVALID, "Unmatched `%c` in [%.200s]; close the quote", quote, start);
        arena_push(arena, words,
                   (struct word){ arena_strdup(arena, buffer_text(&text)),
                                  arena_copy(arena, start, (size_t)(at - start)) });
    }
    return true;
}

static string_vector texts_of(struct arena *arena, const word_vector *words)
{
    string_vector texts = { 0 };
    vector_each (word, words)
        arena_push(arena, &texts, word->text);
    return texts;
}

string_vector directive_words(struct arena *arena, const char *text)
{
    word_vector words = { 0 };
    return split_words(arena, text, &words, &(struct error){ 0 }) ? texts_of(arena, &words)
                                                                  : (string_vector){ 0 };
}

/* Each typographic character that plain_form knows takes three bytes in UTF-8. */
enum {
    TYPOGRAPHIC_BYTES = 3
};

/* If `text` starts with a typographic dash or quote, returns the plain character that a word processor
 * replaced. Otherwise returns 0. */
static char plain_form(const char *text)
{
    static const struct {
        const char *typographic;
        char plain;
    } forms[] = {
        { "\u2010", '-' },  { "\u2011", '-' }, { "\u2012", '-' }, { "\u2013", '-' },
        { "\u2014", '-' },  { "\u2015", '-' }, { "\u2212", '-' }, { "\u2018", '\'' },
        { "\u2019", '\'' }, { "\u201c", '"' }, { "\u201d", '"' }, { "\u201e", '"' },
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (text_after(text, forms[i].typographic))
            return forms[i].plain;
    }
    return 0;
}

/* Whether a typographic character starts a word or a value, where it was surely meant as syntax. Further
 * inside a value, such a character may be ordinary text. */
static bool has_typographic_syntax(const word_vector *words)
{
    vector_each (word, words) {
        const char *name = word->written + strspn(word->written, "-"), *end = name + strcspn(name, "=\"'");
        if (plain_form(name) || (*end == '=' && plain_form(end + 1)))
            return true;
    }
    return false;
}

static void append_retyped(const char *word, bool one_dash, struct buffer *out)
{
    /* A word processor often replaces the two dashes of a long option with one long dash. */
    const char *name = word + TYPOGRAPHIC_BYTES;
    if (!one_dash && plain_form(word) == '-' && islower((unsigned char)name[0]) &&
        islower((unsigned char)name[1]))
        buffer_add(out, "-");
    while (*word) {
        char plain = plain_form(word);
        buffer_append(out, plain ? &plain : word, 1);
        word += plain ? TYPOGRAPHIC_BYTES : 1;
    }
}

/* If a word has a typographic character before any plain quote, replaces the error with a message that shows
 * the corrected line. */
static void report_typography(const char *marker, bool one_dash, const word_vector *words, struct error *err)
{
    AUTO_BUFFER struct buffer retyped = { 0 };
    char first = 0;
    vector_each (word, words) {
        for (const char *at = word->written; !first && !strchr("\"'", *at); at++)
            first = plain_form(at);
        buffer_add(&retyped, " ");
        append_retyped(word->written, one_dash, &retyped);
    }
    if (first)
        error_fill(err, ERR_SYNTAX,
                   "the directive has a typographic %s where a plain one belongs; write: %s%s",
                   first == '-' ? "dash" : "quote", marker, retyped.data);
}

/* Joins a stray word, which is neither an option nor a value, to the word before it. The separator is the one
 * that the user most likely meant. */
static const char *rejoin(struct arena *arena, const char *before, const char *stray)
{
    bool lacks_value = *before == '-' && !strchr(before, '=') && *stray != '=';
    const char *last = *before ? before + strlen(before) - 1 : " ";
    bool is_unit = isdigit((unsigned char)*last) && isalpha((unsigned char)*stray) &&
                   size_parse(arena_printf(arena, "1%s", stray), 1, &(uint64_t){ 0 }, &(struct error){ 0 });
    bool is_cut = is_unit || strchr("=,", *last) || *stray == '=' || *stray == ',';
    bool is_next_setting = *before != '-' && strchr(before, '=') && strchr(stray, '=');
    return arena_printf(arena, "%s%s%s", before,
                        lacks_value       ? "="
                        : is_cut          ? ""
                        : is_next_setting ? ","
                                          : " ",
                        stray);
}

static string_vector without_strays(const struct option_parser *parser, const string_vector *words,
                                    const string_vector *strays)
{
    struct arena *arena = parser->arena;
    string_vector mended = { 0 };
    size_t next_stray = 0;
    vector_each (word, words) {
        /* In "-time 5", the 5 is a stray only because the option lost a dash. */
        if (!parser->one_dash && **word == '-' && options_find(parser, *word + 1)) {
            arena_push(arena, &mended, arena_printf(arena, "-%s", *word));
            continue;
        }
        bool stray = next_stray < strays->count && strays->items[next_stray] == *word;
        next_stray += stray;
        if (mended.count && (stray || text_equal(*word, "=")))
            mended.items[mended.count - 1] = rejoin(arena, mended.items[mended.count - 1], *word);
        else
            arena_push(arena, &mended,
                       stray ? arena_printf(arena, "%s%s", parser->one_dash ? "-" : "--", *word) : *word);
    }
    return mended;
}

static bool scan(const struct option_parser *parser, const string_vector *words, string_vector *strays,
                 struct error *err)
{
    struct option_parser scanner = *parser;
    scanner.stop_at_operand = false;
    return options_scan(&scanner, words, strays, err);
}

static bool refuse_strays(const struct option_parser *parser, const char *marker, const string_vector *words,
                          string_vector strays, struct error *err)
{
    enum {
        MAX_TO_MEND = 64
    };
    const char *first = strays.items[0];
    string_vector mended = strays.count <= MAX_TO_MEND ? without_strays(parser, words, &strays) : *words;
    if (!scan(parser, &mended, &strays, err) || strays.count)
        return error_set(err, ERR_SYNTAX,
                         "Invalid directive found in batch script: %.80s; start an option with a dash, and a "
                         "comment with #",
                         first);
    AUTO_BUFFER struct buffer line = { 0 };
    vector_each (word, &mended) {
        const char *equals = **word == '-' ? strchr(*word, '=') : NULL, *value = equals ? equals + 1 : *word;
        const char *quote = strpbrk(value, DIRECTIVE_BLANKS "#'") ? "\"" : "";
        buffer_printf(&line, " %.*s%s%s%s", (int)(value - *word), *word, quote, value, quote);
    }
    return error_set(err, ERR_SYNTAX, "Invalid directive found in batch script: %.80s; write: %s%s", first,
                     marker, buffer_text(&line));
}

bool directive_apply(struct option_parser *parser, const char *marker, const char *text, struct error *err)
{
    word_vector words = { 0 };
    if (!split_words(parser->arena, text, &words, err))
        return false;
    string_vector texts = texts_of(parser->arena, &words), strays = { 0 };

    bool readable = !has_typographic_syntax(&words) && scan(parser, &texts, &strays, err);
    if (readable && strays.count)
        return refuse_strays(parser, marker, &texts, strays, err);
    if (readable && options_parse(parser, &texts, err))
        return true;
    report_typography(marker, parser->one_dash, &words, err);
    return false;
}
