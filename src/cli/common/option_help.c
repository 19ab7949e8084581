#include "cli/common/option_help.h"

enum {
    HELP_COLUMN = 34
};

static bool is_overridden(const struct option_parser *parser, const struct option_def *option)
{
    return option !=
           (option->name ? options_find(parser, option->name) : options_find_letter(parser, option->letter));
}

static bool is_listed_as_option(const struct option_parser *parser, const struct option_def *option)
{
    return option->help && (option->name || option->letter) && !is_overridden(parser, option);
}

/* `width` is how much of the line has been printed. */
static void print_in_help_column(int width, const char *text, FILE *out)
{
    if (width >= HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    fprintf(out, "%*s%s", HELP_COLUMN - width, "", text);
}

static void print_option(const struct option_parser *parser, const struct option_def *option, FILE *out)
{
    bool one_dash = parser->one_dash;
    int width = option->letter ? fprintf(out, "  -%c%s", option->letter, option->name ? ", " : "")
                               : fprintf(out, one_dash ? "  " : "      ");
    if (option->name)
        width += fprintf(out, "%s", option_spelling(option, one_dash).text);
    if (option->arg)
        width += fprintf(out, option->arg_optional ? "[%s%s]" : "%s%s", option->name && !one_dash ? "=" : " ",
                         option->arg);
    print_in_help_column(width, option->help, out);
    if (option->env)
        fprintf(out, " [env %s]", option_variable(parser, option).text);
    fputc('\n', out);
}

/* Returns the row that describes what a variable does. */
static const struct option_def *meaning_of(const struct option_parser *parser, const struct option_def *row)
{
    if (row->same_as)
        return options_find(parser, row->same_as);
    const struct option_def *other;
    for (size_t i = 0; !row->help && (other = options_at(parser, i)); i++) {
        if (is_listed_as_option(parser, other) && options_are_synonyms(row, other))
            return other;
    }
    return row;
}

static void print_variable(const struct option_parser *parser, const struct option_def *row, FILE *out)
{
    const struct option_def *meaning = meaning_of(parser, row);
    struct short_text same =
        short_text_printf("the same as %s", option_spelling(meaning, parser->one_dash).text);
    print_in_help_column(fprintf(out, "  %s", option_variable(parser, row).text),
                         meaning->name ? same.text : meaning->help, out);
    fputc('\n', out);
}

static void print_section(const struct option_parser *parser, const char *heading, bool of_variables,
                          enum option_support support, FILE *out)
{
    const struct option_def *row;
    for (size_t i = 0; (row = options_at(parser, i)); i++) {
        bool is_option = is_listed_as_option(parser, row);
        if (of_variables ? is_option || !row->env || meaning_of(parser, row)->support != support
                         : !is_option || row->support != support)
            continue;
        if (heading)
            fprintf(out, "\n%s\n", heading);
        heading = NULL;
        (of_variables ? print_variable : print_option)(parser, row, out);
    }
}

void options_print_help(const struct option_parser *parser, FILE *out)
{
    print_section(parser, "Options:", false, OPTION_HONOURED, out);
    print_section(parser, "Accepted, with no effect:", false, OPTION_IGNORED, out);
    print_section(parser, "Refused:", false, OPTION_REFUSED, out);
    print_section(parser, "Other variables:", true, OPTION_HONOURED, out);
    print_section(parser, "Other variables, with no effect:", true, OPTION_IGNORED, out);
    print_section(parser, "Other variables, refused:", true, OPTION_REFUSED, out);
}
