/* directives.h: options written in a script's comments, after a marker such as "#SBATCH". */
#pragma once

#include "cli/common/directive_line.h"
#include "cli/common/script.h"

struct directive {
    uint32_t line;    /* From 1. */
    const char *text; /* What follows the marker. No-break spaces have become spaces. */
    bool late;        /* It comes after the first command. */
};

typedef VECTOR(struct directive) directive_vector;

/* Turns no-break spaces into spaces, in place. */
const char *directive_with_plain_spaces(char *text);
/* The lines that start with the marker, but for those in here-documents. */
directive_vector directives_find(struct arena *arena, const struct script *script, const char *marker);
struct directive_rules {
    const char *marker;
    bool anywhere; /* They count after the first command too. */
    /* Lists with commas: the options in whose values the scheduler itself expands ~ and these variables. */
    const char *path_options, *path_variables;
    /* Takes the place of directive_apply, unless it is NULL. */
    bool (*apply)(struct option_parser *parser, const char *marker, const char *text, struct error *err);
};

/* Applies a script's directives, and warns of likely mistakes. Errors and warnings name file and line. */
bool directives_apply(const struct script *script, const struct directive_rules *rules,
                      struct option_parser *parser, struct error *err);
/* Warns of another scheduler's directives, unless the script was written for this one as well. */
void directives_warn_of_foreign(const struct script *script, const char *marker, const char *own_marker,
                                struct option_parser *parser);
