#include "cli/sge/sge.h"

#include "base/size.h"
#include "cli/common/directives.h"
#include "cli/common/show.h"
#include "model/limits.h"
#include "os/files.h"
#include "os/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct option_parser sge_parser(struct arena *arena, const struct option_table *table, void *target)
{
    return (struct option_parser){ .tables = arena_copy(arena, table, sizeof *table),
                                   .table_count = 1,
                                   .target = target,
                                   .arena = arena,
                                   .one_dash = true };
}

int sge_help(const struct invocation *cmd, const char *synopsis, const char *summary,
             const struct option_parser *parser)
{
    puts("SGE 8.1.9 (rota " ROTA_VERSION ")");
    return command_help(cmd, synopsis, summary, parser);
}

bool sge_parse(const struct invocation *cmd, struct option_parser *parser, const char *synopsis,
               const char *summary, int *status)
{
    struct error err;
    if (strings_contain(&cmd->words, "-help") || strings_contain(&cmd->words, "--help")) {
        *status = sge_help(cmd, synopsis, summary, parser);
        return false;
    }
    if (!options_parse(parser, &cmd->words, &err)) {
        *status = sge_fail(cmd, &err);
        return false;
    }
    command_advise_all(cmd, &parser->warnings);
    return true;
}

const char *sge_error_text(struct arena *arena, const struct error *err)
{
    return arena_printf(arena, "%s%s", qsub_is_unreachable(err) ? "unable to contact qmaster: " : "",
                        err->text);
}

int sge_fail(const struct invocation *cmd, const struct error *err)
{
    return show_failure(1, "error: %s", sge_error_text(cmd->arena, err));
}

const char *sge_user_at_host(struct arena *arena)
{
    struct utsname system = { 0 };
    uname(&system);
    return arena_printf(arena, "%s@%s", show_user(arena, getuid()), system.nodename);
}

/* Every word of these files is kept, and takes up to a hundred times its size. */
enum {
    MAX_OPTION_FILE_BYTES = 256 * 1024
};

bool sge_read_option_file(struct option_parser *parser, const char *path, bool optional, size_t *bytes_read,
                          struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (optional && (errno == ENOENT || errno == EACCES || errno == ENOTDIR)) ||
               error_errno(err, "error opening %s", path);
    if (!text_fd_read(fd, path, MAX_OPTION_FILE_BYTES, &text, err))
        return false;
    if ((*bytes_read += text.size) > MAX_OPTION_FILE_BYTES)
        return error_set(err, ERR_TOO_LARGE,
                         "with %s, the files of options pass the limit of %d bytes; shorten them", path,
                         MAX_OPTION_FILE_BYTES);
    char *rest = arena_strdup(parser->arena, buffer_text(&text)), *line;
    for (uint32_t number = 1; (line = strsep(&rest, "\n")); number++) {
        if (!directive_apply(parser, "", directive_with_plain_spaces(line), err))
            return error_wrap(err, "%s:%u", path, number);
    }
    return true;
}

string_vector sge_default_files(struct arena *arena, const char *name)
{
    string_vector paths = { 0 };
    const char *root = getenv("SGE_ROOT"), *home = getenv("HOME");
    if (root)
        arena_push(
            arena, &paths,
            arena_printf(arena, "%s/%s/common/%s", root, text_or(getenv("SGE_CELL"), "default"), name));
    arena_push(arena, &paths, arena_printf(arena, "%s/.%s", home ? home : qsub_home_folder(arena), name));
    return paths;
}

void sge_read_selectors(struct arena *arena, const char *list, selector_vector *selectors)
{
    string_vector items = text_split(arena, list, ",");
    vector_each (item, &items) {
        struct selector selector = { .written = *item, .pattern = *item };
        const char *rest = *item;
        uint64_t id = 0;
        AUTO_RANGES struct ranges tasks = { 0 };
        if (number_scan(&rest, INT64_MAX, &id) &&
            (!*rest || (*rest == '.' && ranges_parse(&tasks, rest + 1, &(struct error){ 0 }))))
            selector.ref = (struct job_ref){ id, *rest ? rest + 1 : NULL };
        arena_push(arena, selectors, selector);
    }
}

const char *sge_tasks_text(struct arena *arena, const struct ranges *tasks)
{
    AUTO_BUFFER struct buffer text = { 0 };
    vector_each (run, &tasks->runs) {
        buffer_separate(&text, ",");
        buffer_printf(&text, "%u", run->first);
        if (run->last == run->first + run->step)
            buffer_printf(&text, ",%u", run->last);
        else if (run->last != run->first)
            buffer_printf(&text, "-%u:%u", run->last, run->step);
    }
    return arena_strdup(arena, buffer_text(&text));
}

uint32_t sge_exit_status(const struct job *job)
{
    const struct outcome *outcome = job->allocation ? job->allocation->outcome : NULL;
    if (!outcome || job->state == JOB_OUT_OF_MEMORY)
        return 128 + SIGKILL;
    return outcome->signal ? 128 + outcome->signal : outcome->exit_code;
}

struct short_text sge_size_text(uint64_t bytes, int decimals)
{
    double amount = (double)bytes;
    const char *unit = " KMGT";
    for (; amount >= (double)KIB && unit[1]; unit++)
        amount /= (double)KIB;
    return short_text_printf("%.*f%.*s", decimals, amount, *unit != ' ', unit);
}
