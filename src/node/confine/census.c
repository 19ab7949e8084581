#include "node/confine/census.h"

#include "base/size.h"
#include "node/confine/kernel_file.h"
#include "os/clock.h"
#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct walk {
    struct census census;
    const u32_vector *exempt;
    VECTOR(struct member) waiting; /* A stack. */
    process_vector everyone;       /* Only for a kernel that does not list children. */
};

/* UINT64_MAX once it is gone. */
static uint64_t read_cpu_ns(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return UINT64_MAX;
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

struct member_thread census_read_thread(pid_t pid, pid_t thread)
{
    struct kernel_text line;
    kernel_file_read(AT_FDCWD, short_text_printf("/proc/%d/task/%d/schedstat", pid, thread).text, &line);
    char *rest;
    uint64_t run_ns = strtoull(line.text, &rest, 10);
    return (struct member_thread){ thread, run_ns, strtoull(rest, NULL, 10) };
}

uint64_t census_read_io(int fd, struct io_counts *counts)
{
    struct kernel_text io;
    uint64_t size = kernel_file_reread(fd, &io);
    *counts =
        (struct io_counts){ kernel_text_value(&io, "rchar:"), kernel_text_value(&io, "wchar:"),
                            kernel_text_value(&io, "read_bytes:"), kernel_text_value(&io, "write_bytes:") };
    return size;
}

uint64_t census_read_own_bytes(const struct process *process, bool alloc)
{
    struct kernel_text file;
    if (alloc &&
        kernel_file_read(AT_FDCWD, short_text_printf("/proc/%d/smaps_rollup", process->pid).text, &file) &&
        strstr(file.text, "Pss_Anon:"))
        return (kernel_text_value(&file, "Pss_Anon:") + kernel_text_value(&file, "Pss_Shmem:")) * KIB;
    kernel_file_read(AT_FDCWD, short_text_printf("/proc/%d/status", process->pid).text, &file);
    return (kernel_text_value(&file, "RssAnon:") + kernel_text_value(&file, "RssShmem:")) * KIB;
}

/* `parent` is NULL for a child of this process. */
static void expect(struct walk *walk, const struct member *parent, pid_t pid)
{
    struct member member = { .process.pid = pid, .ancestor = pid };
    vector_each (exempt, walk->exempt)
        member.is_exempt |= (pid_t)*exempt == pid;
    if (parent)
        member = (struct member){ .process.pid = pid,
                                  .depth = parent->depth + 1,
                                  .ancestor = parent->ancestor,
                                  .is_exempt = parent->is_exempt };
    arena_push(&walk->census.arena, &walk->waiting, member);
}

static bool expect_children(struct walk *walk, const struct member *parent, pid_t pid, pid_t thread)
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

static void add_thread(struct walk *walk, struct member *member, pid_t id)
{
    pid_t pid = member->process.pid;
    arena_push(&walk->census.arena, &walk->census.threads,
               member->is_exempt ? (struct member_thread){ id } : census_read_thread(pid, id));
    member->thread_count++;
    expect_children(walk, member, pid, id);
}

static void add_threads(struct walk *walk, struct member *member)
{
    member->first_thread = walk->census.threads.count;
    DIR *folder = member->process.threads > 1
                      ? opendir(short_text_printf("/proc/%d/task", member->process.pid).text)
                      : NULL;
    if (!folder) {
        add_thread(walk, member, member->process.pid);
        return;
    }
    uint32_t id;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (number_parse_u32(entry->d_name, &id))
            add_thread(walk, member, (pid_t)id);
    }
    closedir(folder);
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const struct member_thread *)a)->id, ((const struct member_thread *)b)->id);
}

/* So that the stack gives brothers back oldest first. */
static void reverse_from(struct walk *walk, size_t first)
{
    for (size_t end = walk->waiting.count; first + 1 < end; first++, end--) {
        struct member swapped = walk->waiting.items[first];
        walk->waiting.items[first] = walk->waiting.items[end - 1];
        walk->waiting.items[end - 1] = swapped;
    }
}

struct census census_take(const u32_vector *exempt)
{
    struct walk walk = { .census.at_ms = clock_steady_ms(), .exempt = exempt };
    struct census *census = &walk.census;
    pid_t self = getpid();
    if (!expect_children(&walk, NULL, self, self)) {
        walk.everyone = processes_list(&census->arena);
        expect_children(&walk, NULL, self, self);
    }
    reverse_from(&walk, 0);
    while (walk.waiting.count) {
        struct member member = walk.waiting.items[--walk.waiting.count];
        /* The clock comes first, so that whatever it does during the walk shows in the next check. */
        member.own_cpu_ns = read_cpu_ns(member.process.pid);
        size_t first_child = walk.waiting.count;
        if (member.own_cpu_ns == UINT64_MAX || !processes_read(member.process.pid, &member.process))
            continue;
        add_threads(&walk, &member);
        reverse_from(&walk, first_child);
        arena_push(&census->arena, &census->members, member);
    }
    if (census->threads.count) {
        size_t size = sizeof *census->threads.items;
        census->threads_by_id =
            arena_copy(&census->arena, census->threads.items, census->threads.count * size);
        qsort(census->threads_by_id, census->threads.count, size, compare_threads);
    }
    return walk.census;
}

bool census_still_holds(const struct census *census)
{
    vector_each (member, &census->members) {
        if (member->process.state == 'R' || read_cpu_ns(member->process.pid) != member->own_cpu_ns)
            return false;
    }
    return true;
}

const struct member_thread *census_find_thread(const struct census *census, pid_t id)
{
    if (!census->threads.count)
        return NULL;
    return bsearch(&(struct member_thread){ id }, census->threads_by_id, census->threads.count,
                   sizeof *census->threads_by_id, compare_threads);
}

void census_free(struct census *census)
{
    arena_free(&census->arena);
    *census = (struct census){ 0 };
}
