/* This file makes containers with Podman, which keeps images and containers in the owner's own storage. */
#include "base/text.h"
#include "node/container/runtime.h"
#include "os/files.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_ID_BYTES = 4096,
    RECOVERY_KEY = 0,
    MAX_LIMIT = 32768, /* Podman lowers its own limit on processes to pid_max, which is this by default. */
};

/* With systemd as its cgroup manager, Podman would move itself to a scope outside the job. */
#define PODMAN_OPTIONS "--cgroup-manager=cgroupfs"
#define PODMAN(plan, ...) WORDS((plan)->program, PODMAN_OPTIONS, __VA_ARGS__)

static bool asks_for_reset(const struct error *failure)
{
    return strstr(failure->text, "system migrate");
}

/* The end of a run kills rootless Podman's helpers with everything else. Podman then refuses every command,
 * for as long as it lists running containers and none of them is alive. The reset that it asks for stops all
 * of the owner's containers, so it is made only if Podman still refuses once this process has its turn. */
static bool recover(const struct container_plan *plan, const struct error *failure)
{
    if (!asks_for_reset(failure))
        return false;
    AUTO_CLOSE int turn = runtime_await_turn(plan, RECOVERY_KEY);
    struct error err;
    if (!runtime_run(plan, PODMAN(plan, "ps", "--quiet"), &err) && asks_for_reset(&err))
        runtime_run(plan, PODMAN(plan, "system", "migrate"), &err);
    return true;
}

static const char *run(const struct container_plan *plan, const char *const *words, struct error *err)
{
    const char *line = runtime_run(plan, words, err);
    for (int i = 0; !line && i < RUNTIME_MAX_RECOVERIES && recover(plan, err); i++)
        line = runtime_run(plan, words, err);
    return line;
}

/* As in Docker and Enroot, a name without a registry means Docker Hub. */
static const char *full_name(struct arena *arena, const char *name)
{
    size_t size = strcspn(name, "/");
    return name[size] && strcspn(name, ".:") < size ? name : arena_printf(arena, "docker.io/%s", name);
}

/* The image stays in Podman's storage, so the job's file holds only its id. */
static bool pull(const struct container_plan *plan, const char *path, struct error *err)
{
    struct arena *arena = plan->arena;
    const char *image = plan->spec.image, *id = NULL;
    const char *name = container_image_reference(arena, text_or(text_after(image, "podman://"), image));
    if (plan->kind != IMAGE_ARCHIVE)
        id = run(plan, PODMAN(plan, "image", "inspect", "--format={{.Id}}", name), err);
    if (!id && plan->kind != IMAGE_IN_PODMAN) {
        name = plan->kind == IMAGE_ARCHIVE ? arena_printf(arena, "docker-archive:%s", image)
                                           : full_name(arena, name);
        id = run(plan, PODMAN(plan, "pull", "--quiet", name), err);
    }
    return id && file_replace(path, (struct bytes){ id, strlen(id) }, 0600, err);
}

static const char *image_id(const struct container_plan *plan, struct error *err)
{
    AUTO_BUFFER struct buffer id = { 0 };
    const char *path = runtime_fetch_once(plan, pull, err);
    return path && file_read(path, MAX_ID_BYTES, &id, err) ? arena_strdup(plan->arena, buffer_text(&id))
                                                           : NULL;
}

/* An image's name may have no capitals, so the container's name goes into the tag. */
static const char *own_image(const struct container_plan *plan)
{
    return arena_printf(plan->arena, "localhost/rota:%s", plan->name);
}

/* Returns the instruction that gives a new image the same `setting` as an older one. */
static const char *same_setting(const struct container_plan *plan, const char *image, const char *instruction,
                                const char *setting, struct error *err)
{
    const char *format = arena_printf(plan->arena, "--format={{json .Config.%s}}", setting);
    const char *words = run(plan, PODMAN(plan, "image", "inspect", format, image), err);
    return words ? arena_printf(plan->arena, "--change=%s %s", instruction, *words == '[' ? words : "[]")
                 : NULL;
}

/* The new image would otherwise have the holder as its command, and lose an entry point that was skipped. */
static bool commit(const struct container_plan *plan, struct error *err)
{
    const char *image =
        run(plan, PODMAN(plan, "container", "inspect", "--format={{.Image}}", plan->name), err);
    const char *entrypoint = image ? same_setting(plan, image, "ENTRYPOINT", "Entrypoint", err) : NULL;
    const char *command = entrypoint ? same_setting(plan, image, "CMD", "Cmd", err) : NULL;
    return command &&
           run(plan, PODMAN(plan, "commit", "--quiet", entrypoint, command, plan->name, own_image(plan)),
               err);
}

static bool has_copy(const struct container_plan *plan)
{
    return access(runtime_copy_path(plan), F_OK) == 0;
}

/* runc cannot be told to leave cgroups alone. It stays in the job's cgroup only if it has no right to leave.
 */
static bool check_for_runc(struct container_plan *plan, struct error *err)
{
    const char *name = run(plan, PODMAN(plan, "info", "--format={{.Host.OCIRuntime.Name}}"), err);
    if (!name)
        return false;
    plan->uses_runc = text_equal(basename(name), "runc");
    return !plan->uses_runc || !plan->is_root ||
           error_set(err, ERR_UNSUPPORTED,
                     "Podman's runc would move root's container out of the job's cgroup; install crun, or "
                     "run the job as another user");
}

