#include "node/container/holder.h"

#include "base/text.h"
#include "node/confine/process_tree.h"
#include "node/container/folder.h"
#include "os/files.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define READY_LINE "rota: the container has started"
#define HOLDER_SCRIPT "echo 'rota: the container' 'has started'; read -r line"

enum {
    READ_BYTES = 4096,
    MAX_LOG_BYTES = 60 * 1024,
    CHECK_EVERY_MS = 200,
};

/* The bytes of a container's lock file. The file also holds the id of the holder, once there has been one. */
enum lock_byte {
    LOCK_STARTING,
    LOCK_RUNNING,
};

static bool set_lock(int fd, int command, short type, enum lock_byte byte)
{
    return fcntl(fd, command, &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 }) == 0;
}

/* Reads until the holder says that it runs, or until the runtime has ended. A helper of the runtime's may
 * keep the pipe open after that end. */
static bool await_start(pid_t runtime, int output, struct buffer *log)
{
    for (;;) {
        bool has_ended = spawn_await(runtime, 0, NULL);
        if (poll(&(struct pollfd){ output, POLLIN, 0 }, 1, has_ended ? 0 : CHECK_EVERY_MS) <= 0) {
            if (has_ended)
                return false;
            continue;
        }
        ssize_t size = read(output, buffer_reserve(log, READ_BYTES), READ_BYTES);
        if (size <= 0)
            return false;
        buffer_resize(log, log->size + (size_t)size);
        const char *line = memmem(log->data, log->size, READY_LINE, strlen(READY_LINE));
        if (line) {
            buffer_resize(log, (size_t)(line - log->data));
            return true;
        }
        if (log->size > MAX_LOG_BYTES)
            buffer_drop_front(log, log->size - MAX_LOG_BYTES);
    }
}

/* The runtime and the entry point have the holder's script among their arguments too, but they are above the
 * holder in the tree. */
static pid_t find_holder(void)
{
    CLEANUP(process_tree_free) struct process_tree tree = process_tree_take(&(u32_vector){ 0 });
    const struct tree_process *deepest = NULL;
    vector_each (entry, &tree.processes) {
        if ((!deepest || entry->depth >= deepest->depth) &&
            processes_has_argument(entry->process.pid, HOLDER_SCRIPT))
            deepest = entry;
    }
    return deepest ? deepest->process.pid : -1;
}

static bool shares_cgroups(pid_t holder)
{
    AUTO_BUFFER struct buffer own = { 0 };
    AUTO_BUFFER struct buffer other = { 0 };
    struct error ignored;
    file_read("/proc/self/cgroup", READ_BYTES, &own, &ignored);
    file_read(short_text_printf("/proc/%d/cgroup", holder).text, READ_BYTES, &other, &ignored);
    return text_equal(buffer_text(&own), buffer_text(&other));
}

/* The holder waits for input that never comes. This process keeps its ends of both pipes for as long as it
 * lives. */
static pid_t start(struct container_plan *plan, struct buffer *log, struct error *err)
{
    string_vector words = { 0 };
    arena_push(plan->arena, &words, plan->program);
    plan->runtime->add_start(plan, &words);
    runtime_add_words(plan, &words, WORDS("sh", "-c", HOLDER_SCRIPT));
    arena_push(plan->arena, &words, NULL);
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0) {
        error_fill_errno(err, "cannot make a pipe");
        return -1;
    }
    pid_t runtime =
        spawn(&(struct spawn){ words.items, variables_finish(&plan->environment),
                               SPAWN_FDS(input[0], output[1], output[1]), .close_other_fds = true },
              err);
    close(input[0]);
    close(output[1]);
    if (runtime < 0)
        return -1;
    if (!await_start(runtime, output[0], log)) {
        runtime_quote_failure(plan->arena, plan->program, buffer_text(log), err);
        if (plan->spec.runs_entrypoint)
            error_prefix(err, "with its entry point, which must end by running its arguments");
        return -1;
    }
    pid_t holder = find_holder();
    if (holder > 0 && shares_cgroups(holder))
        return holder;
    error_fill(err, ERR_SYSTEM,
               "%s started it outside the job; use a runtime that has no daemon, and give Podman crun",
               plan->program);
    return -1;
}

static pid_t start_or_recover(struct container_plan *plan, struct buffer *log, struct error *err)
{
    pid_t holder = start(plan, log, err);
    for (int i = 0; holder < 0 && i < RUNTIME_MAX_RECOVERIES && plan->runtime->recover &&
                    plan->runtime->recover(plan, err);
         i++) {
        buffer_resize(log, 0);
        holder = start(plan, log, err);
    }
    return holder;
}

static bool check_mounts(const struct container_spec *spec, struct error *err)
{
    vector_each (mount, &spec->mounts) {
        if (mount->kind == MOUNT_BIND && access(mount->source, F_OK) < 0)
            return error_errno(err, "cannot mount %s, which must exist on every node", mount->source);
    }
    return true;
}

static bool make(struct container_plan *plan, const char *wanted_runtime, struct error *err)
{
    struct container_plan earlier = *plan;
    if (plan->is_reused && container_folder_recall(&earlier)) {
        plan->runtime = earlier.runtime;
        plan->program = earlier.program;
    } else if (!plan->spec.image) {
        return error_set(err, ERR_INVALID,
                         "the job has no container of that name on this node; add --container-image");
    } else if (!runtime_choose(plan, wanted_runtime, err) || !container_folder_record(plan, err)) {
        return false;
    }
    return check_mounts(&plan->spec, err) && plan->runtime->make(plan, err);
}

static bool check_reuse(const struct container_plan *plan, bool is_running, struct error *err)
{
    if (plan->spec.reuse == REUSE_CREATE && plan->is_reused)
        return error_set(err, ERR_INVALID, "it exists already; choose another name, or leave out :create");
    if (plan->spec.reuse == REUSE_EXEC && !is_running)
        return error_set(err, ERR_INVALID, "it is not running on this node; leave out :exec to start it");
    return true;
}

pid_t holder_obtain(struct container_plan *plan, const char *wanted_runtime, struct buffer *log,
                    struct error *err)
{
    if (!container_folder_make(plan, err))
        return -1;
    /* The descriptor stays open, because the lock tells later steps that the holder runs. */
    int lock = open(arena_printf(plan->arena, "%s/lock", plan->folder), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || !set_lock(lock, F_SETLKW, F_WRLCK, LOCK_STARTING)) {
        error_fill_errno(err, "cannot lock %s", plan->folder);
        return -1;
    }
    pid_t holder = -1;
    plan->is_reused = pread(lock, &holder, sizeof holder, 0) == sizeof holder;
    bool is_running = !set_lock(lock, F_SETLK, F_WRLCK, LOCK_RUNNING);
    if (!check_reuse(plan, is_running, err))
        return -1;
    if (!is_running || plan->spec.reuse == REUSE_NO_EXEC)
        holder = make(plan, wanted_runtime, err) ? start_or_recover(plan, log, err) : -1;
    if (holder > 0 && !is_running && pwrite(lock, &holder, sizeof holder, 0) < 0) {
        error_fill_errno(err, "cannot write in %s", plan->folder);
        return -1;
    }
    /* After a failure, both locks go together when this process ends. */
    if (holder > 0)
        set_lock(lock, F_SETLK, F_UNLCK, LOCK_STARTING);
    return holder;
}
