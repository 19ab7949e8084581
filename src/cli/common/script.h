/* script.h: a job's script in any dialect, with the marks of other systems' editors taken out. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

struct script {
    const char *name;  /* For messages. */
    struct bytes text; /* Followed by a NUL. It may also hold some, in a payload after the commands. */
};

/* Drops a byte order mark, and carriage returns if the first line ends in one, and ends the last line.
 * A binary payload stays as it is. */
struct bytes script_mend(struct arena *arena, struct bytes raw);
/* Reads to the end and mends. `name` is for messages. */
bool script_read(struct arena *arena, int fd, const char *name, struct script *script, struct error *err);
