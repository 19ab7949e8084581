/* interrupts.h: turns signals into a descriptor that can be polled, for commands that wait on several things
 * at once.
 *
 * A command must obey TERM, INT, HUP and QUIT wherever it is stuck. If the command does not read such a
 * signal from the descriptor within two seconds, the signal handler ends the process. The handler also ends a
 * process that overruns the deadline from interrupts_set_deadline. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "cli/slurm/interactive/terminal.h"

#include <signal.h>

/* How long a command may spend on tidying up, such as telling the controller, after it has been told to
 * end. */
#define INTERRUPTS_CLEANUP_S 3

/* Catches the signals that a user or a terminal sends, for the rest of the process's life, and returns the
 * descriptor. Returns -1 on failure. The signals in `ignored`, which may be NULL, are never reported, and
 * neither is SIGHUP under nohup. A later call returns another descriptor for the same signals. */
int interrupts_open(const sigset_t *ignored, struct error *err);
/* Returns the next signal, or 0 if no signal is waiting. */
int interrupts_next(int fd);
/* Whether a signal from interrupts_next is TERM or HUP, or is an INT or a QUIT that a process sent. Ctrl-C
 * and Ctrl-\ at a terminal do not count: the terminal sends those to the command's children as well. */
bool interrupts_is_request_to_end(int signal);
/* Returns when a signal is waiting, or after the timeout. A timeout of -1 means none. */
void interrupts_wait(int fd, int64_t timeout_ms);
/* Reads all the signals that are waiting, and returns whether any of them tells the command to end. */
bool interrupts_ask_to_end(int fd);

/* Ends the process with `status` after `seconds`, unless a later call replaces the deadline. With 0 seconds,
 * removes the deadline. */
void interrupts_set_deadline(uint32_t seconds, int status);
/* Names the terminal whose modes are restored if the signal handler ends the process. `terminal` may be
 * NULL. */
void interrupts_set_terminal(const struct terminal *terminal);

/* Starts a program from PATH with no signal blocked, and returns its process id, or -1 on failure.
 * `environment` ends with NULL. */
pid_t interrupts_spawn(struct arena *arena, const string_vector *words, const char *const *environment,
                       struct error *err);
