#include "node/container/runtime.h"

#include "base/text.h"
#include "os/files.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FOLDERS "/usr/local/bin:/usr/bin:/bin"

enum {
    QUOTED_BYTES = 400,
    LAST_OUTPUT_BYTES = 4096,
};

/* The first of these that is installed, and that can read the image, is used. */
static const struct {
    const char *program;
    const struct runtime *runtime;
} programs[] = {
    { "enroot", &enroot_runtime },
    { "apptainer", &apptainer_runtime },
    { "singularity", &apptainer_runtime },
    { "podman", &podman_runtime },
};

const struct runtime *runtime_of_program(const char *program)
{
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (text_equal(programs[i].program, basename(program)))
            return programs[i].runtime;
    }
    return NULL;
}

static bool find_file_kind(const char *path, enum image_kind *kind, struct error *err)
{
    static const struct {
        size_t offset;
        const char *magic;
        enum image_kind kind;
    } formats[] = { { 0, "hsqs", IMAGE_SQUASHFS },
                    { 32, "SIF_MAGIC", IMAGE_SIF },
                    { 257, "ustar", IMAGE_ARCHIVE } };
    char start[512] = { 0 };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    *kind = IMAGE_FOLDER;
    if (fd < 0 || read(fd, start, sizeof start - 1) < 0)
        return errno == EISDIR || error_errno(err, "cannot read the image on this node");
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *kind = formats[i].kind;
        if (text_after(start + formats[i].offset, formats[i].magic))
            return true;
    }
    return error_set(
        err, ERR_INVALID,
        "the file is no image; give a SIF or SquashFS file, a tar file from `podman save`, or a folder");
}

static bool find_kind(const char *image, enum image_kind *kind, struct error *err)
{
    *kind =
        text_after(image, "localhost/") || text_after(image, "podman://") ? IMAGE_IN_PODMAN : IMAGE_REGISTRY;
    return *image != '/' || find_file_kind(image, kind, err);
}

static bool is_absolute_program(const char *path)
{
    return *path == '/' && spawn_is_executable(path);
}

/* The job's PATH comes first, so that a runtime from a module is found. */
static const char *find_program(const struct container_plan *plan, const char *name)
{
    if (strchr(name, '/'))
        return is_absolute_program(name) ? name : NULL;
    const char *path =
        arena_printf(plan->arena, "%s:%s:" SYSTEM_FOLDERS,
                     text_or(variables_get(&plan->environment, "PATH"), ""), text_or(getenv("PATH"), ""));
    string_vector folders = text_split(plan->arena, path, ":");
    return spawn_find(plan->arena, name, &folders, is_absolute_program);
}

bool runtime_choose(struct container_plan *plan, const char *wanted, struct error *err)
{
    if (!find_kind(plan->spec.image, &plan->kind, err))
        return false;
    if (wanted && !runtime_of_program(wanted))
        return error_set(err, ERR_INVALID,
                         "%.80s is not a container runtime; give enroot, apptainer or podman", wanted);
    string_vector able = { 0 };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (!(programs[i].runtime->kinds & plan->kind))
            continue;
        arena_push(plan->arena, &able, programs[i].program);
        plan->runtime = programs[i].runtime;
        if ((!wanted || text_equal(basename(wanted), programs[i].program)) &&
            (plan->program = find_program(plan, text_or(wanted, programs[i].program))))
            return true;
    }
    const char *names = text_join(plan->arena, &able, " or ");
    if (wanted && !strings_contain(&able, basename(wanted)))
        return error_set(err, ERR_UNSUPPORTED, "%s cannot read this kind of image; convert it, or use %s",
                         wanted, names);
    return error_set(
        err, ERR_UNSUPPORTED,
        "the node has no container runtime for it; install %s there, or put it on the job's PATH",
        text_or(wanted, names));
}

void runtime_add_words(const struct container_plan *plan, string_vector *words, const char *const *more)
{
    for (; *more; more++)
        arena_push(plan->arena, words, *more);
}

/* Apptainer colours its errors even when they go to a pipe. */
static const char *without_colours(struct arena *arena, const char *text)
{
    char *plain = arena_alloc(arena, strlen(text) + 1), *end = plain;
    while (*text) {
        const char *code = text_after(text, "\033[");
        const char *last = code ? code + strspn(code, "0123456789;") : NULL;
        if (last && *last == 'm')
            text = last + 1;
        else
            *end++ = *text++;
    }
    return plain;
}

