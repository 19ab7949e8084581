#include "node/confine/cgroup.h"

#include "base/size.h"
#include "node/common/clone3.h"
#include "node/common/kernel_file.h"
#include "node/confine/device_filter.h"
#include "node/confine/spare_group.h"
#include "os/files.h"
#include "os/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel charges memory to a group in batches of this size, so no job's peak is lower. */
#define CHARGE_BATCH_BYTES (256 * KIB)

struct short_text cgroup_prefix(const char *spool_id)
{
    /* The hash is FNV-1a, and must be the same in every release. */
    uint64_t hash = UINT64_C(14695981039346656037);
    for (; *spool_id; spool_id++)
        hash = (hash ^ (unsigned char)*spool_id) * UINT64_C(1099511628211);
    return short_text_printf("rota-%012" PRIx64 "-", (hash ^ hash >> 48) & UINT64_C(0xffffffffffff));
}

const char *cgroup_name(struct arena *arena, const char *spool_id, struct run_id run)
{
    return arena_printf(arena, "%sjob%" PRIu64 ".%u", cgroup_prefix(spool_id).text, run.job, run.attempt);
}

static int open_folder(const char *path)
{
    return path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

static void kill_processes(int folder)
{
    if (kernel_file_write(folder, "cgroup.kill", "1"))
        return;
    struct kernel_text list;
    kernel_file_read(folder, "cgroup.procs", &list);
    const char *at = list.text;
    /* A list that was cut short ends in part of a number, which is skipped. The next round kills the
     * remaining processes. */
    for (uint64_t pid; number_scan(&at, INT32_MAX, &pid) && *at++ == '\n';) {
        if (pid)
            kill((pid_t)pid, SIGKILL);
    }
}

/* Removes a group with the groups below it, such as a container's, and kills any process in them. Returns
 * false while a process is still there. */
static bool remove_tree(int parent, const char *name) /* NOLINT(misc-no-recursion) */
{
    if (!name || unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno != EBUSY)
        return true;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return false;
    kill_processes(fd);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            remove_tree(fd, entry->d_name);
    }
    closedir(folder);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static const char *below(struct arena *arena, const char *parent, const char *name)
{
    return parent ? arena_printf(arena, "%s/%s", parent, name) : NULL;
}

static bool remove_all(const struct cgroup_paths *paths)
{
    bool unified = remove_tree(AT_FDCWD, paths->unified), memory = remove_tree(AT_FDCWD, paths->memory);
    return remove_tree(AT_FDCWD, paths->devices) && unified && memory;
}

static struct cgroup_paths paths_below(struct arena *arena, struct cgroup_paths paths, const char *name)
{
    paths.unified = below(arena, paths.unified, name);
    paths.memory = below(arena, paths.memory, name);
    paths.devices = below(arena, paths.devices, name);
    return paths;
}

bool cgroup_clean_up(const struct cgroup_paths *parents, const char *name)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct cgroup_paths paths = paths_below(&arena, *parents, name);
    return remove_all(&paths);
}

void cgroup_remove(struct cgroup *group)
{
    fd_close(&group->unified_fd);
    fd_close(&group->memory_fd);
    struct cgroup_paths own = group->is_step ? (struct cgroup_paths){ 0 } : group->paths;
    /* One of the job's steps may have made the deferred group. */
    own.unified = text_or(group->paths.unified, group->deferred_path);
    remove_all(&own);
}

/* An existing group is never reused, because its peak and its counters would be another run's. */
static bool make_folder(const char *path, struct error *err)
{
    return !path || mkdir(path, 0755) == 0 ||
           (errno == EEXIST && remove_tree(AT_FDCWD, path) && mkdir(path, 0755) == 0) ||
           error_errno(err, "cannot make the cgroup %s", path);
}

static bool open_folders(struct cgroup *group, struct error *err)
{
    group->unified_fd = open_folder(group->paths.unified);
    group->memory_fd = open_folder(group->memory_path);
    return ((group->unified_fd >= 0 || !group->paths.unified) &&
            (group->memory_fd >= 0 || !group->memory_path)) ||
           error_errno(err, "cannot open the cgroup %s", group->name);
}

/* The job is denied swap where the kernel accounts for swap. A job over its limit would otherwise crawl
 * instead of failing. */
static bool limit_memory(const struct cgroup *group, uint64_t bytes, struct error *err)
{
    if (!bytes || !group->memory_path)
        return true;
    struct short_text limit = short_text_printf("%" PRIu64, bytes);
    bool is_v2 = group->paths.unified_memory;
    if (!kernel_file_write(group->memory_fd, is_v2 ? "memory.max" : "memory.limit_in_bytes", limit.text))
        return error_errno(err, "cannot limit the memory of %s", group->memory_path);
    if (is_v2)
        kernel_file_write(group->memory_fd, "memory.swap.max", "0");
    else if (!kernel_file_write(group->memory_fd, "memory.memsw.limit_in_bytes", limit.text))
        kernel_file_write(group->memory_fd, "memory.swappiness", "0");
    return true;
}

