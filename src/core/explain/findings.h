/* findings.h: builds the list of findings, to which each explanation adds. */
#pragma once

#include "model/finding.h"

struct findings {
    struct arena *arena; /* The arena holds the list and all of its text. */
    finding_vector list;
};

/* A finding with WEIGHT_ATTENTION is one that the owner should act on. */
enum weight {
    WEIGHT_NOTE,
    WEIGHT_ATTENTION,
};

enum finding_part {
    PART_TEXT,
    PART_ADVICE,
    PART_DETAILS,
};

void findings_begin(struct findings *findings, const char *code, enum weight weight, const char *text);
/* Adds a sentence, or a line of details, to the latest finding. */
void findings_extend(struct findings *findings, enum finding_part part, const char *text);

/* Records that the latest finding advises this option for the job's next run, and returns the option. An
 * option of another dialect is not recorded, because `rota rerun` takes only sbatch's. */
const char *findings_option(struct findings *findings, const char *option);

/* These macros call findings_begin and findings_extend with a printf format. */
#define findings_add(to, code, weight, ...) \
    findings_begin(to, code, weight, arena_printf((to)->arena, __VA_ARGS__))
#define findings_say(to, ...) findings_extend(to, PART_TEXT, arena_printf((to)->arena, __VA_ARGS__))
#define findings_advise(to, ...) findings_extend(to, PART_ADVICE, arena_printf((to)->arena, __VA_ARGS__))
#define findings_detail(to, ...) findings_extend(to, PART_DETAILS, arena_printf((to)->arena, __VA_ARGS__))
