#include "cli/common/commands_path.h"

#include "base/text.h"
#include "os/program.h"

#include <stdlib.h>

void commands_path_put_first(struct arena *arena)
{
    const char *path = text_or(getenv("PATH"), "/usr/local/bin:/usr/bin:/bin");
    const char *start = arena_printf(arena, "%s:", program_commands_folder(arena));
    if (!text_after(path, start))
        setenv("PATH", arena_printf(arena, "%s%s", start, path), true);
}
