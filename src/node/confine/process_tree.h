/* process_tree.h: the descendants of this process and their threads, at one moment. A zeroed process tree is
 * empty. */
#pragma once

#include "node/common/processes.h"

struct io_counts {
    uint64_t read_bytes, write_bytes, disk_read_bytes, disk_write_bytes;
};

struct tree_process {
    struct process process;
    uint32_t depth;
    pid_t ancestor; /* The child of this process that it comes from, or is. */
    bool is_exempt;
    uint64_t own_cpu_ns;
    size_t first_thread, thread_count;
};

struct tree_thread {
    pid_t id;
    uint64_t run_ns, wait_ns; /* 0 for an exempt one. */
};

struct process_tree {
    struct arena arena;
    int64_t at_ms;
    VECTOR(struct tree_process) processes; /* Each before its children. */
    VECTOR(struct tree_thread) threads;
    struct tree_thread *threads_by_id;
};

/* The children in `exempt` and their descendants are listed too, and marked. */
struct process_tree process_tree_take(const u32_vector *exempt);
/* Whether no process has run or ended since, in which case nothing else can have changed. It reads no file.
 */
bool process_tree_still_holds(const struct process_tree *tree);
const struct tree_thread *process_tree_find_thread(const struct process_tree *tree, pid_t id); /* Or NULL. */
void process_tree_free(struct process_tree *tree);

/* These two serve for a zombie too. */
struct tree_thread process_tree_read_thread(pid_t pid, pid_t thread);
/* From a process's `io` file, which takes in the children that it has reaped. Returns the size of the text.
 */
uint64_t process_tree_read_io(int fd, struct io_counts *counts);
/* A process's memory without file cache. With `divides_shared_pages`, a page that several have is divided
 * among them, which costs a walk of its page tables. */
uint64_t process_tree_read_own_bytes(const struct process *process, bool divides_shared_pages);
