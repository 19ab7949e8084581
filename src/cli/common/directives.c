#include "cli/common/directives.h"

#include "base/text.h"
#include "cli/common/spelling.h"

#include <ctype.h>
#include <string.h>

/* Returns the length in bytes of the no-break space at `text`, or 0 if there is none. */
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
    while (no_break_space_at(line += strspn(line, DIRECTIVE_BLANKS)))
        line += no_break_space_at(line);
    return *line && *line != '#';
}

/* Not every line that starts with the marker is a directive. "#$HOME/bin/tool" is a command that was
 * commented out, and "#PBS_NODEFILE is..." is a remark. */
static bool is_directive(const char *line, const char *marker)
{
    const char *rest = text_after(line, marker);
    return rest && (text_equal(marker, "#SBATCH") ||
                    !(isalnum((unsigned char)*rest) || (*rest && strchr("_{(#$", *rest))));
}

static bool starts_with_option(const char *text)
{
    return *text == '-' && isalpha((unsigned char)text[strspn(text, "-")]);
}

/* If the line is a directive that lacks its "#", returns its options. */
static const char *options_without_hash(const char *line, const char *marker)
{
    const char *word = text_after(marker, "#");
    const char *rest = word && *word ? text_after(line + strspn(line, DIRECTIVE_BLANKS), word) : NULL;
    size_t blanks = rest ? strspn(rest, DIRECTIVE_BLANKS) : 0;
    return blanks && starts_with_option(rest + blanks) ? rest + blanks : NULL;
}

/* Returns the script's comment lines, whole, except for those inside here-documents. A site's own marker
 * starts a comment too, and so does a directive that lacks its "#". */
static directive_vector comments_of(struct arena *arena, const struct script *script, const char *marker)
{
    directive_vector found = { 0 };
    char *rest = arena_strdup(arena, script->text.data), *line;
    const char *document_end = NULL;
    bool late = false;
    for (uint32_t number = 1; (line = strsep(&rest, "\n")); number++) {
        if (document_end) {
            if (text_equal(line + strspn(line, "\t"), document_end))
                document_end = NULL;
        } else if (is_command(line) && !is_directive(line, marker)) {
            if (options_without_hash(line, marker))
                arena_push(arena, &found, (struct directive){ number, line, late });
            late = true;
            document_end = script_here_document_end(arena, line);
        } else if (*line) {
            arena_push(arena, &found, (struct directive){ number, directive_with_plain_spaces(line), late });
        }
    }
    return found;
}

/* Returns what follows the marker, or NULL if the comment is no directive. PBS and LSF allow blanks before
 * the marker. Among the commands, such a line is more likely to be part of a quoted text. */
static const char *options_in(const struct directive *comment, const char *marker)
{
    bool may_be_indented = !comment->late && text_list_has("#PBS,#BSUB", marker);
    const char *line = comment->text + (may_be_indented ? strspn(comment->text, DIRECTIVE_BLANKS) : 0);
    return is_directive(line, marker) ? line + strlen(marker) : NULL;
}

directive_vector directives_find(struct arena *arena, const struct script *script, const char *marker)
{
    directive_vector found = { 0 };
    if (!strstr(script->text.data, marker))
        return found;
    directive_vector comments = comments_of(arena, script, marker);
    vector_each (comment, &comments) {
        const char *text = options_in(comment, marker);
        if (text)
            arena_push(arena, &found, (struct directive){ comment->line, text, comment->late });
    }
    return found;
}

/* If the comment is a misspelt or indented marker and an option, returns the option and what follows it.
 * People switch a directive off by putting something before its word, as in "##SBATCH" or "#xSBATCH". They do
 * so with "# SBATCH" too, so that counts as a mistake only if `spaced_counts` is set. */
static const char *options_in_near_miss(struct arena *arena, const char *line, const char *marker,
                                        bool spaced_counts)
{
    const char *word = text_after(line + strspn(line, DIRECTIVE_BLANKS), "#"), *right = marker + 1;
    if (!word || *marker != '#')
        return NULL;
    word += spaced_counts && isalpha((unsigned char)*right) ? strspn(word, DIRECTIVE_BLANKS) : 0;
    size_t length = strcspn(word, DIRECTIVE_BLANKS "-");
    const char *options = word + length + strspn(word + length, DIRECTIVE_BLANKS);
    if (!length || !starts_with_option(options))
        return NULL;
    word = arena_copy(arena, word, length);
    bool is_misspelt = strlen(right) > 1 && isalpha((unsigned char)*word) && !text_equal(word + 1, right) &&
                       spelling_is_near(word, right);
    return is_misspelt || text_equal(word, right) ? options : NULL;
}

