/* het_options.h: divides a command line among the parts of a heterogeneous job, and says what each part takes
 * over from the part before it. */
#pragma once

#include "cli/common/options.h"
#include "model/job_spec.h"

typedef VECTOR(string_vector) word_lists;

/* Splits the words at each lone colon that is no option's value, and gives at least one list. With
 * `parts_have_operands`, a colon may follow a part's operands. Otherwise only the last part has operands, and
 * a colon among them is one of them. */
bool het_options_split(const struct option_parser *parser, const string_vector *words,
                       bool parts_have_operands, word_lists *parts, struct error *err);
/* Returns, as words, the options that the parser has applied and that the next part takes over. `own` is that
 * part's command line. */
string_vector het_options_inherited(const struct option_parser *previous, const string_vector *own);
/* Gives a later part the first part's origin, and its name unless the part has one. */
void het_options_follow(const struct job_spec *first, struct job_spec *later);
/* Moves a later part's warnings to the first part, and drops those that the first has already. */
void het_options_move_warnings(struct arena *arena, struct job_spec *later, struct job_spec *first);
