#include "node/processes.h"

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "model/limits.h"
#include "os/clock.h"
#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NEWEST_COUNT = 8
};

struct process {
    pid_t pid, parent, group, session;
    bool ended;
    bool chosen;
};

typedef VECTOR(struct process) process_vector;

static bool read_process(uint32_t pid, struct process *process)
{
    char line[256];
    AUTO_CLOSE int fd = open(short_text_printf("/proc/%u/stat", pid).text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, line, sizeof line - 1);
    if (size <= 0)
        return false;
    line[size] = '\0';
    /* "PID (NAME) STATE PARENT GROUP SESSION ...", where the name may hold anything. */
    char *at = strrchr(line, ')');
    if (!at || strlen(at) < 4)
        return false;
    *process = (struct process){ .pid = (pid_t)pid, .ended = at[2] == 'Z' || at[2] == 'X' };
    process->parent = (pid_t)strtol(at + 3, &at, 10);
    process->group = (pid_t)strtol(at, &at, 10);
    process->session = (pid_t)strtol(at, &at, 10);
    return true;
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

/* In the order of their ids. */
static process_vector list_processes(struct arena *arena)
{
    process_vector all = { 0 };
    DIR *folder = opendir("/proc");
    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint32_t pid;
        struct process process;
        if (number_parse_u32(entry->d_name, &pid) && read_process(pid, &process))
            arena_push(arena, &all, process);
    }
    closedir(folder);
    vector_sort(&all, compare_pids);
    return all;
}

static void choose_descendants(process_vector *all)
{
    /* Parents mostly have the lower ids, so this takes two passes. */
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

static bool is_spared(pid_t pid, const u32_vector *spared)
{
    vector_each (each, spared) {
        if ((pid_t)*each == pid)
            return true;
    }
    return false;
}

static bool is_descendant(uint32_t pid, const u32_vector *spared)
{
    struct process process = { .parent = (pid_t)pid };
    for (int depth = 0; depth < NEWEST_COUNT && read_process((uint32_t)process.parent, &process); depth++) {
        if (process.parent == getpid())
            return !is_spared(process.pid, spared);
    }
    return false;
}

/* A process that forks, changes its group and exits, over and over, has moved on before a list of all
 * processes is complete. But it is always among the newest. */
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

void processes_signal_descendants(int signal, pid_t first_group)
{
    processes_signal_all_but(&(u32_vector){ 0 }, signal, first_group);
}

void processes_signal_all_but(const u32_vector *spared, int signal, pid_t first_group)
{
    if (signal == SIGKILL)
        kill_newest_descendants(spared);
    AUTO_ARENA struct arena arena = { 0 };
    process_vector all = list_processes(&arena);
    pid_t self = getpid();
    vector_each (process, &all)
        process->chosen = process->parent == self && !is_spared(process->pid, spared);
    choose_descendants(&all);
    if (first_group)
        kill(-first_group, signal);
    signal_chosen(&all, signal, first_group);
}

static bool has_mark(pid_t pid, const char *mark)
{
    AUTO_BUFFER struct buffer environment = { 0 };
    struct error ignored;
    file_read(short_text_printf("/proc/%d/environ", pid).text, 2 * LIMIT_ENVIRONMENT_BYTES, &environment,
              &ignored);
    return environment.size && memmem(environment.data, environment.size, mark, strlen(mark) + 1);
}

bool processes_kill_strays(const char *mark, pid_t session)
{
    AUTO_ARENA struct arena arena = { 0 };
    process_vector all = list_processes(&arena);
    vector_each (process, &all)
        process->chosen = (session && process->session == session) || has_mark(process->pid, mark);
    choose_descendants(&all);
    signal_chosen(&all, SIGKILL, 0);
    vector_each (process, &all) {
        if (process->chosen && !process->ended)
            return true;
    }
    return false;
}

bool processes_await(pid_t child, int64_t patience_ms)
{
    int64_t start_ms = clock_steady_ms();
    while (waitpid(child, NULL, WNOHANG) == 0) {
        int64_t waited_ms = clock_steady_ms() - start_ms;
        if (waited_ms >= patience_ms) {
            kill(-child, SIGKILL);
            return false;
        }
        clock_pause_ms(1 + waited_ms / 16);
    }
    return true;
}
