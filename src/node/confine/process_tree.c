#include "node/confine/process_tree.h"

#include "base/size.h"
#include "node/common/kernel_file.h"
#include "os/clock.h"
#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct walk {
    struct process_tree tree;
    const u32_vector *exempt;
    VECTOR(struct tree_process) waiting; /* A stack of the processes that have yet to be read. */
    process_vector everyone;             /* Filled only if the kernel does not list children in /proc. */
};

/* Returns UINT64_MAX once the process is gone. */
static uint64_t read_cpu_ns(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return UINT64_MAX;
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

struct tree_thread process_tree_read_thread(pid_t pid, pid_t thread)
{
    struct kernel_text line;
    /* The kernel builds and tears down each folder on the path, so the shorter path costs less. */
    struct short_text path = thread == pid ? short_text_printf("/proc/%d/schedstat", pid)
                                           : short_text_printf("/proc/%d/task/%d/schedstat", pid, thread);
    kernel_file_read(AT_FDCWD, path.text, &line);
    char *rest;
    uint64_t run_ns = strtoull(line.text, &rest, 10);
    return (struct tree_thread){ thread, run_ns, strtoull(rest, NULL, 10) };
}

uint64_t process_tree_read_io(int fd, struct io_counts *counts)
{
    struct kernel_text io;
    uint64_t size = kernel_file_reread(fd, &io);
    *counts =
        (struct io_counts){ kernel_text_value(&io, "rchar:"), kernel_text_value(&io, "wchar:"),
                            kernel_text_value(&io, "read_bytes:"), kernel_text_value(&io, "write_bytes:") };
    return size;
}

uint64_t process_tree_read_own_bytes(const struct process *process, bool divides_shared_pages)
{
    struct kernel_text file;
    if (divides_shared_pages &&
        kernel_file_read(AT_FDCWD, short_text_printf("/proc/%d/smaps_rollup", process->pid).text, &file) &&
        strstr(file.text, "Pss_Anon:"))
        return (kernel_text_value(&file, "Pss_Anon:") + kernel_text_value(&file, "Pss_Shmem:")) * KIB;
    kernel_file_read(AT_FDCWD, short_text_printf("/proc/%d/status", process->pid).text, &file);
    return (kernel_text_value(&file, "RssAnon:") + kernel_text_value(&file, "RssShmem:")) * KIB;
}

/* `parent` is NULL for a child of this process. */
static void expect(struct walk *walk, const struct tree_process *parent, pid_t pid)
{
    struct tree_process entry = { .process.pid = pid, .ancestor = pid };
    entry.is_exempt = u32s_contain(walk->exempt, (uint32_t)pid);
    if (parent)
        entry = (struct tree_process){ .process.pid = pid,
                                       .depth = parent->depth + 1,
                                       .ancestor = parent->ancestor,
                                       .is_exempt = parent->is_exempt };
    arena_push(&walk->tree.arena, &walk->waiting, entry);
}

static bool expect_children(struct walk *walk, const struct tree_process *parent, pid_t pid, pid_t thread)
{
    if (walk->everyone.count) {
        vector_each (process, &walk->everyone) {
            if (process->parent == thread)
                expect(walk, parent, process->pid);
        }
        return true;
    }
    AUTO_BUFFER struct buffer list = { 0 };
    struct error ignored;
    if (!file_read(short_text_printf("/proc/%d/task/%d/children", pid, thread).text, 64 * MIB, &list,
                   &ignored))
        return false;
    const char *at = buffer_text(&list);
    for (uint64_t child; number_scan(&at, INT32_MAX, &child); at += *at == ' ')
        expect(walk, parent, (pid_t)child);
    return true;
}

static void add_thread(struct walk *walk, struct tree_process *entry, pid_t id)
{
    pid_t pid = entry->process.pid;
    arena_push(&walk->tree.arena, &walk->tree.threads,
               entry->is_exempt ? (struct tree_thread){ id } : process_tree_read_thread(pid, id));
    entry->thread_count++;
    expect_children(walk, entry, pid, id);
}

static void add_threads(struct walk *walk, struct tree_process *entry)
{
    entry->first_thread = walk->tree.threads.count;
    DIR *folder = entry->process.threads > 1
                      ? opendir(short_text_printf("/proc/%d/task", entry->process.pid).text)
                      : NULL;
    if (!folder) {
        add_thread(walk, entry, entry->process.pid);
        return;
    }
    uint32_t id;
    for (const struct dirent *dirent; (dirent = readdir(folder));) {
        if (number_parse_u32(dirent->d_name, &id))
            add_thread(walk, entry, (pid_t)id);
    }
    closedir(folder);
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const struct tree_thread *)a)->id, ((const struct tree_thread *)b)->id);
}

/* Reverses the newest entries, so that the stack yields siblings oldest first. */
static void reverse_from(struct walk *walk, size_t first)
{
    for (size_t end = walk->waiting.count; first + 1 < end; first++, end--) {
        struct tree_process swapped = walk->waiting.items[first];
        walk->waiting.items[first] = walk->waiting.items[end - 1];
        walk->waiting.items[end - 1] = swapped;
    }
}

struct process_tree process_tree_take(const u32_vector *exempt)
{
    struct walk walk = { .tree.at_ms = clock_steady_ms(), .exempt = exempt };
    struct process_tree *tree = &walk.tree;
    pid_t self = getpid();
    if (!expect_children(&walk, NULL, self, self)) {
        walk.everyone = processes_list(&tree->arena);
        expect_children(&walk, NULL, self, self);
    }
    reverse_from(&walk, 0);
    while (walk.waiting.count) {
        struct tree_process entry = walk.waiting.items[--walk.waiting.count];
        /* The CPU clock is read first, so that whatever the process does during the walk shows in the next
         * check. */
        entry.own_cpu_ns = read_cpu_ns(entry.process.pid);
        size_t first_child = walk.waiting.count;
        if (entry.own_cpu_ns == UINT64_MAX || !processes_read(entry.process.pid, &entry.process))
            continue;
        add_threads(&walk, &entry);
        reverse_from(&walk, first_child);
        arena_push(&tree->arena, &tree->processes, entry);
    }
    if (tree->threads.count) {
        size_t size = sizeof *tree->threads.items;
        tree->threads_by_id = arena_copy(&tree->arena, tree->threads.items, tree->threads.count * size);
        qsort(tree->threads_by_id, tree->threads.count, size, compare_threads);
    }
    return walk.tree;
}

bool process_tree_has_others(const u32_vector *exempt)
{
    CLEANUP(process_tree_free) struct process_tree tree = process_tree_take(exempt);
    vector_each (entry, &tree.processes) {
        if (!entry->is_exempt)
            return true;
    }
    return false;
}

bool process_tree_still_holds(const struct process_tree *tree)
{
    vector_each (entry, &tree->processes) {
        if (entry->process.state == 'R' || read_cpu_ns(entry->process.pid) != entry->own_cpu_ns)
            return false;
    }
    return true;
}

const struct tree_thread *process_tree_find_thread(const struct process_tree *tree, pid_t id)
{
    if (!tree->threads.count)
        return NULL;
    return bsearch(&(struct tree_thread){ id }, tree->threads_by_id, tree->threads.count,
                   sizeof *tree->threads_by_id, compare_threads);
}

void process_tree_free(struct process_tree *tree)
{
    arena_free(&tree->arena);
    *tree = (struct process_tree){ 0 };
}
