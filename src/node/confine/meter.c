#include "node/confine/meter.h"

#include "base/size.h"
#include "os/clock.h"
#include "os/files.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* For a run shorter than this, the cgroup's times add too little to be worth reading. */
    BRIEF_MS = 100,
    MIN_SPAN_MS = 200,
    /* Below this size, neither the kernel's peak nor shared pages make a difference that matters. */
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

/* Returns the I/O of the reaped children. The process's counters include those children and the thread's
 * counters do not, so the result is the difference. */
static struct io_counts read_reaped_io(void)
{
    /* The files stay open, because opening them costs several times as much as reading them. A step's
     * shepherd has closed its parent's descriptors, and opens its own. */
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
    uint64_t text_size = process_tree_read_io(files.own_fd, &own);
    own.read_bytes += text_size;
    return process_tree_read_io(files.all_fd, &all) && text_size ? io_combine(all, -1, own)
                                                                 : (struct io_counts){ 0 };
}

void meter_open(struct meter *meter, const struct cgroup *group)
{
    *meter = (struct meter){ group, .is_stale = true, .io_before = read_reaped_io() };
    meter->usage.source = group->paths.unified_memory ? USAGE_CGROUP_V2
                          : group->memory_path        ? USAGE_CGROUP_V1
                                                      : USAGE_SAMPLED;
}

void meter_start_clock(struct meter *meter, int64_t now_ms)
{
    meter->start_ms = meter->tree.at_ms = meter->earlier_tree.at_ms = now_ms;
    meter->series.points.count = 0;
}

void meter_add_task(struct meter *meter, pid_t pid, uint32_t rank)
{
    vector_push(&meter->tasks, (struct meter_task){ pid, rank });
    meter->is_stale = true;
}

void meter_exempt(struct meter *meter, pid_t child)
{
    vector_push(&meter->exempt, (uint32_t)child);
    meter->is_stale = true;
}

/* An orphan is matched to a task by its process group. If the run has only one task, every process belongs to
 * that task. */
static struct meter_task *task_of(const struct meter *meter, pid_t ancestor, pid_t group)
{
    vector_each (task, &meter->tasks) {
        if (task->pid == ancestor || task->pid == group || meter->tasks.count == 1)
            return task;
    }
    return NULL;
}

/* Returns how long the thread has run or waited for a CPU since the previous process tree. */
static uint64_t count_thread(struct meter *meter, struct tree_thread now)
{
    const struct tree_thread *found = process_tree_find_thread(&meter->tree, now.id);
    struct tree_thread before = found ? *found : (struct tree_thread){ 0 };
    uint64_t run_ns = now.run_ns - MIN(before.run_ns, now.run_ns);
    uint64_t wait_ns = now.wait_ns - MIN(before.wait_ns, now.wait_ns);
    meter->seen_run_ns += run_ns;
    meter->seen_wait_ns += wait_ns;
    return run_ns + wait_ns;
}

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static bool reap_if_exempt(struct meter *meter, pid_t child, int *status)
{
    vector_each (exempt, &meter->exempt) {
        if ((pid_t)*exempt != child)
            continue;
        struct io_counts before = read_reaped_io();
        waitpid(child, status, __WALL);
        meter->exempt_io = io_combine(meter->exempt_io, 1, io_combine(read_reaped_io(), -1, before));
        *exempt = meter->exempt.items[--meter->exempt.count];
        return true;
    }
    return false;
}

static void add_counters(struct task_counters *total, struct task_counters part)
{
    total->cpu_us += part.cpu_us;
    total->read_bytes += part.read_bytes;
    total->write_bytes += part.write_bytes;
    total->major_faults += part.major_faults;
}

static void raise_task_counters(struct meter_task *task)
{
    struct task_counters now = task->reaped;
    add_counters(&now, task->living);
    RAISE(task->used.cpu_us, now.cpu_us);
    RAISE(task->used.read_bytes, now.read_bytes);
    RAISE(task->used.write_bytes, now.write_bytes);
    RAISE(task->used.major_faults, now.major_faults);
}

static void count_reaped_of_task(struct meter_task *task, const struct rusage *used, struct io_counts io)
{
    add_counters(&task->reaped,
                 (struct task_counters){ microseconds(used->ru_utime) + microseconds(used->ru_stime),
                                         io.read_bytes, io.write_bytes, (uint64_t)used->ru_majflt });
    task->living = (struct task_counters){ 0 }; /* The last sample may have counted this child. */
    raise_task_counters(task);
}

