#include "model/container_spec.h"

#include "base/text.h"
#include "model/variables.h"

#include <string.h>

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum {
    MAX_NAME_BYTES = 80
};

/* An empty value counts as none, so that a step can drop what it inherits. */
static const char *setting(const string_vector *environment, const char *name)
{
    const char *value = variables_get(&(struct variables){ .entries = *environment }, name);
    return value && *value ? value : NULL;
}

bool container_spec_is_wanted(const string_vector *environment)
{
    return setting(environment, CONTAINER_PREFIX "IMAGE") || setting(environment, CONTAINER_PREFIX "NAME");
}

static bool parse_switch(const string_vector *environment, const char *name, struct maybe *result,
                         struct error *err)
{
    static const char *const words[] = { "0", "1", "n", "y", "no", "yes", "false", "true" };
    const char *value = setting(environment, name);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_nocase(value, words[i])) {
            *result = maybe_of(i % 2 == 1);
            return true;
        }
    }
    return !value || error_set(err, ERR_INVALID, "%s is \"%.40s\"; give 1 or 0", name, value);
}

static bool parse_switches(const string_vector *environment, struct container_spec *spec, struct error *err)
{
    struct maybe read_only = { 0 }, entrypoint = { 0 }, log = { 0 };
    if (!parse_switch(environment, CONTAINER_PREFIX "MOUNT_HOME", &spec->mounts_home, err) ||
        !parse_switch(environment, CONTAINER_PREFIX "REMAP_ROOT", &spec->remaps_root, err) ||
        !parse_switch(environment, CONTAINER_PREFIX "WRITABLE", &spec->is_writable, err) ||
        !parse_switch(environment, CONTAINER_PREFIX "READONLY", &read_only, err) ||
        !parse_switch(environment, CONTAINER_PREFIX "ENTRYPOINT", &entrypoint, err) ||
        !parse_switch(environment, CONTAINER_PREFIX "ENTRYPOINT_LOG", &log, err))
        return false;
    if (read_only.set && !spec->is_writable.set)
        spec->is_writable = maybe_of(!read_only.value);
    spec->runs_entrypoint = entrypoint.value;
    spec->shows_entrypoint_log = log.value;
    return true;
}

static bool starts_as_path(const char *text)
{
    return *text == '/' || *text == '.';
}

static bool parse_mount(struct arena *arena, const char *text, struct container_mount *mount,
                        struct error *err)
{
    char *rest = arena_strdup(arena, text);
    mount->source = strsep(&rest, ":");
    mount->target = rest ? strsep(&rest, ":") : mount->source;
    mount->kind = text_equal(mount->source, "tmpfs")    ? MOUNT_TMPFS
                  : text_equal(mount->source, "umount") ? MOUNT_REMOVAL
                                                        : MOUNT_BIND;
    string_vector flags = text_split(arena, rest, "+");
    mount->flags = flags.count ? text_join(arena, &flags, ",") : NULL;
    if ((mount->kind == MOUNT_BIND && !starts_as_path(mount->source)) || !starts_as_path(mount->target) ||
        strchr(text, '\n') || (rest && strchr(rest, ':')))
        return error_set(err, ERR_INVALID,
                         "--container-mounts: cannot use \"%.80s\"; write SOURCE:TARGET[:FLAGS], with paths "
                         "that start with / or a dot",
                         text);
    return true;
}

static bool parse_name(struct arena *arena, const char *text, struct container_spec *spec, struct error *err)
{
    static const char *const flags[] = {
        [REUSE_AUTO] = "auto", [REUSE_CREATE] = "create", [REUSE_EXEC] = "exec", [REUSE_NO_EXEC] = "no_exec"
    };
    char *flag = arena_strdup(arena, text);
    spec->name = strsep(&flag, ":");
    size_t size = strspn(spec->name, WORD_CHARACTERS ".-");
    if (!size || size > MAX_NAME_BYTES || spec->name[size])
        return error_set(
            err, ERR_INVALID,
            "--container-name: cannot use \"%.80s\"; give up to %d letters, digits, dots, dashes "
            "and underscores",
            spec->name, MAX_NAME_BYTES);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (!flag || !*flag || text_equal(flag, flags[i])) {
            spec->reuse = (enum container_reuse)i;
            return true;
        }
    }
    return error_set(
        err, ERR_INVALID,
        "--container-name: cannot use \"%.40s\" after the colon; give auto, create, exec or no_exec", flag);
}

bool container_spec_parse(struct arena *arena, const string_vector *environment, struct container_spec *spec,
                          struct error *err)
{
    *spec = (struct container_spec){
        .image = setting(environment, CONTAINER_PREFIX "IMAGE"),
        .work_dir = setting(environment, CONTAINER_PREFIX "WORKDIR"),
        .save_path = setting(environment, CONTAINER_PREFIX "SAVE"),
        .kept_variables = text_split(arena, setting(environment, CONTAINER_PREFIX "ENV"), ","),
    };
    if (spec->image && *container_image_reference(arena, spec->image) == '-')
        return error_set(err, ERR_INVALID, "--container-image: \"%.80s\" is an option; give the image first",
                         spec->image);
    if (spec->save_path && spec->save_path[strlen(spec->save_path) - 1] == '/')
        return error_set(err, ERR_INVALID, "--container-save: %.200s is a folder; name a file",
                         spec->save_path);
    vector_each (name, &spec->kept_variables) {
        if ((*name)[strspn(*name, WORD_CHARACTERS)])
            return error_set(
                err, ERR_INVALID,
                "--container-env: \"%.40s\" is not a name; export the variable, and give only its name",
                *name);
    }
    string_vector mounts = text_split(arena, setting(environment, CONTAINER_PREFIX "MOUNTS"), ",");
    vector_each (text, &mounts) {
        struct container_mount mount;
        if (!parse_mount(arena, *text, &mount, err))
            return false;
        arena_push(arena, &spec->mounts, mount);
    }
    const char *name = setting(environment, CONTAINER_PREFIX "NAME");
    return (!name || parse_name(arena, name, spec, err)) && parse_switches(environment, spec, err);
}

bool container_image_is_path(const char *image)
{
    const char *suffix = strrchr(image, '.');
    return starts_as_path(image) ||
           (suffix && !strstr(image, "://") && text_list_has(".sif,.sqsh,.squashfs,.tar", suffix));
}

const char *container_image_reference(struct arena *arena, const char *image)
{
    image = text_or(text_after(image, "docker://"), image);
    const char *at = strchr(image, '@');
    if (at && !text_after(at, "@sha256:"))
        image = at + 1;
    char *reference = arena_strdup(arena, image), *hash = strchr(reference, '#');
    if (hash)
        *hash = '/';
    return reference;
}
