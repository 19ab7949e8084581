/* multi_prog.h: the file of srun --multi-prog, whose lines are RANKS PROGRAM [ARGUMENT]... No I/O. */
#pragma once

#include "model/step_launch.h"

struct multi_prog {
    VECTOR(struct task_program) programs;
    string_vector rest; /* What the line for `*` runs. */
    uint32_t tasks;     /* One more than the highest rank named. */
};

/* `arguments` are added to every program's own. */
bool multi_prog_parse(struct arena *arena, const char *text, const string_vector *arguments,
                      struct multi_prog *file, struct error *err);
/* Gives each of that many tasks its program. */
bool multi_prog_assign(struct arena *arena, const struct multi_prog *file, uint32_t tasks,
                       struct step_launch *launch, struct error *err);
