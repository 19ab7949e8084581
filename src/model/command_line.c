#include "model/command_line.h"

#include <string.h>

const char *command_line_public_part(struct arena *arena, const char *line)
{
    line += strspn(line, " \t\n({");
    return arena_copy(arena, line, strcspn(line, " \t\r\n;|&<>()=$`'\"\\"));
}

const char *command_line_job_name(struct arena *arena, const char *line)
{
    const char *name = basename(command_line_public_part(arena, line));
    return *name ? name : "STDIN";
}
