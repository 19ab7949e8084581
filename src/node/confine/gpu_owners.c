#include "node/confine/gpu_owners.h"

#include "base/text.h"
#include "model/limits.h"
#include "node/common/processes.h"
#include "node/common/spool.h"
#include "node/confine/nvml.h"
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NVIDIA_DRIVER_FILE "/dev/nvidiactl"
#define AMD_DRIVER_FILE "/dev/kfd"
#define HOST_PID_NAMESPACE_INODE 0xEFFFFFFCU /* Linux gives its first pid namespace this fixed number. */

enum {
    REMEMBERED_MS = 30 * 1000
};

struct gpu_owner {
    uint32_t pid, uid;
    bool is_own, is_absent, is_mps_server;
    struct maybe rank, job;
    int64_t first_ms, last_ms; /* When the driver first and last named the process. */
};

void gpu_owners_examine_machine(struct gpu_owners *owners)
{
    struct stat space;
    owners->is_in_pid_namespace =
        stat("/proc/self/ns/pid", &space) == 0 && space.st_ino != HOST_PID_NAMESPACE_INODE;
    if (owners->is_in_pid_namespace &&
        (access(NVIDIA_DRIVER_FILE, F_OK) == 0 || access(AMD_DRIVER_FILE, F_OK) == 0))
        owners->driver_files = NVIDIA_DRIVER_FILE "," AMD_DRIVER_FILE;
}

/* A process whose descriptors are closed to this one gives no proof, and so counts as having none open. */
static bool has_one_open(uint32_t pid, const char *files)
{
    DIR *folder = opendir(short_text_printf("/proc/%u/fd", pid).text);
    if (!folder)
        return false;
    bool is_found = false;
    for (const struct dirent *entry; !is_found && (entry = readdir(folder));) {
        char target[256] = "";
        is_found = readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
                   text_list_has(files, target);
    }
    closedir(folder);
    return is_found;
}

/* A shepherd is a subreaper, so every process of its run descends from it. */
static bool is_own(uint32_t pid)
{
    struct process process = { .parent = (pid_t)pid };
    for (pid_t self = getpid(); process.parent > 1 && processes_read(process.parent, &process);) {
        if (process.parent == self)
            return true;
    }
    return false;
}

static struct maybe find_number(const struct buffer *environment, const char *prefix)
{
    for (size_t at = 0; at < environment->size; at += strlen(environment->data + at) + 1) {
        const char *value = text_after(environment->data + at, prefix);
        int64_t number;
        if (value && number_parse_i64(value, &number) && number >= 0)
            return maybe_of(number);
    }
    return (struct maybe){ 0 };
}

static void read_environment(pid_t pid, struct buffer *environment)
{
    file_read(short_text_printf("/proc/%d/environ", pid).text, 2 * LIMIT_ENVIRONMENT_BYTES, environment,
              &(struct error){ 0 });
}

