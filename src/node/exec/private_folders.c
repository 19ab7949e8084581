#include "node/exec/private_folders.h"

#include "node/common/processes.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"
#include "os/root_paths.h"
#include "os/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_NAMESPACE "/proc/self/ns/mnt"
#define SHARED_MEMORY "/dev/shm"

enum {
    REMOVAL_TIMEOUT_MS = 60000
};

/* A binding shows the folder that is open as `fd` at `target`. The folder is opened before anything is
 * mounted, because an earlier mount may hide its path. */
struct binding {
    int fd; /* -1 asks for a new file system in memory. */
    const char *target;
};

typedef VECTOR(struct binding) binding_vector;

static bool add_binding(struct arena *arena, binding_vector *bindings, const char *source, const char *target,
                        struct error *err)
{
    int fd = source ? open(source, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    arena_push(arena, bindings, (struct binding){ fd, target });
    return !source || fd >= 0 || error_errno(err, "cannot open %s", source);
}

static bool is_inside(const char *path, const char *folder)
{
    const char *rest = text_after(path, folder);
    return rest && (!*rest || *rest == '/');
}

/* A job needs the cluster's sockets and rota's programs, even if they lie in a folder that is made private.
 */
static bool plan_bindings(struct arena *arena, const char *store, const string_vector *folders,
                          const struct spool *spool, binding_vector *bindings, struct error *err)
{
    const char *commands = program_commands_folder(arena);
    const char *needed[] = { spool->cluster_dir,
                             arena_copy(arena, commands, (size_t)(strrchr(commands, '/') - commands)) };
    for (size_t i = 0; i < folders->count; i++) {
        const char *target = folders->items[i];
        const char *source =
            text_equal(target, SHARED_MEMORY) ? NULL : arena_printf(arena, "%s/%zu", store, i);
        if (source && (mkdir(source, 0700) < 0 || chmod(source, 01777) < 0))
            return error_errno(err, "cannot make %s", source);
        if (!add_binding(arena, bindings, source, target, err))
            return false;
        for (size_t j = 0; j < COUNT_OF(needed); j++) {
            if (is_inside(needed[j], target) && !add_binding(arena, bindings, needed[j], needed[j], err))
                return false;
        }
    }
    return true;
}

static bool mount_binding(const struct binding *binding, struct error *err)
{
    if (!folder_make(binding->target, 0755, err))
        return false;
    int result = binding->fd < 0 ? mount("tmpfs", binding->target, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777")
                                 : mount(short_text_printf("/proc/self/fd/%d", binding->fd).text,
                                         binding->target, NULL, MS_BIND | MS_REC, NULL);
    return result == 0 || error_errno(err, "cannot mount %s", binding->target);
}

static bool mount_all(const char *store, const string_vector *folders, const struct spool *spool,
                      struct error *err)
{
    /* The node's later mounts, such as the automounter's, reach the job, and none of the job's reach the
     * node. */
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return error_errno(err, "cannot detach the job's mounts from the node's");
    AUTO_ARENA struct arena arena = { 0 };
    binding_vector bindings = { 0 };
    mode_t mask = umask(022);
    bool is_mounted = plan_bindings(&arena, store, folders, spool, &bindings, err);
    vector_each (binding, &bindings) {
        is_mounted = is_mounted && mount_binding(binding, err);
        fd_close(&binding->fd);
    }
    umask(mask);
    return is_mounted;
}

/* Returns a descriptor of the new namespace, or -1. */
static int make_namespace(const char *store, const string_vector *folders, const struct spool *spool,
                          struct error *err)
{
    AUTO_CLOSE int outside = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
    if (outside < 0 || unshare(CLONE_NEWNS) < 0) {
        error_fill_errno(err, "cannot make a mount namespace, for which the agent must be root");
        return -1;
    }
    int inside = -1;
    if (mount_all(store, folders, spool, err) && (inside = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC)) < 0)
        error_fill_errno(err, "cannot open " OWN_NAMESPACE);
    /* A shepherd that stayed inside would show this job's files to its next job. */
    if (setns(outside, CLONE_NEWNS) < 0)
        abort();
    return inside;
}

/* Only root can enter the store, so other users cannot reach the job's files from outside. Root works in the
 * store by its path, so no user may be able to put something else in its place. */
static char *make_store(const char *base, uint64_t job, struct error *err)
{
    if (!folder_make(base, 0755, err))
        return NULL;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_FREE char *real_base = realpath(base, NULL);
    if (!real_base || !root_controls_path(&arena, real_base)) {
        error_fill(err, ERR_CONFIG,
                   "users could replace the folders in %s; give it and the folders above it to root, and "
                   "set the sticky bit on any that others may write to",
                   base);
        return NULL;
    }
    char *store = xasprintf("%s/rota-job%" PRIu64 "-XXXXXX", real_base, job);
    if (mkdtemp(store))
        return store;
    error_fill_errno(err, "cannot make a folder in %s", base);
    free(store);
    return NULL;
}

/* BasePath may hold %n for the node's name, and %h for its host's. */
static void expand_base(const char *pattern, const char *node, struct buffer *base)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    host[strcspn(host, ".")] = '\0';
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && (at[1] == 'n' || at[1] == 'h'))
            buffer_add(base, *++at == 'n' ? node : host);
        else
            buffer_append(base, at, 1);
    }
}

bool private_folders_open(struct private_folders *private, const struct agent_welcome *cluster,
                          const struct spool *spool, uint64_t job, struct error *err)
{
    if (!cluster->private_base)
        return true;
    AUTO_BUFFER struct buffer base = { 0 };
    expand_base(cluster->private_base, spool->node, &base);
    private->store = make_store(buffer_text(&base), job, err);
    private->namespace_fd =
        private->store ? make_namespace(private->store, &cluster->private_folders, spool, err) : -1;
    if (private->namespace_fd < 0) {
        private_folders_close(private);
        return error_wrap(err, "JobContainerType error");
    }
    private->namespace_path = short_text_printf("/proc/%d/fd/%d", getpid(), private->namespace_fd);
    return true;
}

bool private_folders_enter(const struct private_folders *private, struct error *err)
{
    if (!private->store)
        return true;
    AUTO_CLOSE int fd = open(private->namespace_path.text, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && setns(fd, CLONE_NEWNS) == 0) ||
           error_errno(err, "cannot enter the job's private folders");
}

/* rm cannot be led out of the tree by a link, and it copes with a tree of any depth. */
pid_t private_folders_start_removal(const char *store)
{
    const char *words[] = { "/bin/rm", "-rf", "--one-file-system", "--", store, NULL };
    struct error err;
    pid_t pid = spawn(&(struct spawn){ words, .close_other_fds = true, .group = SPAWN_NEW_GROUP }, &err);
    if (pid < 0)
        log_warning("%s is left behind: %s", store, err.text);
    return pid;
}

void private_folders_close(struct private_folders *private)
{
    if (private->store) {
        fd_close(&private->namespace_fd);
        pid_t remover = private_folders_start_removal(private->store);
        if (remover > 0 && !processes_await(remover, REMOVAL_TIMEOUT_MS, 0))
            log_warning("%s is left behind, because its removal took too long", private->store);
    }
    free(private->store);
    *private = (struct private_folders){ 0 };
}
