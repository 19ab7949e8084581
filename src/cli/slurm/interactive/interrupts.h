/* interrupts.h: signals as a descriptor to poll, for commands that wait on several things at once.
 *
 * A command must obey TERM, INT, HUP and QUIT wherever it is stuck. So one that leaves such a signal untaken
 * for two seconds is ended, as is one that overruns the deadline that it has set itself. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "cli/slurm/interactive/terminal.h"

#include <signal.h>

/* How long to spend on tidying up, such as telling the controller, once the command has been told to end. */
#define INTERRUPTS_CLEANUP_S 3

/* Catches the signals that a user or a terminal sends, for good. Those in `ignored`, which may be NULL, are
 * never reported. Nor is SIGHUP under nohup. A later call gives another descriptor for the same signals.
 * -1 on failure. */
int interrupts_open(const sigset_t *ignored, struct error *err);
/* The next signal, or 0 if none waits. */
int interrupts_next(int fd);
/* Whether a signal from interrupts_next is TERM or HUP, or is an INT or a QUIT that a process sent. Ctrl-C
 * and Ctrl-\ at a terminal do not count: the terminal sends those to the command's children as well. */
bool interrupts_is_request_to_end(int signal);
/* Returns when a signal is waiting, or after the timeout. A timeout of -1 means none. */
void interrupts_wait(int fd, int64_t timeout_ms);
/* Takes all that wait, and says whether one of them asks the command to end. */
bool interrupts_ask_to_end(int fd);

/* Ends the command with that status after so long, unless this is called again first. 0 seconds: never. */
void interrupts_set_deadline(uint32_t seconds, int status);
/* The terminal to restore if the command is ended in either way. May be NULL. */
void interrupts_set_terminal(const struct terminal *terminal);

/* Starts a program, from PATH, with no signal blocked. `environment` ends in NULL. -1 on failure. */
pid_t interrupts_spawn(struct arena *arena, const string_vector *words, const char *const *environment,
                       struct error *err);
