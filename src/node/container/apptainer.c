/* This file makes containers with Apptainer. An image is mounted where it lies, unless the container needs a
 * copy. */
#include "base/text.h"
#include "node/container/runtime.h"
#include "node/container/sif.h"
#include "os/files.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Scripts for Pyxis count on the image's working folder, which Apptainer ignores. Apptainer also ignores the
 * files in which Enroot keeps an image's settings: /etc/rc and /etc/environment. This script applies both in
 * the container. Its arguments are the SIF file's working folder, the names of the variables to leave alone,
 * a word that is empty unless the entry point is to run, and the command. */
static const char start_script[] =
    "folder=$1 kept=$2 enters=$3 entry=/.singularity.d/runscript; shift 3\n"
    "[ -f /etc/rc ] && while IFS= read -r line; do\n"
    "  case $line in 'cd \"'*'\" && unset OLDPWD'*)\n"
    "    folder=${line#*\\\"}; folder=${folder%\\\"*}; entry='/bin/sh /etc/rc' ;;\n"
    "  esac\n"
    "done </etc/rc\n"
    "[ \"$entry\" = '/bin/sh /etc/rc' ] && [ -f /etc/environment ] && while IFS= read -r line; do\n"
    "  case ,$kept, in *,\"${line%%=*}\",*) continue ;; esac\n"
    "  case $line in\n"
    "    LD_LIBRARY_PATH=*) export \"$line:/.singularity.d/libs\" ;;\n"
    "    [A-Za-z_]*=*) command export \"$line\" ;;\n"
    "  esac\n"
    "done </etc/environment\n"
    "cd \"${folder:-/}\" 2>/dev/null\n"
    "[ \"$enters\" ] && [ -f \"${entry#* }\" ] || entry=\n"
    "exec $entry \"$@\"\n";

static bool build(const struct container_plan *plan, const char *path, struct error *err)
{
    const char *image = plan->spec.image;
    if (plan->kind == IMAGE_ARCHIVE)
        image = arena_printf(plan->arena, "docker-archive:%s", image);
    else if (!strstr(image, "://") || text_after(image, "docker://"))
        image = arena_printf(plan->arena, "docker://%s", container_image_reference(plan->arena, image));
    return runtime_run(plan, WORDS(plan->program, "--quiet", "build", path, image), err);
}

/* Apptainer's users expect their home folder, wherever a node has it. */
static bool mounts_home(const struct container_plan *plan)
{
    return maybe_or(plan->spec.mounts_home, access(plan->home, X_OK) == 0);
}

/* Apptainer makes no mount points in a container that is writable. It reports any that is still missing. */
static void make_mount_point(const struct container_plan *plan, const char *source, const char *target)
{
    char *path = arena_printf(plan->arena, "%s/%s", plan->root, target);
    struct stat status;
    bool is_file = source && stat(source, &status) == 0 && !S_ISDIR(status.st_mode);
    folder_make(is_file ? dirname(arena_strdup(plan->arena, path)) : path, 0755, &(struct error){ 0 });
    if (is_file)
        mknod(path, S_IFREG | 0644, 0);
}

static bool make_copy(const struct container_plan *plan, const char *image, struct error *err)
{
    if (plan->kind == IMAGE_FOLDER)
        return runtime_copy_folder(plan, err);
    return runtime_run(
        plan,
        WORDS(plan->program, "--quiet", "build", "--force", "--sandbox", runtime_copy_path(plan), image),
        err);
}

static const char *work_dir_record(const struct container_plan *plan)
{
    return arena_printf(plan->arena, "%s/work-dir", plan->folder);
}

/* A named container starts again without its image, so the image's working folder is kept beside it. */
static bool record_work_dir(const struct container_plan *plan, struct error *err)
{
    AUTO_CLOSE int fd =
        plan->kind & (IMAGE_FOLDER | IMAGE_SQUASHFS) ? -1 : open(plan->root, O_RDONLY | O_CLOEXEC);
    const char *folder = fd >= 0 ? sif_work_dir(plan->arena, fd) : NULL;
    return !folder ||
           file_replace(work_dir_record(plan), (struct bytes){ folder, strlen(folder) }, 0600, err);
}

static const char *recall_work_dir(const struct container_plan *plan)
{
    AUTO_BUFFER struct buffer folder = { 0 };
    file_read(work_dir_record(plan), PATH_MAX, &folder, &(struct error){ 0 });
    return arena_strdup(plan->arena, buffer_text(&folder));
}

