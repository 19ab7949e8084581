/* A login shell sets PATH anew, after which `sbatch` would be the outer scheduler's. bash reads BASH_ENV
 * after the profiles of a script, and runs PROMPT_COMMAND after those of an interactive shell. */
#include "cli/rota/nest/internal.h"

#include "base/text.h"
#include "cli/common/context.h"
#include "cli/common/shell_word.h"
#include "os/files.h"
#include "os/program.h"

#include <string.h>

/* bash expands the value of BASH_ENV as if it stood in double quotes. */
static const char *escaped(struct arena *arena, const char *path)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (; *path; path++)
        buffer_printf(&text, strchr("$`\\\"", *path) ? "\\%c" : "%c", *path);
    return arena_strdup(arena, text.data);
}

bool nest_serve_login_shells(const struct nest *nest, string_vector *environment, struct error *err)
{
    struct arena *arena = nest->arena;
    const char *path = arena_printf(arena, "%s/bash_env", nest->request.dir), *own = escaped(arena, path);
    const char *earlier = getenv("BASH_ENV"), *prompt = getenv("PROMPT_COMMAND");
    const char *commands = shell_word(arena, program_commands_folder(arena));
    const char *repair = arena_printf(arena,
                                      "if shopt -q login_shell && [[ $PATH != %s:* && -z ${_rota_path-} ]]; "
                                      "then PATH=%s:$PATH; fi; _rota_path=1",
                                      commands, commands);
    AUTO_BUFFER struct buffer text = { 0 };
    if (earlier && *earlier && !text_equal(earlier, own))
        buffer_printf(&text, "if [ -r \"%s\" ]; then . \"%s\"; fi\n", earlier, earlier);
    buffer_printf(&text, "%s\n", repair);
    environment_put(arena, environment, arena_printf(arena, "BASH_ENV=%s", own));
    environment_put(arena, environment,
                    arena_printf(arena, "PROMPT_COMMAND=%s\n%s", text_or(prompt, ":"), repair));
    return file_replace(path, buffer_bytes(&text), 0600, err);
}
