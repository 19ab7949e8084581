/* directives.h: finds and applies directives, which are options written in a script's comments after a marker
 * such as "#SBATCH". */
#pragma once

#include "cli/common/directive_line.h"
#include "cli/common/script.h"

struct directive {
    uint32_t line;    /* Lines are counted from 1. */
    const char *text; /* The text after the marker, with no-break spaces turned into spaces. */
    bool late;        /* The directive comes after the script's first command. */
};

typedef VECTOR(struct directive) directive_vector;

/* Turns no-break spaces into spaces, in place. */
const char *directive_with_plain_spaces(char *text);
/* Returns the lines that start with the marker, except for those inside here-documents. */
directive_vector directives_find(struct arena *arena, const struct script *script, const char *marker);
struct directive_rules {
    const char *marker;
    bool anywhere; /* Directives count even after the first command. */
    /* Two comma-separated lists. In the values of `path_options`, the scheduler itself expands ~ and the
     * variables in `path_variables`. */
    const char *path_options, *path_variables;
    /* If this function is not NULL, it is called in place of directive_apply. */
    bool (*apply)(struct option_parser *parser, const char *marker, const char *text, struct error *err);
};

/* Applies a script's directives, and warns of likely mistakes. Each error and warning names the file and the
 * line. */
bool directives_apply(const struct script *script, const struct directive_rules *rules,
                      struct option_parser *parser, struct error *err);
/* Warns if the script has another scheduler's directives, and none with `own_marker`. `also_read` is a
 * comma-separated list of the other markers that the command reads, or NULL. */
void directives_warn_of_other_schedulers(const struct script *script, const char *own_marker,
                                         const char *also_read, struct option_parser *parser);
