/* This file makes containers with Enroot, which unpacks each into its own data folder. */
#include "base/text.h"
#include "node/container/runtime.h"
#include "os/files.h"

#include <string.h>

static bool import(const struct container_plan *plan, const char *path, struct error *err)
{
    const char *image = plan->spec.image;
    const char *scheme = strstr(image, "://") ? "" : "docker://";
    return runtime_run(
        plan,
        WORDS(plan->program, "import", "--output", path, arena_printf(plan->arena, "%s%s", scheme, image)),
        err);
}

static const char *settings_path(const struct container_plan *plan)
{
    return arena_printf(plan->arena, "%s/enroot.conf", plan->folder);
}

/* An image from Docker runs its entry point in /etc/rc, after changing to its working folder and reading
 * /etc/rc.local. A command that starts in rc.local therefore skips only the entry point. A named container
 * keeps the file, so a step that wants the entry point must empty it. */
static bool write_settings(const struct container_plan *plan, struct error *err)
{
    const char *text = "";
    if (!plan->spec.runs_entrypoint || plan->is_reused)
        text = arena_printf(plan->arena, "hooks() {\n    echo '%s' >\"$ENROOT_ROOTFS/etc/rc.local\"\n}\n",
                            plan->spec.runs_entrypoint ? "" : "exec \"$@\"");
    return file_replace(settings_path(plan), (struct bytes){ text, strlen(text) }, 0600, err);
}

static bool make(struct container_plan *plan, struct error *err)
{
    plan->root = plan->name;
    if (!write_settings(plan, err))
        return false;
    if (plan->is_reused)
        return true;
    const char *file =
        plan->kind == IMAGE_SQUASHFS ? plan->spec.image : runtime_fetch_once(plan, import, err);
    return file &&
           runtime_run(plan, WORDS(plan->program, "create", "--force", "--name", plan->name, file), err);
}

static void set_switch(struct container_plan *plan, const char *name, struct maybe value)
{
    if (value.set)
        variables_set(&plan->environment, name, value.value ? "y" : "n");
}

/* Enroot reads a mount as a line of fstab, in which a blank is written in octal. */
static const char *escaped(struct arena *arena, const char *path)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (; *path; path++)
        buffer_printf(&text, strchr(" \t\\", *path) ? "\\%03o" : "%c", *path);
    return arena_strdup(arena, buffer_text(&text));
}

static void add_start(struct container_plan *plan, string_vector *words)
{
    static const char *const types[] = { [MOUNT_BIND] = "none:x-create=auto,rbind",
                                         [MOUNT_TMPFS] = "tmpfs:x-create=dir",
                                         [MOUNT_REMOVAL] = "none:x-detach" };
    struct arena *arena = plan->arena;
    set_switch(plan, "ENROOT_MOUNT_HOME", plan->spec.mounts_home);
    set_switch(plan, "ENROOT_REMAP_ROOT", plan->spec.remaps_root);
    set_switch(plan, "ENROOT_ROOTFS_WRITABLE", plan->spec.is_writable);
    runtime_add_words(
        plan, words,
        WORDS("start", "--conf", settings_path(plan), "--env",
              plan->has_nvidia_gpus ? "NVIDIA_VISIBLE_DEVICES=all" : "NVIDIA_VISIBLE_DEVICES=void"));
    vector_each (mount, &plan->spec.mounts) {
        const char *line =
            arena_printf(arena, "%s:%s:%s%s%s", escaped(arena, mount->source), escaped(arena, mount->target),
                         types[mount->kind], mount->flags ? "," : "", text_or(mount->flags, ""));
        runtime_add_words(plan, words, WORDS("--mount", line));
    }
    vector_each (name, &plan->spec.kept_variables) {
        if (variables_get(&plan->environment, *name))
            runtime_add_words(plan, words, WORDS("--env", *name));
    }
    arena_push(arena, words, plan->root);
}

static bool save(const struct container_plan *plan, const char *path, struct error *err)
{
    return runtime_run(plan, WORDS(plan->program, "export", "--force", "--output", path, plan->name), err);
}

static void remove_files(const struct container_plan *plan)
{
    runtime_run(plan, WORDS(plan->program, "remove", "--force", plan->name), &(struct error){ 0 });
}

const struct runtime enroot_runtime = { "enroot",    IMAGE_REGISTRY | IMAGE_SQUASHFS, make, add_start, save,
                                        remove_files };