static void warn_of_near_misses(const struct script *script, const char *marker, bool has_directives,
                                struct option_parser *parser)
{
    enum {
        MAX_WARNINGS = 8
    };
    directive_vector comments = comments_of(parser->arena, script, marker);
    size_t enough = parser->warnings.count + MAX_WARNINGS;
    vector_each (comment, &comments) {
        const char *options = options_in(comment, marker) ? NULL
                                                          : options_in_near_miss(parser->arena, comment->text,
                                                                                 marker, !has_directives);
        const char *kind = options ? "only a comment" : "a command, because it lacks its #";
        options = options ? options : options_without_hash(comment->text, marker);
        if (options && parser->warnings.count < enough)
            arena_push(parser->arena, &parser->warnings,
                       arena_printf(parser->arena,
                                    "%s:%u: this line is %s; for a directive, write from the first "
                                    "column%s: %s %.80s",
                                    script->name, comment->line, kind,
                                    comment->late ? ", above the commands" : "", marker, options));
    }
}

/* Returns the variable or the ~ in the word that the user probably expects to be expanded, and that the
 * scheduler will not expand. Returns NULL if there is none. */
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
    if (!strpbrk(text, "$~"))
        return;
    string_vector words = directive_words(parser->arena, text);
    for (size_t i = 0; i < words.count; i++) {
        bool is_path = i && text_list_has(rules->path_options, words.items[i - 1]);
        const char *found =
            unexpanded_in(parser->arena, words.items[i], is_path ? rules->path_variables : NULL);
        if (found)
            arena_push(
                parser->arena, &parser->warnings,
                arena_printf(parser->arena,
                             "no shell reads %s lines, so %.60s stays as it is written; write it out, or "
                             "give the option on the command line",
                             rules->marker, found));
    }
}

/* Outside directives, a no-break space is left in the script, because the user may want it. A no-break space
 * that comes before any quote or comment on its line is almost surely a mistake, so it gets a warning. */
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

/* After such a `cd` every relative path is wrong, and the errors that follow show nothing of the cause. */
static void warn_of_entering_copy(const struct script *script, struct option_parser *parser)
{
    const char *text = script->text.data;
    if (!strstr(text, "cd ") || strstr(text, "_SUBMIT_DIR") || strstr(text, "_O_WORKDIR"))
        return;
    /* A here-document may hold another script. */
    char *rest = arena_strdup(parser->arena, text), *line;
    for (uint32_t number = 1; (line = strsep(&rest, "\n")) && !strstr(line, "<<"); number++) {
        const char *folder = strsep(&line, ";&|#");
        folder = text_after(folder + strspn(folder, DIRECTIVE_BLANKS), "cd ");
        if (!folder || !(strstr(folder, "$0") || strstr(folder, "${0") || strstr(folder, "BASH_SOURCE")))
            continue;
        arena_push(parser->arena, &parser->warnings,
                   arena_printf(parser->arena,
                                "%s:%u: the job runs a copy of its script, so $0 leads away from your files; "
                                "give cd the full path of their folder",
                                script->name, number));
        return;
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
    warn_of_near_misses(script, rules->marker, directives.count, parser);
    warn_of_no_break_space(script, parser);
    warn_of_entering_copy(script, parser);
    if (script->first_pasted_line)
        arena_push(parser->arena, &parser->warnings,
                   arena_printf(parser->arena,
                                "%s:%u: Windows line ends start here, and the job gets plain ones; save the "
                                "script with Unix line ends",
                                script->name, script->first_pasted_line));
    return true;
}

void directives_warn_of_other_schedulers(const struct script *script, const char *own_marker,
                                         const char *also_read, struct option_parser *parser)
{
    static const char *const markers[] = { "#SBATCH", "#$", "#PBS", "#BSUB", "#MSUB", "#COBALT", "#OAR" };
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        if (text_equal(markers[i], own_marker) || text_list_has(also_read, markers[i]))
            continue;
        directive_vector foreign = directives_find(parser->arena, script, markers[i]);
        if (foreign.count && !directives_find(parser->arena, script, own_marker).count)
            arena_push(parser->arena, &parser->warnings,
                       arena_printf(parser->arena, "%s:%u: %s lines have no effect; write them as %s lines",
                                    script->name, foreign.items[0].line, markers[i], own_marker));
    }
}