void meter_reap(struct meter *meter, pid_t child, int *status)
{
    meter->is_stale = true;
    if (reap_if_exempt(meter, child, status))
        return;
    count_thread(meter, process_tree_read_thread(child, child));
    struct rusage used = { 0 };
    bool has_several_tasks = meter->tasks.count > 1;
    struct meter_task *task = task_of(meter, child, has_several_tasks ? getpgid(child) : 0);
    struct io_counts before = has_several_tasks && task ? read_reaped_io() : (struct io_counts){ 0 };
    wait4(child, status, __WALL, &used);
    if (has_several_tasks && task)
        count_reaped_of_task(task, &used, io_combine(read_reaped_io(), -1, before));
    meter->reaped.user_us += microseconds(used.ru_utime);
    meter->reaped.system_us += microseconds(used.ru_stime);
    meter->reaped.major_faults += (uint64_t)used.ru_majflt;
    uint64_t rss_bytes = (uint64_t)used.ru_maxrss * KIB;
    RAISE(meter->reaped.max_rss_bytes, rss_bytes);
    if (task && task->pid == child && rss_bytes <= meter->inherited_bytes)
        meter->rss_bound_bytes = rss_bytes;
    else if (task)
        RAISE(task->rss_bytes, rss_bytes);
}

/* A sample may miss a child that its parent reaps just then, so no counter is ever lowered. */
static void raise_counters(struct meter *meter, const struct usage *living, struct io_counts io)
{
    struct usage *usage = &meter->usage;
    RAISE(usage->user_us, meter->reaped.user_us + living->user_us);
    RAISE(usage->system_us, meter->reaped.system_us + living->system_us);
    RAISE(usage->major_faults, meter->reaped.major_faults + living->major_faults);
    io = io_combine(io_combine(io, 1, read_reaped_io()), -1,
                    io_combine(meter->io_before, 1, meter->exempt_io));
    RAISE(usage->read_bytes, io.read_bytes);
    RAISE(usage->write_bytes, io.write_bytes);
    RAISE(usage->disk_read_bytes, io.disk_read_bytes);
    RAISE(usage->disk_write_bytes, io.disk_write_bytes);
}

static void count_processes(struct meter *meter, const struct process_tree *tree)
{
    struct usage living = { 0 };
    struct io_counts io = { 0 };
    vector_each (task, &meter->tasks) {
        task->sampled_rss_bytes = task->sampled_vm_bytes = 0;
        task->living = (struct task_counters){ 0 };
    }
    vector_each (entry, &tree->processes) {
        const struct process *process = &entry->process;
        if (entry->is_exempt)
            continue;
        living.processes++;
        living.threads += process->threads;
        living.user_us += process->user_us;
        living.system_us += process->system_us;
        living.major_faults += process->major_faults;
        struct io_counts own;
        AUTO_CLOSE int fd = open(short_text_printf("/proc/%d/io", process->pid).text, O_RDONLY | O_CLOEXEC);
        process_tree_read_io(fd, &own);
        io = io_combine(io, 1, own);
        struct meter_task *task = task_of(meter, entry->ancestor, process->group);
        if (task) {
            task->sampled_rss_bytes += process->rss_bytes;
            task->sampled_vm_bytes += process->vm_bytes;
            RAISE(task->rss_bytes, task->sampled_rss_bytes);
            RAISE(task->vm_bytes, task->sampled_vm_bytes);
            add_counters(&task->living,
                         (struct task_counters){ process->user_us + process->system_us, own.read_bytes,
                                                 own.write_bytes, process->major_faults });
            raise_task_counters(task);
        }
    }
    RAISE(meter->usage.processes, living.processes);
    RAISE(meter->usage.threads, living.threads);
    raise_counters(meter, &living, io);
}

/* Samples see only some of a run's short processes, and miss the last moments of the others. The unseen CPU
 * time is assumed to have waited in the same proportion as the time that was seen. */
static void estimate_wait(struct meter *meter)
{
    struct usage *usage = &meter->usage;
    double seen_us = (double)meter->seen_run_ns / 1000, wait_us = (double)meter->seen_wait_ns / 1000;
    double scale = seen_us > 50000 ? MAX((double)usage_cpu_us(usage) / seen_us, 1) : 1;
    double max_us = 1000.0 * (double)(clock_steady_ms() - meter->start_ms) * MAX(usage->threads, 1);
    usage->cpu_wait_us = (uint64_t)MAX(MIN(wait_us * scale, max_us - (double)usage_cpu_us(usage)), wait_us);
}

