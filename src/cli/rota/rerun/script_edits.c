#include "cli/rota/rerun/script_edits.h"

#include "cli/common/context.h"
#include "cli/common/desktop_copy.h"
#include "cli/common/directives.h"
#include "cli/common/lint.h"
#include "cli/common/origin.h"
#include "cli/common/shell_word.h"
#include "cli/pbs/request.h"
#include "cli/sge/request.h"
#include "cli/slurm/submit/batch_script.h"
#include "cli/slurm/submit/each.h"
#include "cli/slurm/submit/job_context.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* What a command line and one version of the script ask for. */
struct reading {
    struct submit_request message;
    const char *each;
};

typedef bool reader(const struct invocation *cmd, struct cluster_cache *cache, const struct script *script,
                    struct reading *reading, struct error *err);

static bool read_as_slurm(const struct invocation *cmd, struct cluster_cache *cache,
                          const struct script *script, struct reading *reading, struct error *err)
{
    (void)cache;
    struct batch_request request = { .ignore_pbs = strings_contain(&cmd->words, "--ignore-pbs") };
    struct option_parser parser = batch_options_parser(cmd->arena, &request);
    if (!batch_script_check(script, err) || !batch_script_apply(script, &parser, err))
        return false;
    request.job.level = (struct option_level){ 0 };
    if (!options_parse(&parser, &cmd->words, err) || !batch_options_finish(cmd->arena, &request, err))
        return false;
    lint_request(cmd->arena, &parser.warnings, &request.job.submission.spec);
    *reading = (struct reading){ { request.job.submission }, request.each };
    /* The owner is settled, and the file of variables may be gone or may have been a descriptor. */
    request.job.user = request.job.group = request.job.export_file = NULL;
    return job_context_capture(cmd->arena, &request.job, &reading->message, err);
}

static struct reading reading_of_qsub(const struct qsub_request *job)
{
    return (struct reading){ { job->submission, .context = job->context } };
}

static bool read_as_grid_engine(const struct invocation *cmd, struct cluster_cache *cache,
                                const struct script *script, struct reading *reading, struct error *err)
{
    struct sge_request *request = arena_new(cmd->arena, struct sge_request);
    request->job.script = *script;
    struct option_parser parser = sge_request_parser(cmd->arena, request, false);
    if (!sge_request_read(&parser, &cmd->words, err) ||
        !sge_request_finish(cmd, cache, request, &parser.operands, err))
        return false;
    *reading = reading_of_qsub(&request->job);
    return true;
}

static bool read_as_pbs(const struct invocation *cmd, struct cluster_cache *cache,
                        const struct script *script, struct reading *reading, struct error *err)
{
    struct pbs_request *request = arena_new(cmd->arena, struct pbs_request);
    request->job.script = *script;
    struct option_parser parser = pbs_request_parser(cmd->arena, request, false);
    if (!pbs_request_read(&parser, &cmd->words, err) ||
        !pbs_request_finish(cmd, cache, request, &parser.operands, err))
        return false;
    *reading = reading_of_qsub(&request->job);
    return true;
}

static bool read_both(struct arena *arena, const struct job_spec *spec, const struct script scripts[2],
                      struct reading readings[2], struct error *err)
{
    static reader *const readers[] = { [DIALECT_SLURM] = read_as_slurm,
                                       [DIALECT_GRID_ENGINE] = read_as_grid_engine,
                                       [DIALECT_PBS] = read_as_pbs };
    enum dialect dialect = qsub_dialect(spec->qsub);
    reader *read_as = readers[dialect < COUNT_OF(readers) ? dialect : DIALECT_SLURM];
    string_vector line = origin_split_line(arena, text_or(spec->submit_line, ""));
    struct invocation cmd = { spec->qsub ? "qsub" : "sbatch", .arena = arena };
    if (line.count && text_equal(line.items[0], cmd.name))
        cmd.words = (string_vector){ line.items + 1, line.count - 1 };
    else if (line.count > 1 &&
             text_equal(line.items[0], "POST")) /* Over REST, options follow the URL's path. */
        cmd.words = (string_vector){ line.items + 2, line.count - 2 };
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = arena };
    if (!read_as(&cmd, &cache, &scripts[0], &readings[0], err)) {
        /* The stored line was cut short, or names something that has gone, so the directives stand alone. */
        cmd.words = (string_vector){ 0 };
        cache.offline = true;
        if (!read_as(&cmd, &cache, &scripts[0], &readings[0], err))
            return error_wrap(err,
                              "the script as it was submitted can no longer be read, so submit it afresh");
    }
    return read_as(&cmd, &cache, &scripts[1], &readings[1], err);
}

static void apply_to_spec(struct arena *arena, struct job_spec *spec, const struct job_spec *before,
                          const struct job_spec *after)
{
    struct job_spec stored = *spec;
    record_apply_changes(&job_spec_type, spec, before, after);
    spec->resources = stored.resources;
    record_apply_changes(&resources_type, &spec->resources, &before->resources, &after->resources);
    if (stored.qsub && before->qsub && after->qsub) {
        struct qsub_spec *qsub = arena_copy(arena, stored.qsub, sizeof *qsub);
        record_apply_changes(&qsub_spec_type, qsub, before->qsub, after->qsub);
        spec->qsub = qsub;
    }
    spec->warnings = after->warnings;
    spec->name = text_or(spec->name, basename(spec->command));
    spec->work_dir = context_path_under(arena, spec->submit_dir, text_or(spec->work_dir, "."));
}

