#include "cli/slurm/submit/job_request.h"

#include "base/hostlist.h"
#include "cli/common/context.h"
#include "cli/slurm/submit/container_options.h"
#include "model/limits.h"
#include "os/text_file.h"

#include <ctype.h>
#include <string.h>

bool job_option_invalid(const struct option_call *call, struct error *err)
{
    err->code = ERR_SYNTAX;
    return error_wrap(err, "Invalid --%s specification", call->option->name);
}

bool job_option_expected(const struct option_call *call, const char *expected, struct error *err)
{
    error_fill(err, ERR_SYNTAX, "cannot use \"%.60s\"; give %s", text_or(call->value, ""), expected);
    return job_option_invalid(call, err);
}

bool job_option_pass_on(const struct option_call *call, struct error *err)
{
    (void)err;
    struct job_request *request = call->target;
    char *entry = arena_printf(call->arena, "SLURM_%s=%s", call->option->name, text_or(call->value, "1"));
    for (char *at = entry + strlen("SLURM_"); *at != '='; at++)
        *at = (char)(*at == '-' ? '_' : toupper(*at));
    environment_put(call->arena, &request->variables, entry);
    return true;
}

bool job_option_read_open_mode(const struct option_call *call, enum open_mode *mode, struct error *err)
{
    bool append = text_after_nocase("append", call->value),
         truncate = text_after_nocase("truncate", call->value);
    *mode = append ? OPEN_APPEND : OPEN_TRUNCATE;
    return append != truncate || job_option_expected(call, "append or truncate", err);
}

static bool add_host_line(struct arena *arena, const char *line, string_vector *names, struct error *err)
{
    char *count = arena_copy(arena, line, strcspn(line, "#"));
    const char *hosts = strsep(&count, "*");
    uint32_t times = 1;
    if (count && !number_parse_u32(strsep(&count, " \t"), &times))
        return error_set(err, ERR_INVALID, "cannot read \"%.60s\"; write NAME, or NAME*COUNT", line);
    for (size_t before = SIZE_MAX; times-- > 0 && names->count != before;) {
        before = names->count;
        if (!hostlist_expand(arena, hosts, names, err))
            return false;
        if (names->count > HOSTLIST_MAX_NAMES)
            return error_set(err, ERR_TOO_LARGE, "it has over %d names; shorten it", HOSTLIST_MAX_NAMES);
    }
    return true;
}

bool job_request_read_host_file(struct arena *arena, const char *path, string_vector *names,
                                struct error *err)
{
    AUTO_BUFFER struct buffer content = { 0 };
    if (!text_file_read(path, LIMIT_SPEC_BYTES, &content, err))
        return false;
    string_vector lines = text_split(arena, buffer_text(&content), "\n");
    vector_each (line, &lines) {
        if (!add_host_line(arena, *line, names, err))
            return error_wrap(err, "%s", path);
    }
    return names->count || error_set(err, ERR_INVALID, "%s names no node; write one on each line", path);
}

static bool read_host_file(struct arena *arena, const char *path, const char **hosts, struct error *err)
{
    AUTO_BUFFER struct buffer folded = { 0 };
    string_vector names = { 0 };
    if (!job_request_read_host_file(arena, path, &names, err))
        return false;
    hostlist_sort_unique(&names);
    hostlist_fold(&names, &folded);
    *hosts = arena_strdup(arena, buffer_text(&folded));
    return true;
}

bool job_request_read_hosts(struct arena *arena, const char **hosts, struct error *err)
{
    return !*hosts || !strchr(*hosts, '/') || read_host_file(arena, *hosts, hosts, err);
}

/* Script templates often leave a value empty to mean the default. */
static void forget_empty_texts(struct job_spec *spec)
{
    const char **texts[] = {
        &spec->name,
        &spec->partition,
        &spec->account,
        &spec->qos,
        &spec->reservation,
        &spec->wckey,
        &spec->comment,
        &spec->extra,
        &spec->mail_user,
        &spec->stdin_path,
        &spec->stdout_path,
        &spec->stderr_path,
        &spec->resources.constraint,
        &spec->resources.prefer,
        &spec->resources.nodelist,
        &spec->resources.exclude,
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (text_equal(*texts[i], ""))
            *texts[i] = NULL;
    }
}

static void settle_node_count(struct arena *arena, struct job_request *request)
{
    struct job_spec *spec = &request->submission.spec;
    struct resources *resources = &spec->resources;
    if (resources->tasks && resources->tasks < resources->min_nodes) {
        arena_push(arena, &spec->warnings,
                   arena_printf(arena, "%u task%s cannot use %u nodes, so the job asks for %u",
                                resources->tasks, text_plural(resources->tasks), resources->min_nodes,
                                resources->tasks));
        resources->min_nodes = resources->max_nodes = resources->tasks;
    }
    if (request->use_min_nodes)
        resources->max_nodes = resources->min_nodes;
}

static bool settle_gpus(struct job_request *request, struct error *err)
{
    struct resources *resources = &request->submission.spec.resources;
    if (request->node_gpus_differ)
        return error_set(err, ERR_GRES,
                         "--gres and --gpus-per-node give different counts of GPUs; keep one of them");
    for (size_t i = 0; i < COUNT_OF(request->gpu_types); i++) {
        const char *type = request->gpu_types[i];
        if (type && !text_equal_nocase(type, resources->gpu_type))
            return error_set(err, ERR_GRES, "the options name two types of GPU, %.40s and %.40s; ask for one",
                             type, resources->gpu_type);
    }
    if (!request->gpus_per_socket)
        return true;
    if (!resources->min_sockets)
        return error_set(err, ERR_INVALID,
                         "--gpus-per-socket needs --sockets-per-node; add it, or use --gpus-per-node");
    resources->gpus_per_node =
        (uint32_t)MIN((uint64_t)request->gpus_per_socket * resources->min_sockets, UINT32_MAX);
    return true;
}

bool job_request_finish(struct arena *arena, struct job_request *request, struct error *err)
{
    struct resources *resources = &request->submission.spec.resources;
    forget_empty_texts(&request->submission.spec);
    settle_node_count(arena, request);
    container_options_warn(arena, &request->variables, &request->submission.spec.warnings);
    if (request->node_file && !read_host_file(arena, request->node_file, &resources->nodelist, err))
        return false;
    return job_request_read_hosts(arena, &resources->nodelist, err) &&
           job_request_read_hosts(arena, &resources->exclude, err) && settle_gpus(request, err);
}
