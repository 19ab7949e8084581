#include "node/common/processes.h"

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "model/limits.h"
#include "node/common/kernel_file.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/spawn.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    NEWEST_COUNT = 8
};

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
    STAT_PARENT = 4,
    STAT_GROUP,
    STAT_SESSION,
    STAT_MAJOR_FAULTS = 12,
    STAT_CHILD_MAJOR_FAULTS,
    STAT_USER_TICKS,
    STAT_SYSTEM_TICKS,
    STAT_CHILD_USER_TICKS,
    STAT_CHILD_SYSTEM_TICKS,
    STAT_THREADS = 20,
    STAT_VM_BYTES = 23,
    STAT_RSS_PAGES,
    STAT_PENDING_SIGNALS = 31,
    STAT_IGNORED_SIGNALS = 33,
    STAT_CAUGHT_SIGNALS,
    STAT_LAST_CPU = 39,
    STAT_EXIT_STATUS = 52,
};

static bool read_stat(const char *path, struct process *process)
{
    struct kernel_text line;
    kernel_file_read(AT_FDCWD, path, &line);
    /* The line reads "PID (NAME) STATE PARENT GROUP SESSION ...", and the name may hold any character. */
    char *name = strchr(line.text, '('), *at = strrchr(line.text, ')');
    if (!name || !at || strlen(at) < 4)
        return false;
    uint64_t fields[STAT_EXIT_STATUS + 1] = { 0 }, tick_us = 1000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    char *next = at + 3;
    for (size_t i = STAT_PARENT; i < COUNT_OF(fields); i++)
        fields[i] = strtoull(next, &next, 10);
    *process = (struct process){
        .pid = (pid_t)strtol(line.text, NULL, 10),
        .parent = (pid_t)fields[STAT_PARENT],
        .group = (pid_t)fields[STAT_GROUP],
        .session = (pid_t)fields[STAT_SESSION],
        .state = at[2],
        .is_being_killed =
            fields[STAT_PENDING_SIGNALS] >> (SIGKILL - 1) & 1 || fields[STAT_EXIT_STATUS] == SIGKILL,
        .ignored_signals = fields[STAT_IGNORED_SIGNALS],
        .caught_signals = fields[STAT_CAUGHT_SIGNALS],
        .threads = (uint32_t)fields[STAT_THREADS],
        .last_cpu = (uint32_t)fields[STAT_LAST_CPU],
        .user_us = (fields[STAT_USER_TICKS] + fields[STAT_CHILD_USER_TICKS]) * tick_us,
        .system_us = (fields[STAT_SYSTEM_TICKS] + fields[STAT_CHILD_SYSTEM_TICKS]) * tick_us,
        .major_faults = fields[STAT_MAJOR_FAULTS] + fields[STAT_CHILD_MAJOR_FAULTS],
        .rss_bytes = fields[STAT_RSS_PAGES] * (uint64_t)getpagesize(),
        .vm_bytes = fields[STAT_VM_BYTES],
    };
    memcpy(process->name, name + 1, MIN((size_t)(at - name - 1), sizeof process->name - 1));
    return true;
}

bool process_catches(const struct process *process, int signal)
{
    return process->caught_signals >> (signal - 1) & 1;
}

bool process_ignores(const struct process *process, int signal)
{
    return process->ignored_signals >> (signal - 1) & 1;
}

bool processes_read(pid_t pid, struct process *process)
{
    return read_stat(short_text_printf("/proc/%d/stat", pid).text, process);
}

bool processes_read_thread(pid_t pid, pid_t thread, struct process *process)
{
    return read_stat(short_text_printf("/proc/%d/task/%d/stat", pid, thread).text, process);
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

process_vector processes_list(struct arena *arena)
{
    process_vector all = { 0 };
    DIR *folder = opendir("/proc");
    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint32_t pid;
        struct process process;
        if (number_parse_u32(entry->d_name, &pid) && processes_read((pid_t)pid, &process))
            arena_push(arena, &all, process);
    }
    closedir(folder);
    vector_sort(&all, compare_pids);
    return all;
}