static void count_demand(struct meter *meter, const struct process_tree *tree)
{
    uint64_t demand_ns = 0;
    vector_each (thread, &tree->threads)
        demand_ns += count_thread(meter, *thread);
    double span_ns = 1e6 * (double)MAX(tree->at_ms - meter->tree.at_ms, 1);
    double busy = MIN((double)demand_ns / span_ns, (double)tree->threads.count);
    meter->weighted_demand += MAX(busy, 1) * (double)demand_ns;
    meter->demanded_ns += demand_ns;
    if (meter->demanded_ns)
        meter->usage.busy_threads = (uint32_t)(meter->weighted_demand / (double)meter->demanded_ns + 0.5);
}

/* Returns the run's memory use. A job's figure includes its steps. */
static uint64_t sample_memory(struct meter *meter, const struct process_tree *tree)
{
    const struct cgroup *group = meter->group;
    if (group->memory_path && !group->is_step) {
        struct cgroup_memory memory = cgroup_read_memory(group);
        RAISE(meter->max_cache_bytes, memory.cache_bytes);
        RAISE(meter->usage.memory_with_cache_bytes, memory.own_bytes + memory.cache_bytes);
        return memory.own_bytes;
    }
    uint64_t bytes = 0;
    size_t large = 0;
    vector_each (entry, &tree->processes)
        large += entry->process.rss_bytes > SMALL_MEMORY_BYTES;
    vector_each (entry, &tree->processes) {
        if (!entry->is_exempt || (entry->depth && !group->is_step))
            bytes += process_tree_read_own_bytes(&entry->process, large > 1);
    }
    return bytes;
}

/* An interval counts as waiting for I/O if it ends with a process in I/O and no process running. */
static void count_io_wait(struct meter *meter, int64_t span_ms)
{
    bool waits = false, runs = false;
    vector_each (entry, &meter->tree.processes) {
        waits |= !entry->is_exempt && entry->process.state == 'D';
        runs |= !entry->is_exempt && entry->process.state == 'R';
    }
    if (waits && !runs)
        meter->sampled_io_wait_us += (uint64_t)span_ms * 1000;
}

static void keep_tree(struct meter *meter, struct process_tree tree)
{
    if (tree.at_ms - meter->tree.at_ms >= MIN_SPAN_MS) {
        process_tree_free(&meter->earlier_tree);
        meter->earlier_tree = meter->tree;
    } else {
        process_tree_free(&meter->tree);
    }
    meter->tree = tree;
}

bool meter_has_changed(const struct meter *meter)
{
    return meter->is_stale || !process_tree_still_holds(&meter->tree);
}

void meter_reuse_sample(struct meter *meter)
{
    int64_t now_ms = clock_steady_ms();
    count_io_wait(meter, now_ms - meter->tree.at_ms);
    meter->tree.at_ms = now_ms;
}

void meter_sample(struct meter *meter, struct process_tree tree)
{
    int64_t span_ms = tree.at_ms - meter->tree.at_ms;
    count_processes(meter, &tree);
    count_demand(meter, &tree);
    estimate_wait(meter);
    meter->memory_bytes = sample_memory(meter, &tree);
    keep_tree(meter, tree);
    count_io_wait(meter, span_ms);
    meter->is_stale = false;
    RAISE(meter->usage.memory_peak_bytes, meter->memory_bytes);
    RAISE(meter->interval_memory_bytes, meter->memory_bytes);
}

void meter_add_point(struct meter *meter, int64_t now_ms)
{
    const struct usage *usage = &meter->usage;
    const struct usage_point *last =
        meter->series.points.count ? &meter->series.points.items[meter->series.points.count - 1] : NULL;
    struct usage_point point = {
        .at_ms = (uint64_t)(now_ms - meter->start_ms),
        .cpu_ms = usage_cpu_us(usage) / 1000,
        .cpu_wait_ms = MAX(usage->cpu_wait_us / 1000, last ? last->cpu_wait_ms : 0),
        .read_bytes = usage->read_bytes,
        .write_bytes = usage->write_bytes,
    };
    if (!meter->group->is_step) {
        point.memory_bytes = MAX(meter->interval_memory_bytes, meter->memory_bytes);
        point.gpu_busy_ms = MAX(usage->gpu_busy_ms, last ? last->gpu_busy_ms : 0);
        point.gpu_memory_bytes = meter->gpu_memory_bytes;
    }
    usage_series_append(&meter->series, point);
    meter->interval_memory_bytes = 0;
}

