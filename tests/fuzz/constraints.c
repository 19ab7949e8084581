/* This target fuzzes the parser of constraints on features. */
#include "fuzz.h"
#include "model/feature.h"

FUZZ(constraints, "big&(a100|h100)", "[rack1|rack2],fast")
{
    if (!constraint_check(arena, text, &(string_vector){ 0 }, err))
        return;
    string_vector alternatives = constraint_alternatives(arena, text);
    vector_each (alternative, &alternatives)
        constraint_met(*alternative, "big,a100");
}