static struct maybe find_rank(pid_t pid)
{
    /* A launcher inside a task numbers its own ranks, so its variable comes first. */
    static const char *const prefixes[] = { "RANK=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "SLURM_PROCID=" };
    AUTO_BUFFER struct buffer environment = { 0 };
    read_environment(pid, &environment);
    struct maybe rank = { 0 };
    for (size_t i = 0; i < COUNT_OF(prefixes) && !rank.set; i++)
        rank = find_number(&environment, prefixes[i]);
    return rank;
}

/* A process's own variable may be left over from an old job, or may number a job of a nest. So the job is
 * that of the outermost ancestor that a shepherd has started. */
static struct maybe find_job(pid_t pid)
{
    pid_t below = 0, started = 0;
    for (struct process process = { .parent = pid };
         process.parent > 1 && processes_read(process.parent, &process);) {
        if (text_equal(process.name, SHEPHERD_PROGRAM))
            started = below;
        else
            below = process.pid;
    }
    AUTO_BUFFER struct buffer environment = { 0 };
    if (started)
        read_environment(started, &environment);
    return find_number(&environment, "SLURM_JOB_ID=");
}

static struct gpu_owner look_up(const struct gpu_owners *owners, uint32_t pid, int64_t now_ms)
{
    if (owners->driver_files && !has_one_open(pid, owners->driver_files))
        return (struct gpu_owner){ pid, UINT32_MAX, .is_absent = true, .first_ms = now_ms };
    struct gpu_owner owner = { pid, UINT32_MAX, is_own(pid), .first_ms = now_ms };
    owner.is_absent = (pid_t)pid <= 0 || (!owner.is_own && kill((pid_t)pid, 0) < 0 && errno == ESRCH);
    struct stat folder;
    if (stat(short_text_printf("/proc/%u", pid).text, &folder) == 0)
        owner.uid = folder.st_uid;
    owner.is_mps_server = nvml_is_mps_server(pid);
    if (owner.is_own)
        owner.rank = find_rank((pid_t)pid);
    else
        owner.job = find_job((pid_t)pid);
    return owner;
}

static void forget_old(struct gpu_owners *owners, int64_t now_ms)
{
    for (size_t i = owners->known.count; i--;) {
        if (now_ms - owners->known.items[i].last_ms > REMEMBERED_MS)
            owners->known.items[i] = owners->known.items[--owners->known.count];
    }
}

static struct gpu_owner *find_owner(struct gpu_owners *owners, uint32_t pid, int64_t now_ms)
{
    vector_each (owner, &owners->known) {
        if (owner->pid == pid)
            return owner;
    }
    vector_push(&owners->known, look_up(owners, pid, now_ms));
    return &owners->known.items[owners->known.count - 1];
}

/* In a pid namespace, one pid that fits no process shows that the driver numbers processes as the host does.
 * Any other pid then fits only by chance. */
static bool has_host_pids(struct gpu_owners *owners, const struct gpu_reading *reading)
{
    if (!owners->is_in_pid_namespace)
        return false;
    vector_each (process, &reading->processes) {
        if (process->memory_bytes && find_owner(owners, process->pid, reading->listed_ms)->is_absent)
            return true;
    }
    return false;
}

struct gpu_sighting gpu_owners_sort(struct gpu_owners *owners, const struct gpu_reading *reading)
{
    struct gpu_sighting sighting = { reading };
    uint64_t largest_own_bytes = 0;
    forget_old(owners, reading->listed_ms);
    bool trusts_pids = !has_host_pids(owners, reading);
    vector_each (process, &reading->processes) {
        struct gpu_owner *owner = find_owner(owners, process->pid, reading->listed_ms);
        owner->last_ms = reading->listed_ms;
        if (trusts_pids && owner->is_own) {
            sighting.own_processes++;
            sighting.own_bytes += process->memory_bytes;
            sighting.own_percent += process->busy_percent;
            sighting.rank = process->memory_bytes >= largest_own_bytes ? owner->rank : sighting.rank;
            largest_own_bytes = MAX(largest_own_bytes, process->memory_bytes);
            continue;
        }
        sighting.other_processes++;
        sighting.other_bytes += process->memory_bytes;
        sighting.other_percent += process->busy_percent;
        sighting.has_busy_mps_server |=
            owner->is_mps_server && (process->busy_percent || reading->busy_percent);
        /* A process that has just ended holds no memory, and is not measured a second time. */
        sighting.has_hidden |=
            owner->is_absent && (process->memory_bytes || reading->busy_ms > owner->first_ms);
        if (trusts_pids && process->memory_bytes > sighting.holder.memory_bytes && owner->uid != UINT32_MAX)
            sighting.holder = (struct gpu_holder){ owner->pid, owner->uid, (uint64_t)maybe_or(owner->job, 0),
                                                   process->memory_bytes };
    }
    return sighting;
}

u32_vector gpu_owners_living(struct arena *arena, const struct gpu_reading *reading, uint64_t *bytes)
{
    u32_vector pids = { 0 };
    *bytes = 0;
    vector_each (process, &reading->processes) {
        if (is_own(process->pid)) {
            arena_push(arena, &pids, process->pid);
            *bytes += process->memory_bytes;
        }
    }
    return pids;
}

void gpu_owners_free(struct gpu_owners *owners)
{
    vector_free(&owners->known);
}
