#include "cli/slurm/submit/batch_script.h"

#include "base/text.h"
#include "cli/directives.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MARKER "#SBATCH"
#define NO_HETEROGENEOUS_JOBS "heterogeneous jobs are not supported; submit each part as a job of its own"

/* A bare name that is not in the current folder is looked for on PATH. */
static int open_script(struct arena *arena, const char **path)
{
    int fd = open(*path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 || errno != ENOENT || strchr(*path, '/'))
        return fd;
    string_vector folders = text_split(arena, getenv("PATH"), ":");
    vector_each (folder, &folders) {
        const char *candidate = arena_printf(arena, "%s/%s", *folder, *path);
        fd = open(candidate, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            *path = candidate;
            return fd;
        }
    }
    errno = ENOENT;
    return -1;
}

static bool read_script(struct arena *arena, struct batch_script *loaded, struct error *err)
{
    /* Where stdin is a socket, or another user's pipe, it cannot be opened again. */
    if (!loaded->path || text_equal(loaded->path, "/dev/stdin"))
        return script_read(arena, STDIN_FILENO, "stdin", &loaded->script, err);
    AUTO_CLOSE int fd = open_script(arena, &loaded->path);
    if (fd < 0)
        return error_errno(err, "Unable to open file %s", loaded->path);
    return script_read(arena, fd, loaded->path, &loaded->script, err);
}

static bool check_script(const struct script *script, struct error *err)
{
    const char *text = script->text.data;
    if (!script->text.size)
        return error_set(err, ERR_INVALID, "Batch script is empty! Put commands in %s, or use --wrap",
                         script->name);
    if (strspn(text, " \t\r\n") == script->text.size)
        return error_set(err, ERR_INVALID,
                         "Batch script contains only whitespace! Put commands in %s, or use --wrap",
                         script->name);
    return text_after(text, "#!") || error_set(err, ERR_INVALID,
                                               "This does not look like a batch script. Start %s with a line "
                                               "such as #!/bin/bash, or run it with --wrap",
                                               script->name);
}

bool batch_script_load(struct arena *arena, const char *wrap, const string_vector *operands,
                       struct batch_script *loaded, struct error *err)
{
    const char *path = operands->count ? operands->items[0] : NULL;
    if (text_equal(path, ":"))
        return error_set(err, ERR_UNSUPPORTED, NO_HETEROGENEOUS_JOBS);
    if (wrap && path)
        return error_set(
            err, ERR_INVALID,
            "Script arguments not permitted with --wrap option; put \"%.40s\" inside the command's quotes",
            path);
    if (wrap) {
        const char *text = arena_printf(arena, "#!/bin/sh\n# Made by sbatch --wrap.\n\n%s\n", wrap);
        *loaded = (struct batch_script){ .script = { "--wrap", { text, strlen(text) } },
                                         .default_job_name = "wrap" };
        return true;
    }
    *loaded = (struct batch_script){ .path = path, .default_job_name = path ? basename(path) : "sbatch" };
    return read_script(arena, loaded, err) && check_script(&loaded->script, err);
}

static bool apply_directive(struct option_parser *parser, const char *text, struct error *err)
{
    const char *word = text + strspn(text, " \t");
    if (text_after_nocase(word, "hetjob") || text_after_nocase(word, "packjob"))
        return error_set(err, ERR_UNSUPPORTED, NO_HETEROGENEOUS_JOBS);
    if (!directive_apply(parser, MARKER, text, err))
        return false;
    const struct batch_request *request = parser->target;
    return !request->wrap ||
           error_set(err, ERR_SYNTAX, "--wrap replaces the script, so give it on the command line");
}

bool batch_script_apply(const struct script *script, struct option_parser *parser, struct error *err)
{
    directive_vector directives = directives_find(parser->arena, script, MARKER);
    vector_each (directive, &directives) {
        if (directive->late) {
            arena_push(parser->arena, &parser->warnings,
                       arena_printf(parser->arena,
                                    "%s:%u: " MARKER
                                    " lines have no effect from here on; move them above the first command",
                                    script->name, directive->line));
            break;
        }
        if (!apply_directive(parser, directive->text, err))
            return error_wrap(err, "%s:%u", script->name, directive->line);
    }
    return true;
}

void batch_script_warn_of_dialects(const struct script *script, struct option_parser *parser)
{
    static const char *const markers[] = { "#PBS", "#BSUB" };
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        directive_vector directives = directives_find(parser->arena, script, markers[i]);
        if (directives.count)
            arena_push(parser->arena, &parser->warnings,
                       arena_printf(parser->arena,
                                    "%s:%u: %s lines have no effect; write them as " MARKER " lines",
                                    script->name, directives.items[0].line, markers[i]));
    }
}
