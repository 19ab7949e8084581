#include "node/confine/outsiders.h"

#include "node/common/kernel_file.h"
#include "node/confine/confinement.h"

#include <fcntl.h>
#include <signal.h>

static string_vector process_lists(const struct confinement *job, struct arena *arena)
{
    const char *groups[] = { job->group.paths.unified, job->group.paths.memory, job->group.paths.devices };
    string_vector lists = { 0 };
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (groups[i])
            arena_push(arena, &lists, arena_printf(arena, "%s/cgroup.procs", groups[i]));
    }
    return lists;
}

/* A group that was completed later would take in only the shepherd's descendants. */
void outsiders_expect(struct confinement *job)
{
    job->has_outsiders = true;
    cgroup_complete(&job->group);
}

bool outsiders_adopt(const struct confinement *job, pid_t process, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector lists = process_lists(job, &arena);
    vector_each (list, &lists) {
        if (!kernel_file_write(AT_FDCWD, *list, short_text_printf("%d", process).text))
            return error_errno(err, "cannot write to %s", *list);
    }
    if (job->cpus.count && !job->plan->simulated)
        thread_set_bind(process, &job->shared->threads);
    return true;
}

bool outsiders_kill(const struct confinement *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector lists = process_lists(job, &arena);
    bool found = false;
    vector_each (list, &lists) {
        struct kernel_text pids;
        kernel_file_read(AT_FDCWD, *list, &pids);
        const char *at = pids.text;
        for (uint64_t pid; number_scan(&at, INT32_MAX, &pid) && *at++ == '\n';)
            found |= pid && kill((pid_t)pid, SIGKILL) == 0;
    }
    return found;
}
