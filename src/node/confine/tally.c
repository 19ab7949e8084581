#include "node/confine/tally.h"

#include "base/size.h"
#include "os/clock.h"
#include "os/files.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* For a shorter run the cgroup's times add nothing that is worth reading them. */
    BRIEF_MS = 100,
    SHORTEST_SHARE_MS = 200,
    /* Below this, neither the kernel's peak nor shared pages can make a difference that matters. */
    SMALL_MEMORY_BYTES = 8 << 20,
};

#define RAISE(variable, value) ((variable) = MAX(variable, value))

static struct io_counts io_combine(struct io_counts a, int sign, struct io_counts b)
{
    uint64_t factor = (uint64_t)sign;
    return (struct io_counts){ a.read_bytes + factor * b.read_bytes, a.write_bytes + factor * b.write_bytes,
                               a.disk_read_bytes + factor * b.disk_read_bytes,
                               a.disk_write_bytes + factor * b.disk_write_bytes };
}

/* The process's counts take in its reaped children, and the thread's do not. */
static struct io_counts read_reaped_io(void)
{
    /* Opening these costs several times what reading them does. A step's shepherd has closed its parent's. */
    static struct {
        pid_t pid;
        int own_fd, all_fd;
    } files;
    pid_t pid = getpid();
    if (files.pid != pid || files.own_fd < 0)
        files.own_fd = open("/proc/thread-self/io", O_RDONLY | O_CLOEXEC);
    if (files.pid != pid || files.all_fd < 0)
        files.all_fd = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
    files.pid = pid;
    struct io_counts own, all;
    uint64_t text_size = census_read_io(files.own_fd, &own);
    own.read_bytes += text_size;
    return census_read_io(files.all_fd, &all) && text_size ? io_combine(all, -1, own)
                                                           : (struct io_counts){ 0 };
}

void tally_open(struct tally *tally, const struct cgroup *group)
{
    *tally = (struct tally){ group, .is_stale = true, .io_before = read_reaped_io() };
    tally->usage.source = group->paths.unified_memory ? USAGE_CGROUP_V2
                          : group->memory_path        ? USAGE_CGROUP_V1
                                                      : USAGE_SAMPLED;
}

void tally_start_clock(struct tally *tally, int64_t now_ms)
{
    tally->start_ms = tally->census.at_ms = tally->earlier_census.at_ms = now_ms;
    tally->series.points.count = 0;
}

void tally_add_task(struct tally *tally, pid_t pid, uint32_t rank)
{
    vector_push(&tally->tasks, (struct tally_task){ pid, rank });
    tally->is_stale = true;
}

void tally_exempt(struct tally *tally, pid_t child)
{
    vector_push(&tally->exempt, (uint32_t)child);
    tally->is_stale = true;
}

/* An orphan is known by its process group, unless there is only one task that it could be from. */
static struct tally_task *task_of(const struct tally *tally, pid_t ancestor, pid_t group)
{
    vector_each (task, &tally->tasks) {
        if (task->pid == ancestor || task->pid == group || tally->tasks.count == 1)
            return task;
    }
    return NULL;
}

/* Returns the time for which the thread has wanted a CPU since the last census. */
static uint64_t count_thread(struct tally *tally, struct member_thread now)
{
    const struct member_thread *found = census_find_thread(&tally->census, now.id);
    struct member_thread before = found ? *found : (struct member_thread){ 0 };
    uint64_t run_ns = now.run_ns - MIN(before.run_ns, now.run_ns);
    uint64_t wait_ns = now.wait_ns - MIN(before.wait_ns, now.wait_ns);
    tally->seen_run_ns += run_ns;
    tally->seen_wait_ns += wait_ns;
    return run_ns + wait_ns;
}

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static bool reap_if_exempt(struct tally *tally, pid_t child, int *status)
{
    vector_each (exempt, &tally->exempt) {
        if ((pid_t)*exempt != child)
            continue;
        struct io_counts before = read_reaped_io();
        waitpid(child, status, __WALL);
        tally->exempt_io = io_combine(tally->exempt_io, 1, io_combine(read_reaped_io(), -1, before));
        *exempt = tally->exempt.items[--tally->exempt.count];
        return true;
    }
    return false;
}

