#include "cli/qsub/output_paths.h"

#include "os/users.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct replacement {
    const char *name, *pattern;
};

static void append_literal(struct buffer *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        buffer_repeat(out, text[i], text[i] == '%' ? 2 : 1);
}

static const char *literal(struct arena *arena, const char *text)
{
    AUTO_BUFFER struct buffer out = { 0 };
    append_literal(&out, text, strlen(text));
    return arena_strdup(arena, buffer_text(&out));
}

/* If the text starts with $NAME or ${NAME}, returns the rest of the text. Otherwise returns NULL. */
static const char *after_variable(const char *text, const char *name)
{
    const char *braced = text_after(text, "${"),
               *rest = *text == '$' ? text_after(text_or(braced, text + 1), name) : NULL;
    return rest && braced ? text_after(rest, "}") : rest;
}

/* Returns the folder that ~NAME stands for, or NULL if there is no such user. */
static const char *home_of(struct arena *arena, const char *name)
{
    uint32_t uid;
    if (!*name)
        return qsub_home_folder(arena);
    return !number_parse_u32(name, &uid) && user_find(name, &uid) ? user_home(arena, uid) : NULL;
}

const char *qsub_expand_folder(struct arena *arena, const char *written)
{
    if (!written)
        return NULL;
    AUTO_BUFFER struct buffer path = { 0 };
    size_t user_length = strcspn(written, "/");
    if (*written == '~') {
        const char *home = home_of(arena, arena_copy(arena, written + 1, user_length - 1));
        if (home) {
            buffer_add(&path, home);
            written += user_length;
        }
    }
    for (const char *rest; *written; written = rest) {
        if ((rest = after_variable(written, "HOME")) || (rest = after_variable(written, "PBS_O_HOME"))) {
            buffer_add(&path, qsub_home_folder(arena));
        } else if ((rest = after_variable(written, "USER"))) {
            buffer_add(&path, user_name(arena, getuid()));
        } else {
            buffer_append(&path, written, 1);
            rest = written + 1;
        }
    }
    return arena_strdup(arena, buffer_text(&path));
}

static void append_translated(struct arena *arena, const struct qsub_request *request, const char *text,
                              struct buffer *out)
{
    const struct qsub_spec *qsub = &request->qsub;
    const char *task = qsub->task_step ? "%a" : "undefined";
    const struct replacement grid_engine[] = {
        { "JOB_ID", "%A" }, { "JOB_NAME", "%x" }, { "HOSTNAME", "%N" }, { "TASK_ID", task }, { 0 },
    }, pbs[] = {
        { "PBS_JOBID", arena_printf(arena, "%%A%s.%s", qsub->task_step ? "[%a]" : "", text_or(qsub->server, "")) },
        { "PBS_JOBNAME", "%x" }, { "PBS_ARRAYID", task }, { "PBS_ARRAY_INDEX", task }, { 0 },
    };
    bool is_pbs = qsub->dialect == DIALECT_PBS;
    while (*text) {
        const struct replacement *found = is_pbs ? pbs : grid_engine;
        const char *rest = NULL;
        while (found->name && !(rest = after_variable(text, found->name)))
            found++;
        if (rest)
            buffer_add(out, found->pattern);
        else if (is_pbs && (rest = text_after(text, "^array_index^")))
            buffer_add(out, task);
        else
            append_literal(out, text, 1);
        text = rest ? rest : text + 1;
    }
}

/* Both dialects let a path start with "host:", and Grid Engine also allows a bare ":". The prefix is
 * dropped, because files are written where the job runs. */
static const char *without_host(const char *path)
{
    size_t length = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-");
    bool names_host =
        path[length] == ':' && (!length || (path[length + 1] && strchr("/~$", path[length + 1])));
    return names_host ? path + length + 1 : path;
}

/* In PBS, the path after "host:" is relative to the home directory, and may be left out. Only the
 * submitter's own host can be told apart from a file name that merely has a colon in it. */
static const char *without_own_host(struct arena *arena, const char *host, const char *path)
{
    const char *name = arena_copy(arena, path, strcspn(path, ":")),
               *rest = text_after(path + strlen(name), ":");
    const char *domain = text_after(text_or(host, ""), name);
    bool is_own = text_equal(name, "localhost") || (*name && domain && (!*domain || *domain == '.'));
    if (!rest || !is_own)
        return path;
    return strchr("/~$", *rest) ? rest : arena_printf(arena, "~/%s", rest);
}

