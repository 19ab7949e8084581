#include "cli/qsub/request.h"

#include "cli/common/context.h"
#include "cli/common/lint.h"
#include "cli/common/shell_word.h"
#include "os/files.h"
#include "os/users.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool qsub_wants_help(const struct invocation *cmd)
{
    return cmd->words.count && text_list_has("-help,--help,--version", cmd->words.items[0]);
}

bool qsub_load_script(struct arena *arena, const char *path, struct qsub_request *request, struct error *err)
{
    if (request->script.name)
        return true;
    if (!path || text_equal(path, "-") || text_equal(path, "/dev/stdin"))
        return script_read(arena, STDIN_FILENO, "STDIN", &request->script, err);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "error opening %s", path);
    return script_read(arena, fd, path, &request->script, err);
}

void qsub_wrap_command(struct arena *arena, struct qsub_request *request, const string_vector *words,
                       bool through_shell)
{
    /* The arguments stay in the spec so that qstat can show them. The script passes them on as "$@" only
     * when no shell is used. */
    const char *program = through_shell ? text_or(request->qsub.shell, "/bin/bash") : words->items[0];
    const char *rest = through_shell
                           ? arena_printf(arena, "-c %s", shell_word(arena, text_join(arena, words, " ")))
                           : "\"$@\"";
    const char *text = arena_printf(arena, "#!/bin/sh\nexec %s %s\n", shell_word(arena, program), rest);
    request->qsub.shell = NULL;
    request->script = (struct script){ words->items[0], { text, strlen(text) } };
}

const char *qsub_home_folder(struct arena *arena)
{
    return text_or(user_home(arena, getuid()), arena_strdup(arena, text_or(getenv("HOME"), "/")));
}

/* If the script's #! line names the same program as -S, the line may give that program options too, so the
 * #! line is used. */
static void choose_interpreter(struct arena *arena, struct qsub_request *request)
{
    const char *line = text_after(text_or(request->script.text.data, ""), "#!");
    string_vector words =
        text_split(arena, line ? arena_copy(arena, line, strcspn(line, "\n")) : NULL, " \t");
    if (!words.count)
        request->qsub.shell = text_or(request->qsub.shell, "/bin/bash");
    else if (words.count > 1 && text_equal(words.items[0], request->qsub.shell))
        request->qsub.shell = NULL;
}

static void put_origin(struct arena *arena, string_vector *environment, const char *prefix, const char *name,
                       const char *value)
{
    if (value)
        environment_put(arena, environment, arena_printf(arena, "%s%s=%s", prefix, name, value));
}

static void capture_environment(struct arena *arena, struct qsub_request *request, const char *prefix)
{
    static const char *const described[] = { "HOME", "LOGNAME", "PATH", "SHELL", "MAIL", "LANG", "TZ" };
    const struct job_spec *spec = &request->submission.spec;
    string_vector *environment = &request->context.environment;
    request->context.login_environment = !request->export_all;
    if (request->export_all)
        environment_inherit_all(arena, environment, "");
    if (request->threads)
        environment_put(arena, environment, arena_printf(arena, "OMP_NUM_THREADS=%u", request->threads));
    vector_each (entry, &request->variables)
        environment_put(arena, environment, *entry);
    for (size_t i = 0; i < COUNT_OF(described); i++)
        put_origin(arena, environment, prefix, described[i], getenv(described[i]));
    put_origin(arena, environment, prefix, "HOST", spec->submit_host);
    put_origin(arena, environment, prefix, "WORKDIR", spec->submit_dir);
}

bool qsub_capture(const struct invocation *cmd, struct qsub_request *request, const char *origin_prefix,
                  struct error *err)
{
    struct job_spec *spec = &request->submission.spec;
    request->qsub.chose_work_dir = spec->work_dir;
    if (!spec->work_dir)
        spec->work_dir = qsub_home_folder(cmd->arena);
    if (!context_capture_origin(cmd, spec, err))
        return false;
    spec->qsub = &request->qsub;
    spec->account = text_or(request->qsub.project, request->qsub.account);
    if (spec->kind == JOB_BATCH)
        choose_interpreter(cmd->arena, request);
    capture_environment(cmd->arena, request, origin_prefix);
    lint_request(cmd->arena, &request->warnings, spec);
    return context_capture_process(cmd->arena, "NONE", &request->context, err);
}
