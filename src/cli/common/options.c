#include "cli/common/options.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

const struct option_def *options_at(const struct option_parser *parser, size_t index)
{
    for (size_t i = 0; i < parser->table_count; index -= parser->tables[i++].count) {
        if (index < parser->tables[i].count)
            return &parser->tables[i].options[index];
    }
    return NULL;
}

struct short_text option_spelling(const struct option_def *option, bool one_dash)
{
    if (option->name)
        return short_text_printf("%s%s", one_dash ? "-" : "--", option->name);
    return option->letter ? short_text_printf("-%c", option->letter) : short_text_printf("%s", option->env);
}

static bool store(const struct option_call *call, const char *spelled, struct error *err)
{
    void *member = (char *)call->target + call->option->offset;
    switch (call->option->store) {
    case STORE_NOTHING:
        break;
    case STORE_FLAG:
        *(bool *)member = true;
        break;
    case STORE_TEXT:
        *(const char **)member = call->value;
        break;
    case STORE_COUNT:
        if (!call->value || !number_parse_u32(call->value, member) || !*(uint32_t *)member)
            return error_set(err, ERR_INVALID,
                             "Invalid numeric value \"%.40s\" for %s; give a whole number above 0",
                             text_or(call->value, ""), spelled);
        break;
    case STORE_LIST: {
        string_vector items = text_split(call->arena, call->value, ",");
        vector_each (item, &items)
            arena_push(call->arena, (string_vector *)member, *item);
        break;
    }
    }
    return true;
}

static bool apply_values(struct option_parser *parser, const struct option_def *option, const char *value,
                         const char *second_value, struct error *err)
{
    if (parser->scan_only)
        return true;
    struct option_call call = { parser->target, parser->arena, option, value, second_value };
    struct short_text spelled = option_spelling(option, parser->one_dash);
    switch (option->support) {
    case OPTION_HONOURED:
        break;
    case OPTION_IGNORED:
        arena_push(parser->arena, &parser->warnings,
                   arena_printf(parser->arena, "%s has no effect: %s", spelled.text, option->help));
        break;
    case OPTION_REFUSED:
        return error_set(err, ERR_UNSUPPORTED, "%s is not supported: %s", spelled.text, option->help);
    }
    if (option->name) {
        arena_push(parser->arena, &parser->names_used, option->name);
        arena_push(parser->arena, &parser->values_used, value);
    }
    return option->apply ? option->apply(&call, err) : store(&call, spelled.text, err);
}

static bool apply(struct option_parser *parser, const struct option_def *option, const char *value,
                  struct error *err)
{
    return apply_values(parser, option, value, NULL, err);
}

const struct option_def *options_find(const struct option_parser *parser, const char *name)
{
    const struct option_def *option;
    for (size_t i = 0; (option = options_at(parser, i)) && !text_equal(option->name, name);)
        i++;
    return option;
}

const struct option_def *options_find_letter(const struct option_parser *parser, char letter)
{
    const struct option_def *option;
    for (size_t i = 0; (option = options_at(parser, i)) && option->letter != letter;)
        i++;
    return option;
}

void options_override(struct option_parser *parser, struct option_table table)
{
    struct option_table *tables = arena_alloc(parser->arena, (parser->table_count + 1) * sizeof *tables);
    tables[0] = table;
    memcpy(tables + 1, parser->tables, parser->table_count++ * sizeof *tables);
    parser->tables = tables;
}

void options_append(struct option_parser *parser, struct option_table table)
{
    struct option_table *tables = arena_alloc(parser->arena, (parser->table_count + 1) * sizeof *tables);
    memcpy(tables, parser->tables, parser->table_count * sizeof *tables);
    tables[parser->table_count++] = table;
    parser->tables = tables;
}

bool options_are_synonyms(const struct option_def *a, const struct option_def *b)
{
    return (a->apply || a->store) && a->apply == b->apply && a->store == b->store && a->offset == b->offset &&
           (!a->help || !b->help);
}

static const struct option_def *find_long(const struct option_parser *parser, const char *word,
                                          struct error *err)
{
    size_t length = strcspn(word + 2, "=");
    const struct option_def *found = NULL, *option;
    bool ambiguous = false;
    AUTO_BUFFER struct buffer candidates = { 0 };
    for (size_t i = 0; length && (option = options_at(parser, i)); i++) {
        if (!option->name || strncmp(option->name, word + 2, length) != 0)
            continue;
        if (!option->name[length])
            return option;
        ambiguous |= found && !options_are_synonyms(found, option);
        found = found ? found : option;
        buffer_printf(&candidates, " '--%s'", option->name);
    }
    if (ambiguous)
        error_fill(err, ERR_SYNTAX, "option '%.80s' is ambiguous; possibilities:%s", word, candidates.data);
    else if (!found)
        error_fill(err, ERR_SYNTAX, "unrecognized option '%.80s'; --help lists the options", word);
    return ambiguous ? NULL : found;
}

static bool parse_long(struct option_parser *parser, const string_vector *words, size_t *index,
                       struct error *err)
{
    const char *word = words->items[*index], *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;
    const struct option_def *option = find_long(parser, word, err);
    if (!option)
        return false;
    if (value && !option->arg)
        return error_set(err, ERR_SYNTAX, "option '--%s' doesn't allow an argument", option->name);
    if (!value && option->arg && !option->arg_optional) {
        if (++*index == words->count)
            return error_set(err, ERR_SYNTAX, "option '--%s' requires an argument: --%s=%s", option->name,
                             option->name, option->arg);
        value = words->items[*index];
    }
    return apply(parser, option, value, err);
}