/* `letter` is the letter before the job's id in a default name, such as the "o" of "job.o12". */
static const char *pattern_of(struct arena *arena, const struct qsub_request *request, const char *written,
                              const char *folder, char letter)
{
    const struct qsub_spec *qsub = &request->qsub;
    if (written && qsub->dialect == DIALECT_PBS)
        written = without_own_host(arena, request->submission.spec.submit_host, written);
    const char *path = qsub_expand_folder(arena, without_host(text_or(written, "")));
    const char *in_origin = qsub->dialect == DIALECT_PBS ? after_variable(path, "PBS_O_WORKDIR") : NULL;
    if (in_origin) {
        folder = request->submission.spec.submit_dir;
        path = in_origin + strspn(in_origin, "/");
    }
    const char *start =
        *path == '/' ? "" : arena_printf(arena, "%s%s", folder, text_equal(folder, "/") ? "" : "/");
    struct stat status;
    bool exists = stat(arena_printf(arena, "%s%s", start, path), &status) == 0;
    bool ends_in_slash = !*path || path[strlen(path) - 1] == '/';

    /* The path is left relative where possible, so that it follows a change of the working directory. */
    AUTO_BUFFER struct buffer pattern = { 0 };
    if (!text_equal(folder, request->submission.spec.work_dir))
        buffer_add(&pattern, literal(arena, start));
    append_translated(arena, request, path, &pattern);
    const char *index = !qsub->task_step ? "" : qsub->torque_array ? "-%a" : ".%a";
    if (ends_in_slash || (exists && S_ISDIR(status.st_mode)))
        buffer_printf(&pattern, "%s%%x.%c%%A%s", ends_in_slash ? "" : "/", letter, index);
    else if (qsub->torque_array && letter != 'i' && (!exists || S_ISREG(status.st_mode)) &&
             !strchr(path, '$'))
        buffer_add(&pattern, index);
    return arena_strdup(arena, buffer_text(&pattern));
}

/* In the patterns of output_path.h, a backslash turns off every % symbol, so a path with a backslash must
 * be written literally. */
static bool escape_backslashes(struct arena *arena, const char **pattern, struct error *err)
{
    if (!*pattern || !strchr(*pattern, '\\'))
        return true;
    AUTO_BUFFER struct buffer escaped = { 0 };
    for (const char *at = *pattern; *at; at++) {
        if (*at == '%' && *++at != '%')
            return error_set(
                err, ERR_UNSUPPORTED,
                "a path with a backslash cannot also hold the job's name or id; name a file in full");
        buffer_repeat(&escaped, *at, *at == '\\' ? 2 : 1);
    }
    *pattern = arena_strdup(arena, buffer_text(&escaped));
    return true;
}

/* PBS overwrites a job's files. Overwriting would lose what an array's other tasks wrote to the same file.
 * It would also lose qsub's own output to that file, where Kaldi looks for the job's id. */
static bool must_append(struct arena *arena, const struct qsub_request *request, const char *pattern)
{
    const char *folder = request->submission.spec.work_dir;
    const char *path = *pattern == '/' ? pattern : arena_printf(arena, "%s/%s", folder, pattern);
    struct stat file, own;
    return (request->qsub.task_step && !strstr(pattern, "%a")) ||
           (stat(path, &file) == 0 && fstat(STDOUT_FILENO, &own) == 0 && file.st_dev == own.st_dev &&
            file.st_ino == own.st_ino);
}

bool qsub_resolve_paths(struct arena *arena, struct qsub_request *request, const char *folder,
                        struct error *err)
{
    const struct qsub_spec *qsub = &request->qsub;
    struct job_spec *spec = &request->submission.spec;
    const char *out = pattern_of(arena, request, qsub->stdout_path, folder, 'o');
    const char *errors = pattern_of(arena, request, qsub->stderr_path, folder, 'e');
    spec->stdout_path = text_equal(qsub->join, "eo") ? errors : out;
    spec->stderr_path = qsub->join ? NULL : errors;
    spec->stdin_path = qsub->stdin_path ? pattern_of(arena, request, qsub->stdin_path, folder, 'i') : NULL;
    bool appends = qsub->dialect == DIALECT_GRID_ENGINE || must_append(arena, request, spec->stdout_path) ||
                   (spec->stderr_path && must_append(arena, request, errors));
    spec->open_mode = appends ? OPEN_APPEND : OPEN_DEFAULT;
    return escape_backslashes(arena, &spec->stdout_path, err) &&
           escape_backslashes(arena, &spec->stderr_path, err) &&
           escape_backslashes(arena, &spec->stdin_path, err);
}
