#include "node/confine/oom.h"

#include "base/size.h"
#include "os/clock.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A kill is counted just before its victim gets the signal, so a step that cannot find the victim among
     * its own processes keeps looking for this long. */
    VICTIM_WAIT_MS = 250,
};

uint32_t oom_count_job_kills(const struct oom_watch *watch)
{
    return watch->shared->kills + (watch->group->memory_path ? cgroup_read_oom_kills(watch->group) : 0);
}

static struct killed_process killed_process_of(const struct process *process)
{
    struct killed_process killed = { process->pid, .rss_bytes = process->rss_bytes };
    memcpy(killed.name, process->name, sizeof killed.name);
    return killed;
}

static const struct tree_process *find_process(const struct process_tree *tree, pid_t pid)
{
    vector_each (entry, &tree->processes) {
        if (entry->process.pid == pid)
            return entry;
    }
    return NULL;
}

void oom_note_tree(struct oom_watch *watch, const struct process_tree *tree)
{
    vector_each (entry, &tree->processes) {
        if (entry->process.is_being_killed && !watch->killed.pid)
            watch->killed = killed_process_of(&entry->process);
    }
}

void oom_note_killed(struct oom_watch *watch, const struct process_tree *tree, pid_t child)
{
    struct process zombie;
    if (!processes_read(child, &zombie))
        return;
    const struct tree_process *entry = find_process(tree, child);
    zombie.rss_bytes = entry ? entry->process.rss_bytes : 0;
    watch->killed = killed_process_of(&zombie);
}

/* The kernel writes "oom-kill:...,oom_memcg=/PATH,task_memcg=/PATH,task=NAME,pid=12,uid=0", and then "Killed
 * process 12 (NAME) total-vm:1kB, anon-rss:2kB, ...". The first path names the group that ran out of memory.
 * If the whole machine ran out, "global_oom" stands in place of that path. */
void oom_read_log_record(const char *record, const char *group_name, struct killed_process *found)
{
    const char *group = strstr(text_or(strstr(record, ",task_memcg="), ""), group_name);
    const char *name = group && strchr(",/", group[strlen(group_name)]) ? strstr(group, ",task=") : NULL;
    const char *pid = name ? strstr(name, ",pid=") : NULL;
    if (pid) {
        name += strlen(",task=");
        *found = (struct killed_process){ (pid_t)strtol(pid + strlen(",pid="), NULL, 10) };
        snprintf(found->name, sizeof found->name, "%.*s", (int)(pid - name), name);
        if (strstr(text_or(strstr(record, ",oom_memcg="), group), group_name) == group)
            found->limit.kind = MEMORY_LIMIT_MACHINE;
    }
    const char *size = strstr(record, "anon-rss:");
    if (size && strstr(record, short_text_printf("Killed process %d (", found->pid).text))
        found->rss_bytes = strtoull(size + strlen("anon-rss:"), NULL, 10) * KIB;
}

struct log_search {
    const struct oom_watch *watch;
    const struct process_tree *tree;
    struct killed_process found;
};

static void seek_by_group(struct log_search *search, const char *record)
{
    oom_read_log_record(record, search->watch->group->name, &search->found);
}

static void match_process(struct log_search *search, const char *record, struct killed_process process)
{
    if (strstr(record, short_text_printf("Killed process %d (%s)", process.pid, process.name).text))
        search->found = process;
}

static void seek_by_process(struct log_search *search, const char *record)
{
    if (!strstr(record, "Killed process "))
        return;
    match_process(search, record, search->watch->killed);
    vector_each (entry, &search->tree->processes)
        match_process(search, record, killed_process_of(&entry->process));
}

/* Usually only root may read the kernel's log, and the kernel leaves reports out when many come at once. */
static struct killed_process search_kernel_log(struct log_search search,
                                               void (*seek)(struct log_search *search, const char *record))
{
    AUTO_CLOSE int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char record[8192];
    /* EPIPE means that older records were overwritten meanwhile. */
    for (ssize_t size;
         fd >= 0 && ((size = read(fd, record, sizeof record - 1)) > 0 || (size && errno == EPIPE));) {
        record[MAX(size, 0)] = '\0';
        seek(&search, record);
    }
    return search.found;
}

static void count_kill(struct shared_state *shared, struct killed_process victim, struct memory_limit limit)
{
    victim.limit = limit;
    shared->last_kill = victim;
    shared->kills++;
}

static bool has_likely_victim(const struct oom_watch *watch, const struct process_tree *tree)
{
    vector_each (entry, &tree->processes) {
        if (entry->process.rss_bytes >= MIN_REPORTED_MEMORY_BYTES)
            return true;
    }
    return watch->killed.pid;
}

