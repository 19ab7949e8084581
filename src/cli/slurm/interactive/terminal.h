/* terminal.h: the user's terminal, while a task's terminal stands in for it. */
#pragma once

#include "model/step_launch.h"

#include <termios.h>

struct terminal {
    int fd;
    struct termios modes; /* As they were found. */
};

/* False if `fd` is no terminal. */
bool terminal_find(int fd, struct terminal *terminal);
struct window_size terminal_size(const struct terminal *terminal);
/* Every key then goes to the reader as it is typed, Ctrl-C and Ctrl-Z too. These two accept NULL. */
void terminal_make_raw(const struct terminal *terminal);
void terminal_restore(const struct terminal *terminal);
