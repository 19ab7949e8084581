/* finding.h: defines a finding, which is one thing that a job's owner should know, in words. core/explain/
 * produces the findings. */
#pragma once

#include "base/record.h"

/* The texts quote users' words, such as paths and names, unchanged. Mask control characters before printing
 * them on a terminal. */
struct finding {
    const char *code;   /* A code for programs, such as "cpu_starved". docs/diagnosis.md lists the codes. */
    const char *text;   /* What happened, with the numbers. */
    const char *advice; /* What the owner should do, or NULL if there is nothing to do. */
    string_vector details; /* Lines that support the text, such as the end of the job's errors. */
    bool needs_attention;  /* The problem will not pass by itself, or wastes what others could use. */
    string_vector options; /* The options of sbatch that follow the advice, for `rota rerun`. */
};

typedef VECTOR(struct finding) finding_vector;

/* The most memory and time that any task of an array took. Advice for one task has to suit all the tasks. */
struct high_water {
    uint64_t memory_bytes;
    int64_t elapsed_ms;
};

extern const struct record_type finding_type, high_water_type;
