/* options.h: parses options from tables. One row describes an option for the command line, for directives,
 * for environment variables and for --help. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

#include <stdio.h>

/* No option is dropped in silence. An option that is not honoured causes a warning or an error. */
enum option_support {
    OPTION_HONOURED,
    /* Ignoring the option is harmless. The row's `help` says why, and is the text of the warning. */
    OPTION_IGNORED,
    OPTION_REFUSED, /* The row's `help` says what to do instead, and is the text of the error. */
};

/* Each use of an option calls the row's `apply` function. If the row has none, the value is stored in the
 * target at the row's `offset`, as one of these types. */
enum option_store {
    STORE_NOTHING,
    STORE_FLAG,  /* bool */
    STORE_TEXT,  /* const char * */
    STORE_COUNT, /* uint32_t, above 0 */
    STORE_LIST,  /* string_vector: the value's comma-separated items are added. */
};

struct option_call {
    void *target;
    struct arena *arena;
    const struct option_def *option;
    const char *value; /* NULL if the option was given no value. */
    const char *second_value;
};

/* The members are ordered to waste little space, because every command relocates all the tables when it
 * starts. */
struct option_def {
    const char *name; /* NULL if the option has only a letter, or only a variable. */
    char letter;
    const char *arg; /* The value's name in --help, or NULL if the option takes no value. */
    const char *env;
    bool (*apply)(const struct option_call *call, struct error *err);
    /* NULL keeps the row out of --help, as suits a second spelling of an option. */
    const char *help;
    enum option_support support;
    enum option_store store;
    uint32_t offset;
    bool arg_optional;
    /* The option takes two values, as Grid Engine's "-pe smp 4" does. The parser must have `one_dash`. */
    bool two_values;
    /* The row is only a variable, which stands for the option of this name. */
    const char *same_as;
};

/* clang-format off */
#define OPTION_SETS(tag, member) \
    .offset = offsetof(struct tag, member), \
    .store = _Generic(((struct tag *)0)->member, \
        bool: STORE_FLAG, const char *: STORE_TEXT, uint32_t: STORE_COUNT, string_vector: STORE_LIST)
/* clang-format on */

/* These macros end the row of an option that is not honoured. */
#define IGNORED(why) .support = OPTION_IGNORED, .help = (why)
#define REFUSED(instead) .support = OPTION_REFUSED, .help = (instead)

struct option_table {
    const struct option_def *options;
    size_t count;
};

#define OPTION_TABLE(array)    \
    {                          \
        array, COUNT_OF(array) \
    }

struct option_parser {
    const struct option_table *tables; /* Commands that share options share a table. */
    size_t table_count;
    void *target;
    struct arena *arena;
    bool stop_at_operand; /* Everything from the first operand on is an operand. */
    bool scan_only;       /* The options are checked, but are not applied. */
    string_vector operands;
    string_vector warnings; /* Each use of an ignored option adds a warning. */
    /* Names are written whole after a single dash, as in "-cwd", and each value is a word of its own. */
    bool one_dash;
    /* The named options that have been applied, in order, and the value of each. A value may be NULL. */
    string_vector names_used, values_used;
    /* If this is set, it replaces SBATCH_ in the rows' variables, so that srun and salloc can share them. */
    const char *variable_prefix;
};

/* Puts a table in front of the parser's own. Its rows replace the parser's rows that have the same spelling,
 * so a command can ignore or refuse some options of a table that it shares. */
void options_override(struct option_parser *parser, struct option_table table);
/* Puts a table behind the parser's own. Variables are read in the order of the rows, so its variables win. */
void options_append(struct option_parser *parser, struct option_table table);
/* Applies the options among the words, and collects the operands. The syntax and the error messages are those
 * of getopt_long: letters may be bundled, a long name may be cut to an unambiguous prefix, and "--" ends the
 * options. */
bool options_parse(struct option_parser *parser, const string_vector *words, struct error *err);
/* Checks the spelling and finds the operands, leaving the parser and its target as they are. */
bool options_scan(const struct option_parser *parser, const string_vector *words, string_vector *operands,
                  struct error *err);
/* Returns NULL if no option has that name. */
const struct option_def *options_find(const struct option_parser *parser, const char *name);
const struct option_def *options_find_letter(const struct option_parser *parser, char letter);
/* Applies each option whose variable is set. */
bool options_read_environment(struct option_parser *parser, struct error *err);

/* The remaining functions are for listing the options. */

/* Returns an option by its index among the rows of all the parser's tables, or NULL beyond the last row. */
const struct option_def *options_at(const struct option_parser *parser, size_t index);
/* Returns "--name", "-n", or the variable of a row that has neither. */
struct short_text option_spelling(const struct option_def *option, bool one_dash);
/* Returns the name that the row's variable has for this parser. The row must have a variable. */
struct short_text option_variable(const struct option_parser *parser, const struct option_def *option);
/* Whether one of the rows is only a second spelling of the other. */
bool options_are_synonyms(const struct option_def *a, const struct option_def *b);
