/* This file describes what a run's processes and CPUs are doing at the moment. */
#include "node/common/kernel_file.h"
#include "node/confine/confinement.h"
#include "os/files.h"

#include <fcntl.h>

enum {
    COMMAND_BYTES = 160
};

static const char *read_command(struct arena *arena, const struct process *process)
{
    AUTO_CLOSE int fd = open(short_text_printf("/proc/%d/cmdline", process->pid).text, O_RDONLY | O_CLOEXEC);
    struct kernel_text words;
    uint64_t size = kernel_file_reread(fd, &words);
    size = MIN(size, COMMAND_BYTES);
    while (size && !words.text[size - 1])
        size--;
    for (uint64_t i = 0; i < size; i++) {
        if (!words.text[i])
            words.text[i] = ' ';
    }
    return size ? arena_copy(arena, words.text, size) : arena_strdup(arena, process->name);
}

static struct cpu_load *load_of(struct arena *arena, struct usage_snapshot *snapshot, uint32_t thread)
{
    vector_each (load, &snapshot->cpus) {
        if (load->thread == thread)
            return load;
    }
    arena_push(arena, &snapshot->cpus, (struct cpu_load){ thread, thread });
    return &snapshot->cpus.items[snapshot->cpus.count - 1];
}

/* Each thread's time is counted on the CPU where the thread last ran. Returns the process's use, in percent
 * of one CPU. */
static uint32_t add_threads(const struct meter *meter, const struct tree_process *entry, struct arena *arena,
                            struct usage_snapshot *snapshot)
{
    uint64_t span_ns = (uint64_t)MAX(meter->tree.at_ms - meter->earlier_tree.at_ms, 1) * 1000000;
    uint32_t total = 0;
    for (size_t i = 0; i < entry->thread_count; i++) {
        const struct tree_thread *now = &meter->tree.threads.items[entry->first_thread + i];
        const struct tree_thread *before = process_tree_find_thread(&meter->earlier_tree, now->id);
        uint64_t run_ns = now->run_ns - (before ? MIN(before->run_ns, now->run_ns) : 0);
        uint32_t percent = (uint32_t)MIN((100 * run_ns + span_ns / 2) / span_ns, 100);
        struct process thread;
        if (percent && processes_read_thread(entry->process.pid, now->id, &thread)) {
            struct cpu_load *load = load_of(arena, snapshot, thread.last_cpu);
            load->busy_percent = MIN(load->busy_percent + percent, 100);
        }
        total += percent;
    }
    return total;
}

void snapshot_describe(const struct confinement *confinement, struct arena *arena,
                       struct usage_snapshot *snapshot)
{
    vector_each (cpu, &confinement->cpus) {
        vector_each (thread, &cpu->threads)
            arena_push(arena, &snapshot->cpus, (struct cpu_load){ *thread, cpu->core });
    }
    vector_each (entry, &confinement->meter.tree.processes) {
        const struct process *process = &entry->process;
        if (entry->is_exempt)
            continue;
        uint32_t busy_percent = add_threads(&confinement->meter, entry, arena, snapshot);
        if (snapshot->processes.count < USAGE_SNAPSHOT_MAX_PROCESSES)
            arena_push(arena, &snapshot->processes,
                       (struct process_load){ (uint32_t)process->pid, (uint32_t)process->parent, entry->depth,
                                              (uint32_t)process->state, process->threads, busy_percent,
                                              entry->own_cpu_ns / 1000, process->rss_bytes,
                                              read_command(arena, process) });
    }
}
