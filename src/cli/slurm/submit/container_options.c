#include "cli/slurm/submit/container_options.h"

#include "base/text.h"
#include "cli/common/context.h"
#include "model/container_spec.h"
#include "model/variables.h"

#include <ctype.h>
#include <string.h>

/* Returns PYXIS_CONTAINER_MOUNT_HOME for both --container-mount-home and --no-container-mount-home. */
static const char *variable_of(const struct option_call *call)
{
    const char *stem = strstr(call->option->name, "container-") + strlen("container-");
    char *name = arena_printf(call->arena, CONTAINER_PREFIX "%s", stem);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper(*at));
    return name;
}

static bool put(const struct option_call *call, const char *name, const char *value, struct error *err)
{
    struct job_request *request = call->target;
    const char *entry = arena_printf(call->arena, "%s=%s", name, value);
    environment_put(call->arena, &request->variables, entry);
    return container_spec_parse(call->arena, &(string_vector){ &entry, 1 }, &(struct container_spec){ 0 },
                                err);
}

static bool set(const struct option_call *call, struct error *err)
{
    return put(call, variable_of(call), text_or(call->value, "1"), err);
}

static bool turn_off(const struct option_call *call, struct error *err)
{
    return put(call, variable_of(call), "0", err);
}

static bool set_read_only(const struct option_call *call, struct error *err)
{
    return put(call, CONTAINER_PREFIX "WRITABLE", "0", err);
}

static bool add_to_list(const struct option_call *call, struct error *err)
{
    const struct job_request *request = call->target;
    const char *name = variable_of(call);
    const char *earlier = variables_get(&(struct variables){ .entries = request->variables }, name);
    return put(call, name, earlier ? arena_printf(call->arena, "%s,%s", earlier, call->value) : call->value,
               err);
}

/* clang-format off */
static const struct option_def options[] = {
    { "container-image", .arg = "IMAGE", .apply = set,
      .help = "run in this image: a path, or [REGISTRY#]NAME[:TAG]" },
    { "container-mounts", .arg = "SOURCE:TARGET[:FLAGS],...", .apply = add_to_list,
      .help = "show these files and folders in the container" },
    { "container-workdir", .arg = "FOLDER", .apply = set, .help = "start in this folder of the container" },
    { "container-name", .arg = "NAME", .apply = set, .help = "keep the container for the job's later steps" },
    { "container-save", .arg = "FILE", .apply = set, .help = "save the container as an image at the end" },
    { "container-env", .arg = "NAMES", .apply = add_to_list,
      .help = "let these variables of the job win over the image's" },
    { "container-mount-home", .apply = set, .help = "show the home folder in the container" },
    { "no-container-mount-home", .apply = turn_off, .help = "hide the home folder from the container" },
    { "container-remap-root", .apply = set, .help = "appear as root in the container" },
    { "no-container-remap-root", .apply = turn_off, .help = "appear as oneself in the container" },
    { "container-entrypoint", .apply = set, .help = "run the image's entry point first" },
    { "no-container-entrypoint", .apply = turn_off, .help = "skip the image's entry point" },
    { "container-entrypoint-log", .apply = set, .help = "show what the entry point prints" },
    { "container-writable", .apply = set, .help = "let the container change its own files" },
    { "container-readonly", .apply = set_read_only, .help = "keep the container's own files read-only" },
    { "no-container-writable", .apply = set_read_only },
    { "container-unshare", .arg = "NAMESPACES", REFUSED("run `unshare` inside the container") },
};
/* clang-format on */

const struct option_table container_options = OPTION_TABLE(options);

bool container_options_finish(struct arena *arena, string_vector *environment, struct error *err)
{
    string_vector own = { 0 };
    environment_inherit_all(arena, &own, CONTAINER_PREFIX);
    vector_each (entry, &own) {
        const char *name = arena_copy(arena, *entry, strcspn(*entry, "="));
        if (!variables_get(&(struct variables){ .entries = *environment }, name))
            arena_push(arena, environment, *entry);
    }
    return !container_spec_is_wanted(environment) ||
           container_spec_parse(arena, environment, &(struct container_spec){ 0 }, err);
}

void container_options_warn(struct arena *arena, const string_vector *variables, string_vector *warnings)
{
    string_vector environment = { 0 };
    bool has_option = false;
    vector_each (entry, variables)
        has_option |= text_after(*entry, CONTAINER_PREFIX) && (*entry)[strlen(*entry) - 1] != '=';
    if (!has_option)
        return;
    environment_inherit_all(arena, &environment, CONTAINER_PREFIX);
    vector_each (entry, variables)
        arena_push(arena, &environment, *entry);
    if (!container_spec_is_wanted(&environment))
        arena_push(arena, warnings,
                   "the container options have no effect without --container-image or --container-name");
}
