#include "cli/slurm/submit/job_context.h"

#include "cli/common/context.h"
#include "cli/common/lint.h"
#include "cli/slurm/submit/container_options.h"
#include "model/limits.h"
#include "os/files.h"
#include "os/user_groups.h"
#include "os/users.h"

#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

/* Splits the text at commas that are outside quotes. The quotes are kept, as they are in Slurm. */
static string_vector split_export(struct arena *arena, const char *text)
{
    string_vector items = { 0 };
    while (*text) {
        const char *end = text;
        while (*end && *end != ',') {
            const char *closing = *end == '"' || *end == '\'' ? strchr(end + 1, *end) : NULL;
            end = (closing ? closing : end) + 1;
        }
        if (end > text)
            arena_push(arena, &items, arena_copy(arena, text, (size_t)(end - text)));
        text = end + (*end == ',');
    }
    return items;
}

/* `source` is a path or the number of a descriptor. Each entry in the file ends in a NUL. */
static bool import_file(struct arena *arena, const char *source, string_vector *environment,
                        struct error *err)
{
    AUTO_BUFFER struct buffer content = { 0 };
    uint32_t fd;
    bool is_open = number_parse_u32(source, &fd) && fd <= INT_MAX;
    if (!(is_open ? fd_read_all((int)fd, source, LIMIT_ENVIRONMENT_BYTES, &content, err)
                  : file_read(source, LIMIT_ENVIRONMENT_BYTES, &content, err)))
        return error_wrap(err, "--export-file");
    const char *start = arena_copy(arena, buffer_text(&content), content.size);
    for (const char *entry = start; entry < start + content.size; entry += strlen(entry) + 1) {
        if (*entry && (*entry == '=' || !strchr(entry, '=')))
            return error_set(err, ERR_INVALID,
                             "--export-file: \"%.40s\" is not NAME=VALUE; write the file with `env -0`",
                             entry);
        if (*entry)
            environment_put(arena, environment, entry);
    }
    return true;
}

static bool has_keyword(const string_vector *items, const char *keyword)
{
    vector_each (item, items) {
        if (text_equal_nocase(*item, keyword))
            return true;
    }
    return false;
}

static bool capture_environment(struct arena *arena, const struct job_request *request, bool may_log_in,
                                struct job_context *context, struct error *err)
{
    string_vector *environment = &context->environment;
    string_vector items = split_export(arena, text_or(request->export, ""));
    bool all = items.count ? has_keyword(&items, "ALL") : !request->export_file;
    context->login_environment =
        may_log_in && (request->get_user_env || (items.count && !all && !has_keyword(&items, "NIL")));

    environment_inherit_all(arena, environment, all ? "" : "SLURM_");
    if (context->login_environment && !request->user) {
        environment_inherit(arena, environment, "HOME");
        environment_inherit(arena, environment, "USER");
    }
    if (request->export_file && !import_file(arena, request->export_file, environment, err))
        return false;
    vector_each (item, &items) {
        if (**item == '=')
            return error_set(err, ERR_INVALID, "--export: \"%.40s\" has no name; write NAME or NAME=VALUE",
                             *item);
        if (strchr(*item, '='))
            environment_put(arena, environment, *item);
        else
            environment_inherit(arena, environment, *item);
    }
    if (items.count)
        environment_put(arena, environment, arena_printf(arena, "SLURM_EXPORT_ENV=%s", request->export));
    vector_each (entry, &request->variables)
        environment_put(arena, environment, *entry);
    return container_options_finish(arena, environment, err);
}

static bool read_umask_setting(struct job_context *context, struct error *err)
{
    const char *text = getenv("SLURM_UMASK");
    if (!text || !*text)
        return true;
    char *end;
    unsigned long mask = strtoul(text, &end, 8);
    if (*end || mask > 0777)
        return error_set(err, ERR_INVALID, "SLURM_UMASK is \"%.40s\"; give an octal mask such as 022", text);
    context->umask = (uint32_t)mask;
    return true;
}

/* If the user is not in the group of --gid, root has granted the group. It is recorded as unlisted, so that
 * no node takes it away from the job. */
static void name_groups(struct arena *arena, struct job_spec *spec, u32_vector *groups)
{
    CLEANUP(user_groups_free) struct user_groups listed = user_groups_look_up(spec->uid);
    if (!u32s_contain(&listed.gids, spec->gid)) {
        arena_push(arena, &spec->unlisted_groups, spec->gid);
        arena_push(arena, groups, spec->gid);
    }
    vector_each (gid, &listed.gids)
        arena_push(arena, groups, *gid);
}

bool job_context_name_owner(struct arena *arena, const struct job_request *request,
                            struct submit_request *message, struct error *err)
{
    struct job_spec *spec = &message->submission.spec;
    if (!request->user && !request->group)
        return true;
    if (geteuid() != 0)
        return error_set(err, ERR_PERMISSION, "only root may use --uid and --gid; leave them out");
    const struct passwd *account =
        !request->user || user_find(request->user, &spec->uid) ? getpwuid(spec->uid) : NULL;
    if (!account)
        return error_set(err, ERR_SYNTAX,
                         "Invalid --uid specification: there is no user \"%.40s\" on this machine",
                         text_or(request->user, "root"));
    spec->gid = account->pw_gid;
    if (request->group && !group_find(request->group, &spec->gid))
        return error_set(err, ERR_SYNTAX,
                         "Invalid --gid specification: there is no group \"%.40s\" on this machine",
                         request->group);
    message->context.groups = (u32_vector){ 0 };
    name_groups(arena, spec, &message->context.groups);
    message->for_other_user = true;
    return true;
}

static bool capture(struct arena *arena, const struct job_request *request, bool may_log_in,
                    struct job_context *context, struct error *err)
{
    context->limits_are_implied = !request->propagate;
    return capture_environment(arena, request, may_log_in, context, err) &&
           context_capture_process(arena, text_or(request->propagate, "ALL"), context, err) &&
           read_umask_setting(context, err);
}

bool job_context_for_step(struct arena *arena, const struct job_request *request, struct job_context *context,
                          struct error *err)
{
    return capture(arena, request, false, context, err);
}

bool job_context_capture(struct arena *arena, const struct job_request *request,
                         struct submit_request *message, struct error *err)
{
    string_vector items = split_export(arena, text_or(request->export, ""));
    lint_variables(arena, "--export", &items, &message->submission.spec.warnings);
    return job_context_name_owner(arena, request, message, err) &&
           capture(arena, request, true, &message->context, err);
}
