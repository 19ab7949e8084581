/* process_tree.h: lists the descendants of this process, and their threads, at one moment. A zeroed process
 * tree is empty. */
#pragma once

#include "node/common/processes.h"

struct io_counts {
    uint64_t read_bytes, write_bytes, disk_read_bytes, disk_write_bytes;
};

struct tree_process {
    struct process process;
    uint32_t depth;
    pid_t ancestor; /* The child of this process that the entry descends from, or the entry itself. */
    bool is_exempt;
    uint64_t own_cpu_ns;
    size_t first_thread, thread_count;
};

struct tree_thread {
    pid_t id;
    uint64_t run_ns, wait_ns; /* Both are 0 for a thread of an exempt process. */
};

struct process_tree {
    struct arena arena;
    int64_t at_ms;
    VECTOR(struct tree_process) processes; /* Each process comes before its children. */
    VECTOR(struct tree_thread) threads;
    struct tree_thread *threads_by_id;
};

/* The children in `exempt` and their descendants are listed too, and are marked as exempt. */
struct process_tree process_tree_take(const u32_vector *exempt);
/* Whether this process has any descendant besides the children in `exempt` and theirs. */
bool process_tree_has_others(const u32_vector *exempt);
/* Whether no process has run or ended since the tree was taken, in which case nothing else can have changed.
 * This function reads no file. */
bool process_tree_still_holds(const struct process_tree *tree);
/* Returns NULL if the tree has no such thread. */
const struct tree_thread *process_tree_find_thread(const struct process_tree *tree, pid_t id);
void process_tree_free(struct process_tree *tree);

/* These two functions work for a zombie too. */
struct tree_thread process_tree_read_thread(pid_t pid, pid_t thread);
/* Reads a process's `io` file, whose counters include the children that the process has reaped. Returns the
 * size of the text. */
uint64_t process_tree_read_io(int fd, struct io_counts *counts);
/* Returns a process's memory without file cache. With `divides_shared_pages`, a page that several processes
 * map is divided among them, which costs a walk of the page tables. */
uint64_t process_tree_read_own_bytes(const struct process *process, bool divides_shared_pages);
