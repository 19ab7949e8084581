#include "cli/directives.h"

#include "base/size.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\r\v\f"

/* The length of the no-break space at `text`, or 0. */
static size_t no_break_space_at(const char *text)
{
    if (text_after(text, "\u00a0"))
        return strlen("\u00a0");
    return text_after(text, "\u202f") || text_after(text, "\u2007") ? strlen("\u202f") : 0;
}

const char *directive_with_plain_spaces(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        size_t space = no_break_space_at(from);
        *to++ = (char)(space ? ' ' : *from);
        from += space ? space : 1;
    }
    *to = '\0';
    return text;
}

static bool is_command(const char *line)
{
    while (no_break_space_at(line += strspn(line, BLANKS)))
        line += no_break_space_at(line);
    return *line && *line != '#';
}

/* The word that ends the here-document that this command opens, or NULL. */
static const char *here_document_end(struct arena *arena, const char *command)
{
    const char *word = strstr(command, "<<");
    if (!word)
        return NULL;
    word += strlen("<<");
    word += strspn(word, BLANKS "-\\'\"");
    if (!isalpha((unsigned char)*word) && *word != '_' && *word != '!')
        return NULL;
    return arena_copy(arena, word, strcspn(word, BLANKS "'\";|&<>)"));
}

/* "#$HOME/bin/tool" is a command that was commented out, and "#PBS_NODEFILE is..." a remark. */
static bool is_directive(const char *line, const char *marker)
{
    const char *rest = text_after(line, marker);
    return rest && (text_equal(marker, "#SBATCH") ||
                    !(isalnum((unsigned char)*rest) || (*rest && strchr("_{(#$", *rest))));
}

directive_vector directives_find(struct arena *arena, const struct script *script, const char *marker)
{
    directive_vector found = { 0 };
    if (!strstr(script->text.data, marker))
        return found;
    char *rest = arena_strdup(arena, script->text.data), *line;
    const char *document_end = NULL;
    bool late = false;
    for (uint32_t number = 1; (line = strsep(&rest, "\n")); number++) {
        if (document_end) {
            if (text_equal(line + strspn(line, "\t"), document_end))
                document_end = NULL;
        } else if (is_directive(line, marker)) {
            arena_push(
                arena, &found,
                (struct directive){ number, directive_with_plain_spaces(line + strlen(marker)), late });
        } else if (is_command(line)) {
            late = true;
            document_end = here_document_end(arena, line);
        }
    }
    return found;
}

struct word {
    const char *text;
    const char *written; /* With its quotes and backslashes. */
};

typedef VECTOR(struct word) word_vector;

