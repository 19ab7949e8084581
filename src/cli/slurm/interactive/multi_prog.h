/* multi_prog.h: parses the file of srun --multi-prog, whose lines have the form RANKS PROGRAM [ARGUMENT]...
 * This file does no I/O. */
#pragma once

#include "model/step_launch.h"

struct multi_prog {
    VECTOR(struct task_program) programs;
    string_vector rest; /* The command on the line for `*`. */
    uint32_t tasks;     /* One more than the highest rank that the file names. */
};

/* `arguments` are appended to every program's own arguments. */
bool multi_prog_parse(struct arena *arena, const char *text, const string_vector *arguments,
                      struct multi_prog *file, struct error *err);
/* Gives a program to each task of a step that has `tasks` tasks. */
bool multi_prog_assign(struct arena *arena, const struct multi_prog *file, uint32_t tasks,
                       struct step_launch *launch, struct error *err);
