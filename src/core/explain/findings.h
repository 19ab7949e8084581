/* findings.h: the list that the rules add to. */
#pragma once

#include "model/finding.h"

struct findings {
    struct arena *arena; /* Holds the list and all of its text. */
    finding_vector list;
};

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
/* Adds a sentence, or a line of details, to the finding that was begun last. */
void findings_extend(struct findings *findings, enum finding_part part, const char *text);

/* The same, with a format. */
#define findings_add(to, code, weight, ...) \
    findings_begin(to, code, weight, arena_printf((to)->arena, __VA_ARGS__))
#define findings_say(to, ...) findings_extend(to, PART_TEXT, arena_printf((to)->arena, __VA_ARGS__))
#define findings_advise(to, ...) findings_extend(to, PART_ADVICE, arena_printf((to)->arena, __VA_ARGS__))
#define findings_detail(to, ...) findings_extend(to, PART_DETAILS, arena_printf((to)->arena, __VA_ARGS__))