static bool split_words(struct arena *arena, const char *at, word_vector *words, struct error *err)
{
    while (*(at += strspn(at, BLANKS)) && *at != '#') {
        AUTO_BUFFER struct buffer text = { 0 };
        const char *start = at;
        char quote = 0;
        for (; *at && (quote || !strchr(BLANKS "#", *at)); at++) {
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

/* Each of these takes three bytes. */
enum {
    TYPOGRAPHIC_BYTES = 3
};

/* The plain character that a word processor replaced with the one at `text`, or 0. */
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

/* Whether one stands where it was surely meant as syntax. Further inside a value it may be just text. */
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
    /* One long dash has often replaced two short ones. */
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

/* Replaces the error if a word has a typographic character before any plain quote. */
static void blame_typography(const char *marker, bool one_dash, const word_vector *words, struct error *err)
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

/* Joins a stray word to the one before it, in the way that was most likely meant. */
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
        MOST_TO_MEND = 64
    };
    const char *first = strays.items[0];
    string_vector mended = strays.count <= MOST_TO_MEND ? without_strays(parser, words, &strays) : *words;
    if (!scan(parser, &mended, &strays, err) || strays.count)
        return error_set(err, ERR_SYNTAX,
                         "Invalid directive found in batch script: %.80s; start an option with a dash, and a "
                         "comment with #",
                         first);
    AUTO_BUFFER struct buffer line = { 0 };
    vector_each (word, &mended) {
        const char *equals = **word == '-' ? strchr(*word, '=') : NULL, *value = equals ? equals + 1 : *word;
        const char *quote = strpbrk(value, BLANKS "#'") ? "\"" : "";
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
    string_vector texts = { 0 }, strays = { 0 };
    vector_each (word, &words)
        arena_push(parser->arena, &texts, word->text);

    bool readable = !has_typographic_syntax(&words) && scan(parser, &texts, &strays, err);
    if (readable && strays.count)
        return refuse_strays(parser, marker, &texts, strays, err);
    if (readable && options_parse(parser, &texts, err))
        return true;
    blame_typography(marker, parser->one_dash, &words, err);
    return false;
}

/* The variable or home folder that the word seems to mean, if the scheduler will not expand it. */
static const char *unexpanded_in(struct arena *arena, const char *word, const char *expanded)
{
    const char *value = *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
    if (*value == '~' && !expanded)
        return "~";
    for (const char *at = word; (at = strchr(at, '$')); at++) {
        const char *name = at + 1 + (at[1] == '{' || at[1] == '(');
        size_t length = 0;
        while (name[length] == '_' || isalnum((unsigned char)name[length]))
            length++;
        name = arena_copy(arena, name, length);
        if (length && !text_list_has(expanded, name))
            return arena_printf(arena, "$%s", name);
    }
    return NULL;
}

static void warn_of_expansions(const struct directive_rules *rules, const char *text,
                               struct option_parser *parser)
{
    word_vector words = { 0 };
    if (!strpbrk(text, "$~") || !split_words(parser->arena, text, &words, &(struct error){ 0 }))
        return;
    for (size_t i = 0; i < words.count; i++) {
        bool is_path = i && text_list_has(rules->path_options, words.items[i - 1].text);
        const char *found =
            unexpanded_in(parser->arena, words.items[i].text, is_path ? rules->path_variables : NULL);
        if (found)
            arena_push(
                parser->arena, &parser->warnings,
                arena_printf(parser->arena,
                             "no shell reads %s lines, so %.60s stays as it is written; write it out, or "
                             "give the option on the command line",
                             rules->marker, found));
    }
}

/* Outside directives such a space stays, since it may be meant, but before any quote or comment it hardly is.
 */
static void warn_of_no_break_space(const struct script *script, struct option_parser *parser)
{
    uint32_t number = 1;
    for (const char *line = script->text.data; *line; number++) {
        const char *start = number == 1 ? text_or(text_after(line, "#!"), line) : line;
        for (const char *at = start, *end = start + strcspn(start, "\n#'\""); at < end; at++) {
            if (*at & 0x80 && no_break_space_at(at)) {
                arena_push(
                    parser->arena, &parser->warnings,
                    arena_printf(
                        parser->arena,
                        "%s:%u: this line has a no-break space, which does not part words; type a plain one",
                        script->name, number));
                return;
            }
        }
        line = strchrnul(line, '\n');
        line += *line == '\n';
    }
}

bool directives_apply(const struct script *script, const struct directive_rules *rules,
                      struct option_parser *parser, struct error *err)
{
    directive_vector directives = directives_find(parser->arena, script, rules->marker);
    vector_each (directive, &directives) {
        size_t earlier = parser->warnings.count;
        bool too_late = directive->late && !rules->anywhere;
        if (too_late) {
            arena_push(parser->arena, &parser->warnings,
                       arena_printf(parser->arena,
                                    "%s lines have no effect from here on; move them above the first command",
                                    rules->marker));
        } else if (!(rules->apply ? rules->apply : directive_apply)(parser, rules->marker, directive->text,
                                                                    err)) {
            return error_wrap(err, "%s:%u", script->name, directive->line);
        } else {
            warn_of_expansions(rules, directive->text, parser);
        }
        for (size_t i = earlier; i < parser->warnings.count; i++)
            parser->warnings.items[i] = arena_printf(parser->arena, "%s:%u: %s", script->name,
                                                     directive->line, parser->warnings.items[i]);
        if (too_late)
            break;
    }
    warn_of_no_break_space(script, parser);
    return true;
}

void directives_warn_of_foreign(const struct script *script, const char *marker, const char *own_marker,
                                struct option_parser *parser)
{
    directive_vector foreign = directives_find(parser->arena, script, marker);
    if (foreign.count && !directives_find(parser->arena, script, own_marker).count)
        arena_push(parser->arena, &parser->warnings,
                   arena_printf(parser->arena, "%s:%u: %s lines have no effect; write them as %s lines",
                                script->name, foreign.items[0].line, marker, own_marker));
}