static bool make(struct container_plan *plan, struct error *err)
{
    if (!variables_get(&plan->environment, "APPTAINER_TMPDIR"))
        variables_set(&plan->environment, "APPTAINER_TMPDIR", plan->folder);
    bool is_fetched = !plan->is_reused && plan->kind & (IMAGE_REGISTRY | IMAGE_ARCHIVE);
    plan->root = is_fetched ? runtime_fetch_once(plan, build, err) : plan->spec.image;
    if (!plan->is_reused && (!plan->root || !record_work_dir(plan, err) ||
                             (runtime_needs_copy(plan) && !make_copy(plan, plan->root, err))))
        return false;
    if (!runtime_needs_copy(plan))
        return true;
    plan->root = runtime_copy_path(plan);
    vector_each (mount, &plan->spec.mounts)
        make_mount_point(plan, mount->kind == MOUNT_BIND ? mount->source : NULL, mount->target);
    if (mounts_home(plan))
        make_mount_point(plan, NULL, plan->home);
    return true;
}

static void add_mount(const struct container_plan *plan, const struct container_mount *mount,
                      string_vector *words)
{
    const char *mode = text_list_has(mount->flags, "ro") ? "ro" : "rw";
    switch (mount->kind) {
    case MOUNT_BIND:
        runtime_add_words(
            plan, words,
            WORDS("--bind", arena_printf(plan->arena, "%s:%s:%s", mount->source, mount->target, mode)));
        break;
    case MOUNT_TMPFS:
        runtime_add_words(plan, words, WORDS("--scratch", mount->target));
        break;
    case MOUNT_REMOVAL:
        runtime_add_words(plan, words, WORDS("--no-mount", mount->target));
        break;
    }
}

static void add_start(struct container_plan *plan, string_vector *words)
{
    struct arena *arena = plan->arena;
    const struct container_spec *spec = &plan->spec;
    runtime_add_words(plan, words, WORDS("--quiet", "exec", "--cleanenv", "--no-eval", "--pwd", "/"));
    /* A task can join a container only through a user namespace of its owner's. */
    arena_push(arena, words, "--userns");
    if (spec->remaps_root.value && !plan->is_root) {
        /* Only the owner is mapped, as in Enroot, so that the owner can remove every file afterwards. */
        arena_push(arena, words, "--fakeroot");
        variables_put(&plan->environment, "APPTAINER_IGNORE_SUBUID=1");
        variables_put(&plan->environment, "APPTAINER_IGNORE_FAKEROOT_COMMAND=1");
    }
    if (runtime_needs_copy(plan) && maybe_or(spec->is_writable, 1))
        arena_push(arena, words, "--writable");
    /* Mounting an image that is a file takes FUSE, which some nodes do not give to users. */
    if (!runtime_needs_copy(plan) && plan->kind != IMAGE_FOLDER && access("/dev/fuse", W_OK) < 0)
        arena_push(arena, words, "--unsquash");
    if (plan->has_nvidia_gpus)
        arena_push(arena, words, "--nv");
    if (plan->has_amd_gpus)
        arena_push(arena, words, "--rocm");
    runtime_add_words(plan, words,
                      mounts_home(plan) ? WORDS("--home", plan->home) : WORDS("--no-mount", "home,cwd"));
    vector_each (mount, &spec->mounts)
        add_mount(plan, mount, words);
    string_vector kept = { 0 };
    vector_each (name, &spec->kept_variables) {
        const char *value = variables_get(&plan->environment, *name);
        variables_set(&plan->environment, arena_printf(arena, "APPTAINERENV_%s", *name), value);
        if (value)
            arena_push(arena, &kept, *name);
    }
    runtime_add_words(plan, words,
                      WORDS(plan->root, "sh", "-c", start_script, "sh", recall_work_dir(plan),
                            text_join(arena, &kept, ","), spec->runs_entrypoint ? "yes" : ""));
}

static bool save(const struct container_plan *plan, const char *path, struct error *err)
{
    return runtime_run(
        plan, WORDS(plan->program, "--quiet", "build", "--force", path, runtime_copy_path(plan)), err);
}

const struct runtime apptainer_runtime = { "apptainer",
                                           IMAGE_REGISTRY | IMAGE_FOLDER | IMAGE_SQUASHFS | IMAGE_SIF |
                                               IMAGE_ARCHIVE,
                                           make, add_start, save };
