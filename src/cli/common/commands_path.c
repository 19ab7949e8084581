#include "cli/common/commands_path.h"

#include "base/text.h"
#include "os/program.h"
#include "os/spawn.h"

#include <stdlib.h>
#include <string.h>

void commands_path_put_first(struct arena *arena)
{
    const char *path = text_or(getenv("PATH"), "/usr/local/bin:/usr/bin:/bin");
    const char *start = arena_printf(arena, "%s:", program_commands_folder(arena));
    if (!text_after(path, start))
        setenv("PATH", arena_printf(arena, "%s%s", start, path), true);
}

bool commands_path_is_foreign(const char *path)
{
    AUTO_FREE char *target = realpath(path, NULL);
    return target && spawn_is_executable(target) && !text_equal(basename(target), "rota") &&
           !text_after(basename(target), "rota-");
}