/* cgroup v1 requires the limit with swap to be at least the limit without, so a raise must change the limit
 * with swap first. */
bool cgroup_change_memory(const struct cgroup *group, uint64_t bytes)
{
    if (bytes && group->paths.memory)
        kernel_file_write(group->memory_fd, "memory.memsw.limit_in_bytes",
                          short_text_printf("%" PRIu64, bytes).text);
    return limit_memory(group, bytes, &(struct error){ 0 });
}

static bool deny_devices(const struct cgroup *group, const u64_vector *files, struct error *err)
{
    if (!files->count)
        return true;
    AUTO_CLOSE int v1_fd = open_folder(group->paths.devices);
    return (group->paths.devices ? device_filter_deny_v1(v1_fd, files)
                                 : device_filter_deny_v2(group->unified_fd, files)) ||
           error_errno(err, "cannot keep the cgroup %s from other jobs' GPUs", group->name);
}

bool cgroup_make_job(struct cgroup *group, struct arena *arena, const char *name,
                     const struct confine_plan *plan, const u64_vector *denied_files,
                     struct spare_group *spare, struct error *err)
{
    struct cgroup_paths paths = paths_below(arena, plan->parents, name);
    if (!denied_files->count)
        paths.devices = NULL;
    *group = (struct cgroup){ paths, name, paths.unified_memory ? paths.unified : paths.memory,
                              .unified_fd = -1, .memory_fd = -1 };
    if (paths.memory && !denied_files->count) {
        group->deferred_path = paths.unified;
        group->paths.unified = NULL;
        if (spare_group_take(spare, group, plan->memory_bytes))
            return true;
    }
    spare_group_remove(spare);
    if (make_folder(group->paths.unified, err) && make_folder(paths.memory, err) &&
        make_folder(paths.devices, err) && open_folders(group, err) &&
        limit_memory(group, plan->memory_bytes, err) && deny_devices(group, denied_files, err))
        return true;
    cgroup_remove(group);
    return false;
}

bool cgroup_complete(struct cgroup *group)
{
    const char *path = group->deferred_path;
    group->deferred_path = NULL;
    /* The job's shepherd and each of its steps may be the first to need the job's group. */
    if (path && group->is_step) {
        AUTO_FREE char *job_path = xstrdup(path);
        mkdir(dirname(job_path), 0755);
    }
    if (!path || (mkdir(path, 0755) < 0 && errno != EEXIST))
        return false;
    group->paths.unified = path;
    group->unified_fd = open_folder(path);
    return true;
}

void cgroup_adopt(const struct cgroup *group, pid_t process)
{
    kernel_file_write(group->unified_fd, "cgroup.procs", short_text_printf("%d", process).text);
}

bool cgroup_make_step(struct cgroup *group, struct arena *arena, uint32_t step, uint32_t tasks,
                      struct error *err)
{
    struct short_text name = short_text_printf("step%u", step);
    group->unified_fd = group->memory_fd = -1;
    /* A step of several tasks gets its group now, because moving many processes later would cost more. */
    if (tasks > 1)
        cgroup_complete(group);
    group->is_step = true;
    fd_close(&group->unified_fd);
    group->paths.unified = below(arena, group->paths.unified, name.text);
    group->deferred_path = below(arena, group->deferred_path, name.text);
    if (make_folder(group->paths.unified, err) && open_folders(group, err))
        return true;
    cgroup_remove(group);
    return false;
}

bool cgroup_join_v1(const struct cgroup *group)
{
    AUTO_CLOSE int devices_fd = open_folder(group->paths.devices);
    return (!group->paths.memory || kernel_file_write(group->memory_fd, "tasks", "0")) &&
           (!group->paths.devices || kernel_file_write(devices_fd, "tasks", "0"));
}

pid_t cgroup_fork(const struct cgroup *group)
{
    /* Moving a process takes a kernel lock that can stall every fork on the machine. Starting the process
     * inside the group avoids the lock. */
    struct clone3_arguments arguments = { .flags = CLONE3_INTO_CGROUP,
                                          .exit_signal = SIGCHLD,
                                          .cgroup = (uint64_t)group->unified_fd };
    pid_t child = group->paths.unified ? (pid_t)syscall(CLONE3_CALL, &arguments, sizeof arguments) : -1;
    /* Linux before 5.7 cannot clone into a group, and some containers forbid clone3. */
    bool is_inside = child >= 0 || !group->paths.unified;
    if (child < 0)
        child = fork();
    if (child == 0 && !((is_inside || kernel_file_write(group->unified_fd, "cgroup.procs", "0")) &&
                        cgroup_join_v1(group))) {
        log_error("cannot enter the cgroup %s: %m", group->name);
        _exit(EXIT_FAILURE); /* The child must not run unconfined. */
    }
    return child;
}

