/* script.h: reads a job's script, and removes the byte order mark and carriage returns that editors on other
 * systems add. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

struct script {
    const char *name; /* The name that messages use for the script. */
    /* A NUL follows the text. A binary payload after the commands may contain more NULs. */
    struct bytes text;
};

/* Removes a byte order mark. If the first line ends in a carriage return, removes the carriage return from
 * the end of every line. Adds a newline to an unfinished last line. A binary payload is left unchanged. */
struct bytes script_normalize(struct arena *arena, struct bytes raw);
/* Reads the descriptor to its end, and cleans the text up as the function above does. Messages call the
 * script `name`. */
bool script_read(struct arena *arena, int fd, const char *name, struct script *script, struct error *err);