static void choose_descendants(process_vector *all)
{
    /* A parent usually has a lower id than its children, so the loop usually ends after two passes. */
    for (bool grew = true; grew;) {
        grew = false;
        vector_each (process, all) {
            const struct process *parent = bsearch(&(struct process){ .pid = process->parent }, all->items,
                                                   all->count, sizeof *parent, compare_pids);
            if (!process->chosen && parent && parent->chosen)
                process->chosen = grew = true;
        }
    }
}

/* Whole groups are signalled, because the kernel then includes children forked since the list was made. */
static void signal_chosen(const process_vector *all, int signal, pid_t done_group)
{
    struct map done = { 0 };
    pid_t own_group = getpgrp();
    vector_each (process, all) {
        if (!process->chosen || process->group == done_group || map_get_id(&done, process->group))
            continue;
        if (process->group > 1 && process->group != own_group) {
            kill(-process->group, signal);
            map_put_id(&done, process->group, process);
        } else if (process->pid != getpid()) {
            kill(process->pid, signal);
        }
    }
    map_free(&done, NULL);
}

static bool is_descendant(uint32_t pid, const u32_vector *spared)
{
    struct process process = { .parent = (pid_t)pid };
    for (int depth = 0; depth < NEWEST_COUNT && processes_read(process.parent, &process); depth++) {
        if (process.parent == getpid())
            return !u32s_contain(spared, (uint32_t)process.pid);
    }
    return false;
}

/* A process that forks, changes its group and exits, over and over, has a new id before a list of all
 * processes is complete. Such a process is always among the newest, so the newest ids are tried directly. */
static void kill_newest_descendants(const u32_vector *spared)
{
    AUTO_BUFFER struct buffer load = { 0 };
    struct error ignored;
    file_read("/proc/loadavg", KIB, &load, &ignored);
    const char *last_word = text_or(strrchr(buffer_text(&load), ' '), "");
    long newest = strtol(last_word, NULL, 10);
    for (long pid = newest; pid > MAX(newest - NEWEST_COUNT, 1); pid--) {
        if (is_descendant((uint32_t)pid, spared)) {
            kill((pid_t)pid, SIGKILL);
            kill((pid_t)-pid, SIGKILL);
        }
    }
}

void processes_signal_all_but(const u32_vector *spared, int signal, pid_t first_group)
{
    if (signal == SIGKILL)
        kill_newest_descendants(spared);
    AUTO_ARENA struct arena arena = { 0 };
    process_vector all = processes_list(&arena);
    pid_t self = getpid();
    vector_each (process, &all)
        process->chosen = process->parent == self && !u32s_contain(spared, (uint32_t)process->pid);
    choose_descendants(&all);
    if (first_group)
        kill(-first_group, signal);
    signal_chosen(&all, signal, first_group);
}

static bool has_bytes(pid_t pid, const char *file, const char *bytes, size_t size)
{
    AUTO_BUFFER struct buffer strings = { 0 };
    struct error ignored;
    file_read(short_text_printf("/proc/%d/%s", pid, file).text, 2 * LIMIT_ENVIRONMENT_BYTES, &strings,
              &ignored);
    return strings.size && memmem(strings.data, strings.size, bytes, size);
}

static bool has_string(pid_t pid, const char *file, const char *string)
{
    return has_bytes(pid, file, string, strlen(string) + 1);
}

bool processes_has_variable(pid_t pid, const char *name)
{
    AUTO_FREE char *start = xasprintf("%s=", name);
    return has_bytes(pid, "environ", start, strlen(start));
}

bool processes_has_argument(pid_t pid, const char *argument)
{
    return has_string(pid, "cmdline", argument);
}

bool processes_kill_strays(const char *mark, pid_t session)
{
    AUTO_ARENA struct arena arena = { 0 };
    process_vector all = processes_list(&arena);
    vector_each (process, &all)
        process->chosen =
            (session && process->session == session) || has_string(process->pid, "environ", mark);
    choose_descendants(&all);
    signal_chosen(&all, SIGKILL, 0);
    vector_each (process, &all) {
        if (process->chosen && !strchr("ZX", process->state))
            return true;
    }
    return false;
}

bool processes_await(pid_t child, int64_t timeout_ms, int64_t grace_ms)
{
    if (spawn_await(child, timeout_ms, NULL))
        return true;
    kill(-child, SIGTERM);
    clock_pause_ms(grace_ms); /* The whole grace is waited out, because a grandchild may be cleaning up. */
    kill(-child, SIGKILL);
    return false;
}
