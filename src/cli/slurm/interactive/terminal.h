/* terminal.h: saves, changes and restores the modes of the user's terminal, which is in raw mode while a
 * task's pseudo-terminal stands in for it. */
#pragma once

#include "model/step_launch.h"

#include <termios.h>

struct terminal {
    int fd;
    struct termios modes; /* The modes that the terminal had at first. */
};

/* Returns false if `fd` is not a terminal. */
bool terminal_find(int fd, struct terminal *terminal);
struct window_size terminal_size(const struct terminal *terminal);
/* In raw mode, every key goes to the reader as it is typed, even Ctrl-C and Ctrl-Z. Both of these functions
 * accept NULL. */
void terminal_make_raw(const struct terminal *terminal);
void terminal_restore(const struct terminal *terminal);