bool runtime_quote_failure(struct arena *arena, const char *program, const char *output, struct error *err)
{
    string_vector lines = text_split(arena, without_colours(arena, output), "\r\n");
    size_t first = lines.count, size = 0;
    while (first > 0 && (size += strlen(lines.items[first - 1])) <= QUOTED_BYTES)
        first--;
    if (first == lines.count && first > 0)
        first--;
    string_vector last = { 0 };
    for (; first < lines.count; first++)
        arena_push(arena, &last, lines.items[first]);
    return error_set(err, ERR_SYSTEM, "%s failed: %s", basename(program),
                     last.count ? text_join(arena, &last, " | ") : "it gave no reason");
}

static const char *read_end(struct arena *arena, int fd)
{
    char *text = arena_alloc(arena, LAST_OUTPUT_BYTES + 1);
    off_t size = lseek(fd, 0, SEEK_END);
    return pread(fd, text, LAST_OUTPUT_BYTES, MAX(size - LAST_OUTPUT_BYTES, 0)) < 0 ? "" : text;
}

const char *runtime_run(const struct container_plan *plan, const char *const *words, struct error *err)
{
    AUTO_CLOSE int output = memfd_create("container-output", MFD_CLOEXEC);
    pid_t child = spawn(&(struct spawn){ words, variables_finish(&plan->environment),
                                         SPAWN_FDS(SPAWN_DEV_NULL, output, output), .close_other_fds = true },
                        err);
    if (child < 0)
        return NULL;
    int status = 1;
    spawn_await(child, SPAWN_NO_TIMEOUT, &status);
    const char *text = read_end(plan->arena, output);
    if (status) {
        runtime_quote_failure(plan->arena, words[0], text, err);
        return NULL;
    }
    string_vector lines = text_split(plan->arena, text, "\n");
    return lines.count ? lines.items[lines.count - 1] : "";
}

/* This is FNV-1a. A file's time is part of its key, so that a step sees an archive that has been rewritten.
 */
static uint64_t image_key(const struct container_plan *plan)
{
    struct stat status = { 0 };
    if (plan->kind == IMAGE_ARCHIVE)
        stat(plan->spec.image, &status);
    uint64_t key = 0xcbf29ce484222325U ^ (uint64_t)status.st_mtime ^ (uint64_t)status.st_mtim.tv_nsec << 32;
    for (const char *at = plan->spec.image; *at; at++)
        key = (key ^ (unsigned char)*at) * 0x100000001b3U;
    return key >> 2;
}

/* Each key is one byte of the lock file. A lock file that belongs to somebody else is not waited for. */
int runtime_await_turn(const struct container_plan *plan, uint64_t key)
{
    const char *path = arena_printf(plan->arena, "%s/../../rota-images.%u.lock", plan->folder, getuid());
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == getuid())
        fcntl(fd, F_OFD_SETLKW, &(struct flock){ .l_type = F_WRLCK, .l_start = (off_t)key, .l_len = 1 });
    return fd;
}

const char *runtime_fetch_once(const struct container_plan *plan,
                               bool (*fetch)(const struct container_plan *, const char *path, struct error *),
                               struct error *err)
{
    uint64_t key = image_key(plan);
    const char *path =
        arena_printf(plan->arena, "%s/../%s-image-%" PRIx64, plan->folder, plan->runtime->name, key);
    const char *unfinished = arena_printf(plan->arena, "%s/image", plan->folder);
    /* One user's jobs fetch an image in turn, so that all but the first find it in the runtime's cache. */
    AUTO_CLOSE int turn = runtime_await_turn(plan, key);
    if (access(path, F_OK) == 0)
        return path;
    unlink(unfinished);
    if (!fetch(plan, unfinished, err))
        return NULL;
    if (rename(unfinished, path) == 0)
        return path;
    error_fill_errno(err, "%s left no image", plan->runtime->name);
    return NULL;
}

bool runtime_needs_copy(const struct container_plan *plan)
{
    return plan->spec.name || plan->spec.save_path || plan->spec.is_writable.value;
}

const char *runtime_copy_path(const struct container_plan *plan)
{
    return arena_printf(plan->arena, "%s/root", plan->folder);
}

bool runtime_copy_folder(const struct container_plan *plan, struct error *err)
{
    const char *content = arena_printf(plan->arena, "%s/.", plan->spec.image);
    return runtime_run(plan, WORDS("/bin/cp", "-a", "--reflink=auto", content, runtime_copy_path(plan)), err);
}
