#include "node/confine/gpu_owners.h"

#include "base/text.h"
#include "model/limits.h"
#include "node/common/processes.h"
#include "os/files.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REMEMBERED_MS = 30 * 1000
};

struct gpu_owner {
    uint32_t pid, uid;
    bool is_own, is_absent;
    struct maybe rank, job;
    int64_t first_ms, last_ms; /* When the driver first and last named the process. */
};

/* A shepherd is a subreaper, so every process of its run descends from it. */
static bool is_own(uint32_t pid)
{
    struct process process = { .parent = (pid_t)pid };
    for (pid_t self = getpid(); process.parent > 1 && processes_read(process.parent, &process);) {
        if (process.parent == self)
            return true;
    }
    return false;
}

static struct maybe find_number(const struct buffer *environment, const char *prefix)
{
    for (size_t at = 0; at < environment->size; at += strlen(environment->data + at) + 1) {
        const char *value = text_after(environment->data + at, prefix);
        int64_t number;
        if (value && number_parse_i64(value, &number) && number >= 0)
            return maybe_of(number);
    }
    return (struct maybe){ 0 };
}

static struct gpu_owner look_up(uint32_t pid, int64_t now_ms)
{
    /* A launcher inside a task numbers its own ranks, so its variable comes first. */
    static const char *const rank_prefixes[] = { "RANK=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=",
                                                 "SLURM_PROCID=" };
    struct gpu_owner owner = { pid, UINT32_MAX, is_own(pid), .first_ms = now_ms };
    owner.is_absent = (pid_t)pid <= 0 || (!owner.is_own && kill((pid_t)pid, 0) < 0 && errno == ESRCH);
    struct stat folder;
    if (stat(short_text_printf("/proc/%u", pid).text, &folder) == 0)
        owner.uid = folder.st_uid;
    AUTO_BUFFER struct buffer environment = { 0 };
    file_read(short_text_printf("/proc/%u/environ", pid).text, 2 * LIMIT_ENVIRONMENT_BYTES, &environment,
              &(struct error){ 0 });
    owner.job = find_number(&environment, "SLURM_JOB_ID=");
    for (size_t i = 0; i < COUNT_OF(rank_prefixes) && !owner.rank.set; i++)
        owner.rank = find_number(&environment, rank_prefixes[i]);
    return owner;
}

static void forget_old(struct gpu_owners *owners, int64_t now_ms)
{
    for (size_t i = owners->known.count; i--;) {
        if (now_ms - owners->known.items[i].last_ms > REMEMBERED_MS)
            owners->known.items[i] = owners->known.items[--owners->known.count];
    }
}

static struct gpu_owner *find_owner(struct gpu_owners *owners, uint32_t pid, int64_t now_ms)
{
    vector_each (owner, &owners->known) {
        if (owner->pid == pid)
            return owner;
    }
    vector_push(&owners->known, look_up(pid, now_ms));
    return &owners->known.items[owners->known.count - 1];
}

struct gpu_sighting gpu_owners_sort(struct gpu_owners *owners, const struct gpu_reading *reading)
{
    struct gpu_sighting sighting = { reading };
    uint64_t largest_own_bytes = 0;
    forget_old(owners, reading->listed_ms);
    vector_each (process, &reading->processes) {
        struct gpu_owner *owner = find_owner(owners, process->pid, reading->listed_ms);
        owner->last_ms = reading->listed_ms;
        if (owner->is_own) {
            sighting.own_processes++;
            sighting.own_bytes += process->memory_bytes;
            sighting.own_percent += process->busy_percent;
            sighting.rank = process->memory_bytes >= largest_own_bytes ? owner->rank : sighting.rank;
            largest_own_bytes = MAX(largest_own_bytes, process->memory_bytes);
            continue;
        }
        sighting.other_processes++;
        sighting.other_bytes += process->memory_bytes;
        /* A process that has just ended holds no memory, and is not measured a second time. */
        sighting.has_hidden |=
            owner->is_absent && (process->memory_bytes || reading->busy_ms > owner->first_ms);
        if (process->memory_bytes > sighting.holder.memory_bytes && owner->uid != UINT32_MAX)
            sighting.holder = (struct gpu_holder){ owner->pid, owner->uid, (uint64_t)maybe_or(owner->job, 0),
                                                   process->memory_bytes };
    }
    return sighting;
}

u32_vector gpu_owners_living(struct arena *arena, const struct gpu_reading *reading, uint64_t *bytes)
{
    u32_vector pids = { 0 };
    *bytes = 0;
    vector_each (process, &reading->processes) {
        if (is_own(process->pid)) {
            arena_push(arena, &pids, process->pid);
            *bytes += process->memory_bytes;
        }
    }
    return pids;
}

void gpu_owners_free(struct gpu_owners *owners)
{
    vector_free(&owners->known);
}
