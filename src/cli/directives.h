/* directives.h: options written in a script's comments, after a marker such as "#SBATCH". */
#pragma once

#include "cli/options.h"
#include "cli/script.h"

struct directive {
    uint32_t line;    /* From 1. */
    const char *text; /* What follows the marker. No-break spaces have become spaces. */
    bool late;        /* It comes after the first command. */
};

typedef VECTOR(struct directive) directive_vector;

/* The lines that start with the marker, but for those in here-documents. */
directive_vector directives_find(struct arena *arena, const struct script *script, const char *marker);
/* Applies one directive's options. Words are split as a shell would, with no expansion, up to any bare '#'.
 * Where the mistake is typographic or a lack of quotes, the error shows the line as it should be. */
bool directive_apply(struct option_parser *parser, const char *marker, const char *text, struct error *err);