static void apply_to_context(struct arena *arena, struct job_context *context,
                             const struct job_context *before, const struct job_context *after)
{
    string_vector environment = { 0 };
    vector_each (entry, &context->environment) {
        if (!strings_contain(&before->environment, *entry) || strings_contain(&after->environment, *entry))
            arena_push(arena, &environment, *entry);
    }
    vector_each (entry, &after->environment) {
        if (!strings_contain(&before->environment, *entry))
            environment_put(arena, &environment, *entry);
    }
    record_apply_changes(&job_context_type, context, before, after);
    context->environment = environment;
}

static bool apply_directives(struct arena *arena, struct submit_request *message, const struct script *edited,
                             struct error *err)
{
    struct submission *submission = &message->submission;
    struct reading readings[2];
    if (!read_both(arena, &submission->spec, (struct script[]){ { edited->name, message->script }, *edited },
                   readings, err))
        return false;
    const struct submit_request *before = &readings[0].message, *after = &readings[1].message;
    struct job_spec spec = submission->spec;
    apply_to_spec(arena, &spec, &before->submission.spec, &after->submission.spec);
    record_apply_changes(&submission_type, submission, &before->submission, &after->submission);
    submission->spec = spec;
    apply_to_context(arena, &message->context, &before->context, &after->context);
    message->script = edited->text;
    if (text_equal(readings[0].each, readings[1].each))
        return true;
    message->context.items = NULL;
    submission->array = after->submission.array;
    return !readings[1].each || each_read(arena, readings[1].each, message, err);
}

/* Recognises the script that qsub_wrap_command makes for the job's command and arguments. */
static bool wraps_command(struct arena *arena, const struct submit_request *message)
{
    const struct job_spec *spec = &message->submission.spec;
    const char *rest =
        text_after(arena_copy(arena, message->script.data, message->script.size), "#!/bin/sh\nexec ");
    const char *line = arena_printf(arena, "%s%s%s", spec->command, spec->arguments.count ? " " : "",
                                    text_join(arena, &spec->arguments, " "));
    return rest &&
           (text_equal(rest, arena_printf(arena, "%s \"$@\"\n", shell_word(arena, spec->command))) ||
            text_equal(strstr(rest, " -c "), arena_printf(arena, " -c %s\n", shell_word(arena, line))));
}

/* Returns NULL if the script came from stdin, a pipe or a desktop, or was made from a command. The copy of a
 * desktop's script has been deleted, so whatever is at its path now may be another user's. */
static const char *script_path(struct arena *arena, const struct submit_request *message)
{
    const struct job_spec *spec = &message->submission.spec;
    const char *command = spec->command;
    if (!command || !spec->submit_dir || desktop_copy_original(command) ||
        text_equal(command, "/dev/stdin") || text_after(command, "/dev/fd/") ||
        text_after(command, "/proc/") ||
        (spec->qsub && (text_equal(command, "STDIN") || wraps_command(arena, message))))
        return NULL;
    return context_path_under(arena, spec->submit_dir, command);
}

/* Reads the file that the user names in place of the job's own script, and records it as the job's script. */
static bool read_named(struct arena *arena, const char *file, struct job_spec *spec, struct script *script,
                       struct error *err)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_CLOSE int fd = here ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return error_errno(err, "cannot open %s", file);
    spec->command = context_path_under(arena, arena_strdup(arena, here), file);
    return script_read(arena, fd, file, script, err);
}

static bool read_own(struct arena *arena, const char *path, struct script *script, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, ERR_INVALID,
                         "cannot open %s: %s; name the script's file after the job, or run the stored copy "
                         "with --as-submitted",
                         path, strerror(errno));
    return script_read(arena, fd, path, script, err);
}

static const char *directives_text(struct arena *arena, const struct script *script)
{
    directive_vector directives = directives_find(arena, script, "#SBATCH");
    string_vector lines = { 0 };
    vector_each (directive, &directives) {
        if (!directive->late)
            arena_push(arena, &lines, directive->text);
    }
    return text_join(arena, &lines, "\n");
}

/* Edited directives could add, remove or reorder parts, so they cannot be matched with the stored requests.
 */
static bool replace_keeping_parts(struct arena *arena, struct submit_request *message,
                                  const struct script *edited, struct error *err)
{
    const struct script stored = { edited->name, message->script };
    if (!text_equal(directives_text(arena, &stored), directives_text(arena, edited)))
        return error_set(err, ERR_UNSUPPORTED,
                         "the #SBATCH lines of %s have changed, and the job is heterogeneous; submit it with "
                         "sbatch, or add --as-submitted",
                         edited->name);
    message->script = edited->text;
    return batch_script_check(edited, err);
}

bool script_edits_apply(struct arena *arena, const char *file, bool has_parts, struct submit_request *message,
                        struct error *err)
{
    struct job_spec *spec = &message->submission.spec;
    const char *path = script_path(arena, message), *folder = spec->submit_dir;
    if (!file && !path)
        return true;
    struct script script;
    if (!(file ? read_named(arena, file, spec, &script, err) : read_own(arena, path, &script, err)))
        return false;
    if (script.text.size == message->script.size &&
        memcmp(script.text.data, message->script.data, script.text.size) == 0)
        return true;
    if (has_parts)
        return replace_keeping_parts(arena, message, &script, err);
    /* Paths in directives start from the folder in which the job was submitted. */
    AUTO_CLOSE int here = open(".", O_PATH | O_CLOEXEC);
    if (here < 0 || chdir(folder) < 0)
        return error_errno(err, "cannot enter %s, where the job was submitted", folder);
    bool is_applied = apply_directives(arena, message, &script, err);
    return (fchdir(here) == 0 || error_errno(err, "cannot return to the current folder")) && is_applied;
}
