/* interrupts.h: signals as a descriptor to poll, for commands that wait on several things at once. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <signal.h>

/* Blocks the signals that a user or a terminal sends, for good. Those in `ignored`, which may be NULL, are
 * never reported. Nor is SIGHUP under nohup. -1 on failure. */
int interrupts_open(const sigset_t *ignored, struct error *err);
/* The next signal, or 0 if none waits. */
int interrupts_next(int fd);
/* Returns when there is a next one. */
void interrupts_wait(int fd);
/* Takes all that wait, and says whether one of them asks the command to end. */
bool interrupts_ask_to_end(int fd);
/* Starts a program, from PATH, with no signal blocked. `environment` ends in NULL. -1 on failure. */
pid_t interrupts_spawn(struct arena *arena, const string_vector *words, const char *const *environment,
                       struct error *err);
