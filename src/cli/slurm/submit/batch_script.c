#include "cli/slurm/submit/batch_script.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/common/directives.h"
#include "cli/pbs/for_sbatch.h"
#include "cli/slurm/submit/bsub_lines.h"
#include "model/limits.h"
#include "os/files.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MARKER "#SBATCH"

static bool is_readable(const char *path)
{
    return faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;
}

/* A bare name that is not in the current folder is looked for on PATH, and *path becomes the path that was
 * found. */
static int open_script(struct arena *arena, const char **path)
{
    int fd = open(*path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 || errno != ENOENT || strchr(*path, '/'))
        return fd;
    *path = text_or(spawn_find(arena, *path, NULL, is_readable), *path);
    return open(*path, O_RDONLY | O_CLOEXEC);
}

static bool read_script(struct arena *arena, struct batch_script *loaded, struct error *err)
{
    /* stdin is read directly, because /dev/stdin cannot be opened again when stdin is a socket or another
     * user's pipe. */
    if (!loaded->path || text_equal(loaded->path, "/dev/stdin"))
        return script_read(arena, STDIN_FILENO, "stdin", &loaded->script, err);
    AUTO_CLOSE int fd = open_script(arena, &loaded->path);
    if (fd < 0)
        return error_errno(err, "Unable to open file %s", loaded->path);
    return script_read(arena, fd, loaded->path, &loaded->script, err);
}

bool batch_script_check(const struct script *script, struct error *err)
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
    return read_script(arena, loaded, err) && batch_script_check(&loaded->script, err);
}

/* A parser that takes only the lines of one part of a heterogeneous job. */
struct part_parser {
    struct option_parser parser;
    uint32_t wanted, current;
};

/* Returns what follows the word that begins a new part, or NULL if the text has no such word. */
static const char *after_separator(const char *text)
{
    const char *word = text + strspn(text, " \t"),
               *rest = text_or(text_after_nocase(word, "hetjob"), text_after_nocase(word, "packjob"));
    return rest && (!*rest || strchr(" \t#", *rest)) ? rest : NULL;
}

static bool apply_directive(struct option_parser *parser, const char *marker, const char *text,
                            struct error *err)
{
    struct part_parser *part = CONTAINER_OF(parser, struct part_parser, parser);
    const char *rest = after_separator(text);
    if (rest && ++part->current == LIMIT_HET_PARTS)
        return error_set(err, ERR_TOO_LARGE,
                         "the script has over %d parts; give each part more nodes instead", LIMIT_HET_PARTS);
    if (part->current != part->wanted)
        return true;
    if (!directive_apply(parser, marker, text_or(rest, text), err))
        return false;
    const struct batch_request *request = parser->target;
    return !request->wrap ||
           error_set(err, ERR_SYNTAX, "--wrap replaces the script, so give it on the command line");
}

/* A script that was written only for another scheduler expects that scheduler's variables. */
static void warn_of_variables(const struct script *script, const char *marker, const char *prefix,
                              struct option_parser *parser)
{
    const char *name = strstr(script->text.data, prefix);
    if (name && directives_find(parser->arena, script, marker).count &&
        !directives_find(parser->arena, script, MARKER).count)
        arena_push(parser->arena, &parser->warnings,
                   arena_printf(parser->arena, "sbatch does not set %.*s; use the matching SLURM_ variable",
                                (int)MIN(strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"), 40), name));
}

bool batch_script_apply_part(const struct script *script, uint32_t index, struct option_parser *parser,
                             uint32_t *part_count, struct error *err)
{
    struct part_parser part = { *parser, index };
    bool applied = directives_apply(script, &(struct directive_rules){ MARKER, .apply = apply_directive },
                                    &part.parser, err);
    *parser = part.parser;
    *part_count = part.current + 1;
    if (!applied || index)
        return applied;
    directives_warn_of_other_schedulers(script, MARKER, "#PBS," BSUB_MARKER, parser);
    if (((const struct batch_request *)parser->target)->ignore_pbs)
        return true;
    warn_of_variables(script, "#PBS", "PBS_", parser);
    warn_of_variables(script, BSUB_MARKER, "LSB_", parser);
    return bsub_lines_apply(script, parser, err) && pbs_apply_for_sbatch(script, parser, err);
}

bool batch_script_apply(const struct script *script, struct option_parser *parser, struct error *err)
{
    uint32_t part_count;
    return batch_script_apply_part(script, 0, parser, &part_count, err) &&
           (part_count == 1 ||
            error_set(err, ERR_UNSUPPORTED, "%s is for a heterogeneous job; submit it with sbatch",
                      script->name));
}