static void settle_times(struct meter *meter, bool group_is_own)
{
    struct usage *usage = &meter->usage;
    struct cgroup_times times = { 0 };
    if (clock_steady_ms() - meter->start_ms > BRIEF_MS && group_is_own)
        times = cgroup_read_times(meter->group);
    /* The cgroup also counts the children of a parent that never waits. The cgroup and the processes split
     * user and system time differently, so the two figures are taken together. */
    if (times.user_us + times.system_us > usage_cpu_us(usage)) {
        usage->user_us = times.user_us;
        usage->system_us = times.system_us;
    }
    estimate_wait(meter);
    RAISE(usage->cpu_wait_us, times.some_waited_us);
    RAISE(usage->cpu_denied_us, times.all_waited_us);
    /* The kernel leaves out waits for a file server, which samples see. */
    RAISE(usage->io_wait_us, MAX(times.io_stalled_us, meter->sampled_io_wait_us));
}

/* Returns the kernel's peak minus all the cache that it could have included. This figure catches a spike
 * between two samples, even one that is spread over many processes. */
static uint64_t peak_without_cache(const struct meter *meter, uint64_t peak_bytes)
{
    struct cgroup_memory now = cgroup_read_memory(meter->group);
    const struct usage *usage = &meter->usage;
    uint64_t other_bytes = MAX(now.cache_bytes, meter->max_cache_bytes) + now.kernel_bytes +
                           usage->disk_read_bytes + usage->disk_write_bytes +
                           meter->exempt_io.disk_read_bytes + meter->exempt_io.disk_write_bytes;
    return peak_bytes - MIN(other_bytes, peak_bytes);
}

static void settle_memory(struct meter *meter)
{
    struct usage *usage = &meter->usage;
    uint64_t peak_bytes = meter->group->memory_path ? cgroup_read_peak_bytes(meter->group) : 0;
    /* The largest process's size includes its mapped files, and so can exceed the whole job's peak. */
    uint64_t largest_bytes = meter->reaped.max_rss_bytes;
    RAISE(usage->memory_peak_bytes, peak_bytes ? MIN(largest_bytes, peak_bytes) : largest_bytes);
    if (!meter->group->is_step) {
        if (peak_bytes > usage->memory_peak_bytes + SMALL_MEMORY_BYTES && !meter->exempt.count) {
            uint64_t spike_bytes = peak_without_cache(meter, peak_bytes);
            RAISE(usage->memory_peak_bytes, spike_bytes);
        }
        RAISE(usage->memory_with_cache_bytes, peak_bytes);
    }
    RAISE(usage->memory_with_cache_bytes, usage->memory_peak_bytes);
    usage->node_memory_peak_bytes = usage->memory_peak_bytes;
}

static void settle_tasks(struct meter *meter)
{
    struct usage *usage = &meter->usage;
    usage->tasks = (uint32_t)meter->tasks.count;
    usage->task_rss_bytes = 0;
    vector_each (task, &meter->tasks) {
        /* The group's peak leaves out shared libraries, so it cannot stand for a task that no sample saw. */
        uint64_t bound_bytes = meter->rss_bound_bytes;
        if (!task->rss_bytes)
            task->rss_bytes = bound_bytes;
        RAISE(task->rss_bytes, MIN(bound_bytes, usage->memory_peak_bytes));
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

static void settle_spread(struct meter *meter)
{
    struct usage *usage = &meter->usage;
    const struct task_counters whole = { usage_cpu_us(usage), usage->read_bytes, usage->write_bytes,
                                         usage->major_faults };
    meter->spread = (struct task_spread){ 0 };
    vector_each (task, &meter->tasks) {
        const struct task_counters *used = meter->tasks.count == 1 ? &whole : &task->used;
        const uint64_t amounts[] = {
            [TASK_CPU_US] = used->cpu_us,           [TASK_READ_BYTES] = used->read_bytes,
            [TASK_WRITE_BYTES] = used->write_bytes, [TASK_MAJOR_FAULTS] = used->major_faults,
            [TASK_RSS_BYTES] = task->rss_bytes,     [TASK_VM_BYTES] = MAX(task->vm_bytes, task->rss_bytes),
        };
        task_spread_add_task(&meter->spread, task->rank, amounts);
    }
    usage->task_spread = &meter->spread;
}

void meter_settle(struct meter *meter, bool group_is_own)
{
    raise_counters(meter, &(struct usage){ 0 }, (struct io_counts){ 0 });
    settle_memory(meter);
    settle_tasks(meter);
    settle_times(meter, group_is_own);
    if (meter->group->is_step)
        settle_spread(meter);
}

void meter_free(struct meter *meter)
{
    process_tree_free(&meter->tree);
    process_tree_free(&meter->earlier_tree);
    vector_free(&meter->exempt);
    vector_free(&meter->tasks);
    vector_free(&meter->series.points);
}
