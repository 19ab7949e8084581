/* options.h: one table row for each option feeds the command line, directives, variables and --help. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdio.h>

/* Nothing is dropped in silence: an option that is not honoured says so. */
enum option_support {
    OPTION_HONOURED,
    OPTION_IGNORED, /* Harmless to ignore. `help` says why, and becomes a warning. */
    OPTION_REFUSED, /* `help` says what to do instead, and becomes the error. */
};

/* Each use of an option runs `apply` if it has one, and otherwise sets the member that `store` names. */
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
    const char *value; /* NULL if none was given. */
    const char *second_value;
};

/* Ordered to waste little space: every command relocates all the tables as it starts. */
struct option_def {
    const char *name; /* NULL if it has only a letter, or only a variable. */
    char letter;
    const char *arg; /* Its value's name in --help. NULL if it takes none. */
    const char *env;
    bool (*apply)(const struct option_call *call, struct error *err);
    const char *help; /* NULL keeps another spelling of an option out of --help. */
    enum option_support support;
    enum option_store store;
    uint32_t offset;
    bool arg_optional;
    bool two_values; /* As Grid Engine's "-pe smp 4". Only for a parser with `one_dash`. */
};

/* clang-format off */
#define OPTION_SETS(tag, member) \
    .offset = offsetof(struct tag, member), \
    .store = _Generic(((struct tag *)0)->member, \
        bool: STORE_FLAG, const char *: STORE_TEXT, uint32_t: STORE_COUNT, string_vector: STORE_LIST)
/* clang-format on */

/* The end of a row, for an option that is not honoured. */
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
    bool scan_only;       /* Apply nothing. */
    string_vector operands;
    string_vector warnings; /* From ignored options. */
    /* Names are written whole after a single dash, as in "-cwd", and each value is a word of its own. */
    bool one_dash;
    /* The named options that have been applied, in order, and the value of each. A value may be NULL. */
    string_vector names_used, values_used;
};

/* Puts a table in front of the parser's own. Its rows replace the parser's rows that have the same spelling,
 * so a command can ignore or refuse some options of a table that it shares. */
void options_override(struct option_parser *parser, struct option_table table);
/* As getopt_long does, and in its words: bundled letters, unambiguous prefixes, "--". */
bool options_parse(struct option_parser *parser, const string_vector *words, struct error *err);
/* Checks the spelling and finds the operands, leaving the parser and its target as they are. */
bool options_scan(const struct option_parser *parser, const string_vector *words, string_vector *operands,
                  struct error *err);
const struct option_def *options_find(const struct option_parser *parser, const char *name); /* Or NULL. */
const struct option_def *options_find_letter(const struct option_parser *parser, char letter);
/* Applies each option whose variable is set. */
bool options_read_environment(struct option_parser *parser, struct error *err);
void options_print_help(const struct option_parser *parser, FILE *out);