void tally_reap(struct tally *tally, pid_t child, int *status)
{
    tally->is_stale = true;
    if (reap_if_exempt(tally, child, status))
        return;
    count_thread(tally, census_read_thread(child, child));
    struct rusage used = { 0 };
    wait4(child, status, __WALL, &used);
    tally->reaped.user_us += microseconds(used.ru_utime);
    tally->reaped.system_us += microseconds(used.ru_stime);
    tally->reaped.major_faults += (uint64_t)used.ru_majflt;
    uint64_t rss_bytes = (uint64_t)used.ru_maxrss * KIB;
    RAISE(tally->reaped.max_rss_bytes, rss_bytes);
    struct tally_task *task = task_of(tally, child, 0);
    if (task)
        RAISE(task->rss_bytes, rss_bytes);
}

/* A sample may miss a child that its parent reaps just then, so no counter is ever lowered. */
static void raise_counters(struct tally *tally, const struct usage *living, struct io_counts io)
{
    struct usage *usage = &tally->usage;
    RAISE(usage->user_us, tally->reaped.user_us + living->user_us);
    RAISE(usage->system_us, tally->reaped.system_us + living->system_us);
    RAISE(usage->major_faults, tally->reaped.major_faults + living->major_faults);
    io = io_combine(io_combine(io, 1, read_reaped_io()), -1,
                    io_combine(tally->io_before, 1, tally->exempt_io));
    RAISE(usage->read_bytes, io.read_bytes);
    RAISE(usage->write_bytes, io.write_bytes);
    RAISE(usage->disk_read_bytes, io.disk_read_bytes);
    RAISE(usage->disk_write_bytes, io.disk_write_bytes);
}

static void count_members(struct tally *tally, const struct census *census)
{
    struct usage living = { 0 };
    struct io_counts io = { 0 };
    vector_each (task, &tally->tasks)
        task->sampled_rss_bytes = task->sampled_vm_bytes = 0;
    vector_each (member, &census->members) {
        const struct process *process = &member->process;
        if (member->is_exempt)
            continue;
        living.processes++;
        living.threads += process->threads;
        living.user_us += process->user_us;
        living.system_us += process->system_us;
        living.major_faults += process->major_faults;
        struct io_counts own;
        AUTO_CLOSE int fd = open(short_text_printf("/proc/%d/io", process->pid).text, O_RDONLY | O_CLOEXEC);
        census_read_io(fd, &own);
        io = io_combine(io, 1, own);
        struct tally_task *task = task_of(tally, member->ancestor, process->group);
        if (task) {
            task->sampled_rss_bytes += process->rss_bytes;
            task->sampled_vm_bytes += process->vm_bytes;
            RAISE(task->rss_bytes, task->sampled_rss_bytes);
            RAISE(task->vm_bytes, task->sampled_vm_bytes);
        }
    }
    RAISE(tally->usage.processes, living.processes);
    RAISE(tally->usage.threads, living.threads);
    raise_counters(tally, &living, io);
}

/* Samples see only some of a run's short processes, and none of the last moments of the others. Their waits
 * are taken to be like those that were seen. */
static void estimate_wait(struct tally *tally)
{
    struct usage *usage = &tally->usage;
    double seen_us = (double)tally->seen_run_ns / 1000, wait_us = (double)tally->seen_wait_ns / 1000;
    double scale = seen_us > 50000 ? MAX((double)usage_cpu_us(usage) / seen_us, 1) : 1;
    double most_us = 1000.0 * (double)(clock_steady_ms() - tally->start_ms) * MAX(usage->threads, 1);
    usage->cpu_wait_us = (uint64_t)MAX(MIN(wait_us * scale, most_us - (double)usage_cpu_us(usage)), wait_us);
}