static bool parse_letters(struct option_parser *parser, const string_vector *words, size_t *index,
                          struct error *err)
{
    for (const char *at = words->items[*index] + 1; *at; at++) {
        const struct option_def *option = options_find_letter(parser, *at);
        if (!option)
            return error_set(err, ERR_SYNTAX, "invalid option -- '%c'; --help lists the options", *at);
        if (!option->arg) {
            if (!apply(parser, option, NULL, err))
                return false;
            continue;
        }
        if (at[1] || option->arg_optional)
            return apply(parser, option, at[1] ? at + 1 : NULL, err);
        if (++*index == words->count)
            return error_set(err, ERR_SYNTAX, "option requires an argument -- '%c': -%c %s", *at, *at,
                             option->arg);
        return apply(parser, option, words->items[*index], err);
    }
    return true;
}

/* Slurm reads "-exclusive" as "-e xclusive". The word keeps that meaning, but not in silence. */
static bool parse_short(struct option_parser *parser, const string_vector *words, size_t *index,
                        struct error *err)
{
    const char *word = words->items[*index];
    size_t length = strcspn(word + 1, "=");
    const char *name = length > 2 ? arena_copy(parser->arena, word + 1, length) : NULL;
    bool parsed = parse_letters(parser, words, index, err);
    if (!name || !options_find(parser, name))
        return parsed;
    const char *note =
        arena_printf(parser->arena, "%.60s has one dash, so it is read as -%c %.60s; write -%.60s", word,
                     word[1], word + 2, word);
    if (!parsed)
        return error_set(err, err->code, "%s; %s", err->text, note);
    if (!parser->scan_only)
        arena_push(parser->arena, &parser->warnings, note);
    return true;
}

/* Parses an option that has a single dash, and reports errors in Grid Engine's words. A word that matches no
 * option's name is read as bundled letters, if the tables have options with letters. */
static bool parse_one_dash(struct option_parser *parser, const string_vector *words, size_t *index,
                           struct error *err)
{
    const char *word = words->items[*index], *values[2] = { 0 };
    const struct option_def *option = options_find(parser, word + 1);
    if (!option && word[1] == '-')
        option = options_find(parser, word + 2);
    if (!option && options_find_letter(parser, word[1]))
        return parse_letters(parser, words, index, err);
    if (!option)
        return error_set(err, ERR_SYNTAX, "invalid option argument \"%.80s\"; --help lists the options",
                         word);
    size_t wanted = option->two_values ? 2 : option->arg != NULL, left = words->count - *index - 1;
    if (option->arg_optional && (!left || *words->items[*index + 1] == '-'))
        wanted = 0;
    if (wanted > left)
        return error_set(err, ERR_SYNTAX, "%s option must have an argument: %s %s", word, word, option->arg);
    for (size_t i = 0; i < wanted; i++)
        values[i] = words->items[++*index];
    return apply_values(parser, option, values[0], values[1], err);
}

bool options_parse(struct option_parser *parser, const string_vector *words, struct error *err)
{
    bool only_operands = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (only_operands || word[0] != '-' || !word[1]) {
            arena_push(parser->arena, &parser->operands, word);
            only_operands |= parser->stop_at_operand;
        } else if (text_equal(word, "--")) {
            only_operands = true;
        } else if (!(parser->one_dash ? parse_one_dash
                     : word[1] == '-' ? parse_long
                                      : parse_short)(parser, words, &i, err)) {
            return false;
        }
    }
    return true;
}

bool options_scan(const struct option_parser *parser, const string_vector *words, string_vector *operands,
                  struct error *err)
{
    struct option_parser scanner = *parser;
    scanner.scan_only = true;
    scanner.operands = (string_vector){ 0 };
    bool spelled_well = options_parse(&scanner, words, err);
    *operands = scanner.operands;
    return spelled_well;
}

struct short_text option_variable(const struct option_parser *parser, const struct option_def *option)
{
    const char *stem = parser->variable_prefix ? text_after(option->env, "SBATCH_") : NULL;
    return short_text_printf("%s%s", stem ? parser->variable_prefix : option->env, text_or(stem, ""));
}

static bool apply_variable(struct option_parser *parser, const struct option_def *row, const char *value,
                           struct error *err)
{
    const struct option_def *option = row->same_as ? options_find(parser, row->same_as) : row;
    bool off = text_equal(value, "0") || text_equal_nocase(value, "no") || text_equal_nocase(value, "false");
    bool bare = !option->arg || (option->arg_optional && !*value);
    if ((bare && off) || (!bare && !*value))
        return true;
    struct short_text name = option_variable(parser, row);
    size_t warning = parser->warnings.count;
    if (!apply(parser, option, bare ? NULL : value, err))
        return error_wrap(err, "%s", name.text);
    if (option->name && warning < parser->warnings.count)
        parser->warnings.items[warning] =
            arena_printf(parser->arena, "%s: %s", name.text, parser->warnings.items[warning]);
    return true;
}

bool options_read_environment(struct option_parser *parser, struct error *err)
{
    const struct option_def *row;
    for (size_t i = 0; (row = options_at(parser, i)); i++) {
        if (!row->env)
            continue;
        const char *value =
            parser->variable_prefix ? getenv(option_variable(parser, row).text) : getenv(row->env);
        if (value && !apply_variable(parser, row, value, err))
            return false;
    }
    return true;
}
