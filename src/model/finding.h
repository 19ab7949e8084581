/* finding.h: one thing that a job's owner should know, in words. core/explain works them out. */
#pragma once

#include "base/record.h"

/* Texts hold users' words, such as paths and names, as they are. Mask them before they reach a terminal. */
struct finding {
    const char *code;      /* For programs: "cpu_starved". docs/diagnosis.md lists them. */
    const char *text;      /* What happened, with the numbers. */
    const char *advice;    /* What to do about it. NULL if there is nothing to do. */
    string_vector details; /* Lines that back the text up, such as the end of the job's errors. */
    bool needs_attention;  /* It will not pass by itself, or it wastes what others could use. */
};

typedef VECTOR(struct finding) finding_vector;

/* The most that any task of an array took. Advice for one task has to suit them all. */
struct high_water {
    uint64_t memory_bytes;
    int64_t elapsed_ms;
};

extern const struct record_type finding_type, high_water_type;