static void count_demand(struct tally *tally, const struct census *census)
{
    uint64_t demand_ns = 0;
    vector_each (thread, &census->threads)
        demand_ns += count_thread(tally, *thread);
    double span_ns = 1e6 * (double)MAX(census->at_ms - tally->census.at_ms, 1);
    double busy = MIN((double)demand_ns / span_ns, (double)census->threads.count);
    tally->weighted_demand += MAX(busy, 1) * (double)demand_ns;
    tally->demanded_ns += demand_ns;
    if (tally->demanded_ns)
        tally->usage.busy_threads = (uint32_t)(tally->weighted_demand / (double)tally->demanded_ns + 0.5);
}

/* A job's takes in its steps. */
static uint64_t sample_memory(struct tally *tally, const struct census *census)
{
    const struct cgroup *group = tally->group;
    if (group->memory_path && !group->is_step) {
        struct cgroup_memory memory = cgroup_read_memory(group);
        RAISE(tally->most_cache_bytes, memory.cache_bytes);
        RAISE(tally->usage.memory_with_cache_bytes, memory.own_bytes + memory.cache_bytes);
        return memory.own_bytes;
    }
    uint64_t bytes = 0;
    size_t large = 0;
    vector_each (member, &census->members)
        large += member->process.rss_bytes > SMALL_MEMORY_BYTES;
    vector_each (member, &census->members) {
        if (!member->is_exempt || (member->depth && !group->is_step))
            bytes += census_read_own_bytes(&member->process, large > 1);
    }
    return bytes;
}

/* A stretch counts if it ends with a process in I/O and none running. */
static void count_io_wait(struct tally *tally, int64_t span_ms)
{
    bool waits = false, runs = false;
    vector_each (member, &tally->census.members) {
        waits |= !member->is_exempt && member->process.state == 'D';
        runs |= !member->is_exempt && member->process.state == 'R';
    }
    if (waits && !runs)
        tally->sampled_io_wait_us += (uint64_t)span_ms * 1000;
}

static void keep_census(struct tally *tally, struct census census)
{
    if (census.at_ms - tally->census.at_ms >= SHORTEST_SHARE_MS) {
        census_free(&tally->earlier_census);
        tally->earlier_census = tally->census;
    } else {
        census_free(&tally->census);
    }
    tally->census = census;
}

bool tally_has_changed(const struct tally *tally)
{
    return tally->is_stale || !census_still_holds(&tally->census);
}

void tally_rest(struct tally *tally)
{
    int64_t now_ms = clock_steady_ms();
    count_io_wait(tally, now_ms - tally->census.at_ms);
    tally->census.at_ms = now_ms;
}

void tally_sample(struct tally *tally, struct census census)
{
    int64_t span_ms = census.at_ms - tally->census.at_ms;
    count_members(tally, &census);
    count_demand(tally, &census);
    estimate_wait(tally);
    tally->memory_bytes = sample_memory(tally, &census);
    keep_census(tally, census);
    count_io_wait(tally, span_ms);
    tally->is_stale = false;
    RAISE(tally->usage.memory_peak_bytes, tally->memory_bytes);
    RAISE(tally->stretch_memory_bytes, tally->memory_bytes);
}

void tally_add_point(struct tally *tally, int64_t now_ms)
{
    const struct usage *usage = &tally->usage;
    const struct usage_point *last =
        tally->series.points.count ? &tally->series.points.items[tally->series.points.count - 1] : NULL;
    struct usage_point point = {
        .at_ms = (uint64_t)(now_ms - tally->start_ms),
        .cpu_ms = usage_cpu_us(usage) / 1000,
        .cpu_wait_ms = MAX(usage->cpu_wait_us / 1000, last ? last->cpu_wait_ms : 0),
        .read_bytes = usage->read_bytes,
        .write_bytes = usage->write_bytes,
    };
    if (!tally->group->is_step) {
        point.memory_bytes = MAX(tally->stretch_memory_bytes, tally->memory_bytes);
        point.gpu_busy_ms = usage->gpu_busy_ms;
        point.gpu_memory_bytes = tally->gpu_memory_bytes;
    }
    usage_series_append(&tally->series, point);
    tally->stretch_memory_bytes = 0;
}

