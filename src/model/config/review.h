/* review.h: what a check of a configuration collects, apart from the configuration's warnings.
 *
 * A check goes on past a setting that is refused, so that one run finds them all. Its warnings are only of
 * the settings that would behave differently from Slurm. The configuration that it gives is not fit to run.
 */
#pragma once

#include "base/text.h"

struct config_review {
    struct arena *arena;
    string_vector harmless; /* The keys whose loss changes nothing for users, each named once. */
    string_vector refusals; /* Each starts with "FILE:LINE: ". */
};