void cgroup_set_cpus(const struct cgroup *group, const char *list)
{
    if (group->paths.unified_cpuset && !group->is_step)
        kernel_file_write(group->unified_fd, "cpuset.cpus", list);
}

void cgroup_freeze(const struct cgroup *group, bool frozen)
{
    kernel_file_write(group->unified_fd, "cgroup.freeze", frozen ? "1" : "0");
}

void cgroup_kill(const struct cgroup *group)
{
    kernel_file_write(group->unified_fd, "cgroup.kill", "1");
}

/* A line is "some avg10=0.00 avg60=0.00 avg300=0.00 total=1234". */
static uint64_t pressure_us(const struct kernel_text *pressure, const char *kind)
{
    const char *total = strstr(text_or(strstr(pressure->text, kind), ""), "total=");
    return total ? strtoull(total + strlen("total="), NULL, 10) : 0;
}

struct cgroup_times cgroup_read_times(const struct cgroup *group)
{
    if (!group->paths.unified)
        return (struct cgroup_times){ 0 };
    struct kernel_text used, cpu, io;
    kernel_file_read(group->unified_fd, "cpu.stat", &used);
    kernel_file_read(group->unified_fd, "cpu.pressure", &cpu);
    kernel_file_read(group->unified_fd, "io.pressure", &io);
    return (struct cgroup_times){ kernel_text_value(&used, "user_usec"),
                                  kernel_text_value(&used, "system_usec"), pressure_us(&cpu, "some"),
                                  pressure_us(&cpu, "full"), pressure_us(&io, "full") };
}

struct cgroup_memory cgroup_read_memory(const struct cgroup *group)
{
    struct kernel_text stat;
    kernel_file_read(group->memory_fd, "memory.stat", &stat);
    bool is_v2 = group->paths.unified_memory;
    /* Both versions count shared memory and tmpfs as cache, although such memory cannot be dropped. */
    uint64_t shared = kernel_text_value(&stat, is_v2 ? "shmem" : "total_shmem");
    uint64_t cache = kernel_text_value(&stat, is_v2 ? "file" : "total_cache");
    return (struct cgroup_memory){
        .own_bytes = kernel_text_value(&stat, is_v2 ? "anon" : "total_rss") + shared,
        .cache_bytes = cache - MIN(shared, cache),
        .kernel_bytes = is_v2 ? MAX(kernel_text_value(&stat, "kernel"), kernel_text_value(&stat, "slab"))
                              : kernel_file_number(group->memory_fd, "memory.kmem.max_usage_in_bytes"),
    };
}

uint64_t cgroup_read_peak_bytes(const struct cgroup *group)
{
    uint64_t bytes = kernel_file_number(
        group->memory_fd, group->paths.unified_memory ? "memory.peak" : "memory.max_usage_in_bytes");
    /* The inherited figure includes a batch that the kernel had charged ahead, and that this job has used. */
    uint64_t others_bytes = group->inherited_bytes - MIN(CHARGE_BATCH_BYTES, group->inherited_bytes);
    return bytes - MIN(others_bytes, bytes);
}

static const char *oom_file(const struct cgroup *group)
{
    return group->paths.unified_memory ? "memory.events" : "memory.oom_control";
}

uint32_t cgroup_read_oom_kills(const struct cgroup *group)
{
    struct kernel_text events;
    kernel_file_read(group->memory_fd, oom_file(group), &events);
    return (uint32_t)kernel_text_value(&events, "oom_kill");
}

bool cgroup_has_reached_limit(const struct cgroup *group)
{
    if (!group->paths.unified_memory) {
        /* The allocation that failed is not in the peak, and may have been for a huge page. */
        uint64_t slack_bytes = 4 * MIB;
        uint64_t with_swap_bytes = kernel_file_number(group->memory_fd, "memory.memsw.max_usage_in_bytes");
        return MAX(cgroup_read_peak_bytes(group), with_swap_bytes) + slack_bytes >=
               kernel_file_number(group->memory_fd, "memory.limit_in_bytes");
    }
    struct kernel_text events;
    kernel_file_read(group->memory_fd, "memory.events", &events);
    return kernel_text_value(&events, "oom");
}

int cgroup_open_oom_alarm(const struct cgroup *group)
{
    int events = openat(group->memory_fd, oom_file(group), O_RDONLY | O_CLOEXEC);
    if (events < 0 || group->paths.unified_memory)
        return events;
    int alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!kernel_file_write(group->memory_fd, "cgroup.event_control",
                           short_text_printf("%d %d", alarm, events).text))
        fd_close(&alarm);
    fd_close(&events);
    return alarm;
}