static void settle_times(struct tally *tally, bool group_is_own)
{
    struct usage *usage = &tally->usage;
    struct cgroup_times times = { 0 };
    if (clock_steady_ms() - tally->start_ms > BRIEF_MS && group_is_own)
        times = cgroup_read_times(tally->group);
    /* The group also has the children of a parent that never waits. The two divide time differently. */
    if (times.user_us + times.system_us > usage_cpu_us(usage)) {
        usage->user_us = times.user_us;
        usage->system_us = times.system_us;
    }
    estimate_wait(tally);
    RAISE(usage->cpu_wait_us, times.some_waited_us);
    RAISE(usage->cpu_denied_us, times.all_waited_us);
    /* The kernel leaves out waits for a file server, which samples see. */
    RAISE(usage->io_wait_us, MAX(times.io_stalled_us, tally->sampled_io_wait_us));
}

/* What is left of the kernel's peak after all the cache that there could have been. That catches a spike
 * between two samples, even of many processes. */
static uint64_t peak_without_cache(const struct tally *tally, uint64_t peak_bytes)
{
    struct cgroup_memory now = cgroup_read_memory(tally->group);
    const struct usage *usage = &tally->usage;
    uint64_t other_bytes = MAX(now.cache_bytes, tally->most_cache_bytes) + now.kernel_bytes +
                           usage->disk_read_bytes + usage->disk_write_bytes +
                           tally->exempt_io.disk_read_bytes + tally->exempt_io.disk_write_bytes;
    return peak_bytes - MIN(other_bytes, peak_bytes);
}

static void settle_memory(struct tally *tally)
{
    struct usage *usage = &tally->usage;
    uint64_t peak_bytes = tally->group->memory_path ? cgroup_read_peak_bytes(tally->group) : 0;
    /* The largest process has its mapped files in it too, so it can be over the job's whole peak. */
    uint64_t largest_bytes = tally->reaped.max_rss_bytes;
    RAISE(usage->memory_peak_bytes, peak_bytes ? MIN(largest_bytes, peak_bytes) : largest_bytes);
    if (!tally->group->is_step) {
        if (peak_bytes > usage->memory_peak_bytes + SMALL_MEMORY_BYTES && !tally->exempt.count) {
            uint64_t spike_bytes = peak_without_cache(tally, peak_bytes);
            RAISE(usage->memory_peak_bytes, spike_bytes);
        }
        RAISE(usage->memory_with_cache_bytes, peak_bytes);
    }
    RAISE(usage->memory_with_cache_bytes, usage->memory_peak_bytes);
    usage->node_memory_peak_bytes = usage->memory_peak_bytes;
}

static void settle_tasks(struct tally *tally)
{
    struct usage *usage = &tally->usage;
    usage->tasks = (uint32_t)tally->tasks.count;
    usage->task_rss_bytes = 0;
    vector_each (task, &tally->tasks) {
        if (task->rss_bytes > usage->max_rss_bytes)
            usage->max_rss_task = task->rank;
        RAISE(usage->max_rss_bytes, task->rss_bytes);
        RAISE(usage->max_vm_bytes, MAX(task->vm_bytes, task->rss_bytes));
        usage->task_rss_bytes += task->rss_bytes;
    }
    RAISE(usage->processes, usage->tasks);
    RAISE(usage->threads, usage->tasks);
    RAISE(usage->busy_threads, (uint32_t)(usage->tasks > 0));
}

void tally_settle(struct tally *tally, bool group_is_own)
{
    raise_counters(tally, &(struct usage){ 0 }, (struct io_counts){ 0 });
    settle_tasks(tally);
    settle_times(tally, group_is_own);
    settle_memory(tally);
}

void tally_free(struct tally *tally)
{
    census_free(&tally->census);
    census_free(&tally->earlier_census);
    vector_free(&tally->exempt);
    vector_free(&tally->tasks);
    vector_free(&tally->series.points);
}