/* Podman cannot change the mounts of a container. So a named container that starts again is a new one, which
 * is made from the files of the old. */
static bool make(struct container_plan *plan, struct error *err)
{
    if (!check_for_runc(plan, err))
        return false;
    if (plan->is_reused && !has_copy(plan)) {
        plan->root = own_image(plan);
        return commit(plan, err);
    }
    if (!plan->is_reused && plan->kind != IMAGE_FOLDER)
        return (plan->root = image_id(plan, err));
    if (plan->spec.save_path)
        return error_set(err, ERR_UNSUPPORTED,
                         "Podman cannot save a container whose image is a folder; make an image of the "
                         "folder with `podman import`");
    plan->root =
        plan->spec.name ? runtime_copy_path(plan) : arena_printf(plan->arena, "%s:O", plan->spec.image);
    return plan->is_reused || !plan->spec.name || runtime_copy_folder(plan, err);
}

static void add_mount(const struct container_plan *plan, const struct container_mount *mount,
                      string_vector *words)
{
    const char *target =
        mount->flags ? arena_printf(plan->arena, "%s:%s", mount->target, mount->flags) : mount->target;
    if (mount->kind == MOUNT_BIND)
        runtime_add_words(plan, words,
                          WORDS("--volume", arena_printf(plan->arena, "%s:%s", mount->source, target)));
    else /* Podman can leave out none of its mounts, but an empty one hides what it covers. */
        runtime_add_words(plan, words, WORDS("--tmpfs", target));
}

/* Podman's own limits may be above the node's, and it would then fail. They apply only to the holder. */
static const char *limit_option(struct arena *arena, const char *name, int resource)
{
    struct rlimit limit = { 0 };
    getrlimit(resource, &limit);
    return arena_printf(arena, "--ulimit=%s=%d", name, (int)MIN(limit.rlim_cur, MAX_LIMIT));
}

static void add_start(struct container_plan *plan, string_vector *words)
{
    struct arena *arena = plan->arena;
    const struct container_spec *spec = &plan->spec;
    runtime_add_words(plan, words,
                      WORDS(PODMAN_OPTIONS, "run", "--replace", "--name", plan->name, "--interactive",
                            "--pull=never", "--log-driver=none", "--stop-timeout=0", "--systemd=false"));
    /* The container stays in the job's cgroup, and shares with the node all that MPI and GPUs need. The job's
     * own confinement decides which of the devices can be opened. */
    runtime_add_words(plan, words,
                      WORDS(plan->uses_runc ? "--cgroups=no-conmon" : "--cgroups=disabled", "--cgroupns=host",
                            "--network=host", "--ipc=host", "--uts=host", "--volume=/dev:/dev",
                            "--security-opt=label=disable"));
    /* Without cgroups of its own, Podman insists on a PID namespace. The tasks stay outside that namespace,
     * so they need the node's /proc. */
    runtime_add_words(plan, words, WORDS("--volume=/proc:/proc", "--security-opt=unmask=ALL"));
    runtime_add_words(
        plan, words,
        WORDS(limit_option(arena, "nofile", RLIMIT_NOFILE), limit_option(arena, "nproc", RLIMIT_NPROC)));
    if (plan->is_root || spec->remaps_root.value)
        arena_push(arena, words, "--user=0:0");
    else
        runtime_add_words(plan, words,
                          WORDS("--userns=keep-id", arena_printf(arena, "--user=%u:%u", getuid(), getgid())));
    if (!maybe_or(spec->is_writable, 1))
        arena_push(arena, words, "--read-only");
    if (!spec->runs_entrypoint)
        arena_push(arena, words, "--entrypoint=");
    if (plan->has_nvidia_gpus)
        arena_push(arena, words, "--device=nvidia.com/gpu=all");
    if (spec->mounts_home.value) {
        add_mount(plan, &(struct container_mount){ MOUNT_BIND, plan->home, plan->home }, words);
        arena_push(arena, words, arena_printf(arena, "--env=HOME=%s", plan->home));
    }
    vector_each (mount, &spec->mounts)
        add_mount(plan, mount, words);
    /* Podman would store these values in a saved image, so it gets them only if the entry point needs them.
     */
    vector_each (name, &spec->kept_variables) {
        if (spec->runs_entrypoint)
            runtime_add_words(plan, words, WORDS("--env", *name));
    }
    if (*plan->root == '/')
        arena_push(arena, words, "--rootfs");
    arena_push(arena, words, plan->root);
}

static bool save(const struct container_plan *plan, const char *path, struct error *err)
{
    return commit(plan, err) &&
           run(plan, PODMAN(plan, "save", "--quiet", "--output", path, own_image(plan)), err);
}

static void remove_files(const struct container_plan *plan)
{
    run(plan, PODMAN(plan, "rm", "--force", plan->name), &(struct error){ 0 });
    /* The mount points that Podman has made in a copy belong to the owner's subordinate ids. */
    if (has_copy(plan))
        run(plan, PODMAN(plan, "unshare", "/bin/rm", "-rf", runtime_copy_path(plan)), &(struct error){ 0 });
    else if (runtime_needs_copy(plan))
        run(plan, PODMAN(plan, "rmi", own_image(plan)), &(struct error){ 0 });
}

const struct runtime podman_runtime = {
    "podman", IMAGE_REGISTRY | IMAGE_FOLDER | IMAGE_ARCHIVE | IMAGE_IN_PODMAN,
    make,     add_start,
    save,     remove_files,
    recover
};