/* With no cgroup to count the kernel's kills, only the kernel's log can tell such a kill from any other
 * SIGKILL. */
static void count_kernel_kill(struct oom_watch *watch, const struct process_tree *tree)
{
    AUTO_BUFFER struct buffer counters = { 0 };
    file_read("/proc/vmstat", MIB, &counters, &(struct error){ 0 });
    const char *line = strstr(buffer_text(&counters), "\noom_kill ");
    uint64_t before = watch->machine_kills;
    watch->machine_kills = line ? strtoull(line + strlen("\noom_kill "), NULL, 10) : 0;
    if (watch->machine_kills == before)
        return;
    struct killed_process victim = search_kernel_log((struct log_search){ watch, tree }, seek_by_process);
    if (victim.pid && victim.pid != watch->shared->last_kill.pid)
        count_kill(watch->shared, victim, (struct memory_limit){ MEMORY_LIMIT_MACHINE });
}

/* Guesses the victim. The kernel kills the largest process, so this function returns the largest that has
 * gone. */
static struct killed_process largest_gone(const struct process_tree *tree)
{
    struct killed_process largest = { 0 };
    vector_each (entry, &tree->processes) {
        struct process now;
        if (entry->process.rss_bytes > largest.rss_bytes &&
            (!processes_read(entry->process.pid, &now) || now.is_being_killed || !now.rss_bytes))
            largest = killed_process_of(&entry->process);
    }
    return largest;
}

static bool is_in_step(const struct oom_watch *watch, const struct process_tree *tree, pid_t pid)
{
    return pid == watch->killed.pid || find_process(tree, pid);
}

/* Finds the victim of a kill that the job's cgroup has counted. The victim's pid is 0 if the kernel's log
 * does not name it. */
static struct killed_process find_kernel_victim(const struct oom_watch *watch,
                                                const struct process_tree *tree)
{
    struct killed_process victim = search_kernel_log((struct log_search){ watch, tree }, seek_by_group);
    bool is_own = victim.limit.kind != MEMORY_LIMIT_MACHINE && cgroup_has_reached_limit(watch->group);
    victim.limit = is_own ? watch->shared->kernel_limit : (struct memory_limit){ MEMORY_LIMIT_MACHINE };
    return victim;
}

void oom_look(struct oom_watch *watch, const struct process_tree *tree)
{
    if (!watch->group->memory_path && has_likely_victim(watch, tree))
        count_kernel_kill(watch, tree);
    uint32_t before = watch->job_kills;
    if (watch->unplaced_kills && clock_steady_ms() - watch->counted_ms < VICTIM_WAIT_MS)
        before -= watch->unplaced_kills;
    uint32_t counted = oom_count_job_kills(watch);
    if (counted > watch->job_kills)
        watch->counted_ms = clock_steady_ms();
    watch->job_kills = counted;
    watch->unplaced_kills = 0;
    if (watch->job_kills > before) {
        const struct cgroup *group = watch->group;
        struct killed_process victim =
            watch->shared->kills ? watch->shared->last_kill : find_kernel_victim(watch, tree);
        struct memory_limit cause = victim.limit;
        if (!victim.pid)
            victim = watch->killed.pid ? watch->killed : largest_gone(tree);
        if (!group->is_step || (victim.pid && is_in_step(watch, tree, victim.pid))) {
            if (!watch->kills)
                watch->cause = cause;
            watch->kills += watch->job_kills - before;
            if (!watch->victim.pid)
                watch->victim = victim;
        } else {
            watch->unplaced_kills = watch->job_kills - before;
        }
    }
    watch->killed = (struct killed_process){ 0 };
}

bool oom_is_over_limit(const struct oom_watch *watch, const struct meter *meter)
{
    return watch->limit.bytes && meter->memory_bytes > watch->limit.bytes;
}

void oom_enforce(struct oom_watch *watch, const struct meter *meter)
{
    if (!oom_is_over_limit(watch, meter))
        return;
    const struct process *largest = NULL;
    vector_each (entry, &meter->tree.processes) {
        const struct process *process = &entry->process;
        if (process->is_being_killed && process->rss_bytes)
            return; /* The dying process may free enough memory. */
        if ((entry->depth || !entry->is_exempt) && (!largest || process->rss_bytes > largest->rss_bytes))
            largest = process;
    }
    if (!largest)
        return;
    count_kill(watch->shared, killed_process_of(largest), watch->limit);
    kill(largest->pid, SIGKILL);
}
