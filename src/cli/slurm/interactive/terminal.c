#include "cli/slurm/interactive/terminal.h"

#include <sys/ioctl.h>

bool terminal_find(int fd, struct terminal *terminal)
{
    *terminal = (struct terminal){ .fd = fd };
    return tcgetattr(fd, &terminal->modes) == 0;
}

struct window_size terminal_size(const struct terminal *terminal)
{
    struct winsize size = { 0 };
    ioctl(terminal->fd, TIOCGWINSZ, &size);
    return (struct window_size){ size.ws_row, size.ws_col };
}

void terminal_make_raw(const struct terminal *terminal)
{
    if (!terminal)
        return;
    struct termios raw = terminal->modes;
    cfmakeraw(&raw);
    tcsetattr(terminal->fd, TCSANOW, &raw);
}

void terminal_restore(const struct terminal *terminal)
{
    if (terminal)
        tcsetattr(terminal->fd, TCSANOW, &terminal->modes);
}
