#include "node/agent/node_cpus.h"

#include "node/confine/cores.h"
#include "os/files.h"

#include <fcntl.h>
#include <sys/file.h>

bool node_cpus_are_own(const struct topology *topology, uint32_t count, enum tenancy tenancy)
{
    struct thread_set threads = cores_threads(&topology->cores);
    /* A quota limits the time on any of the CPUs, and does not say which CPUs are the node's. */
    if (topology->quota_cpus < thread_set_count(&threads))
        return false;
    if (tenancy == TENANCY_DEDICATED)
        return true;
    return count >= topology->cores.count && (tenancy != TENANCY_SHARED || topology->is_part_of_machine);
}

/* Each hardware thread is one byte of the lock file. The kernel releases the locks when their holder dies. */
static bool lock_threads(int fd, const struct cpu_unit *cpu, short type)
{
    vector_each (thread, &cpu->threads) {
        if (fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = type, .l_start = *thread, .l_len = 1 }) < 0)
            return false;
    }
    return true;
}

cpu_unit_vector node_cpus_take(struct arena *arena, const struct spool *spool, const cpu_unit_vector *cores,
                               uint32_t count, int *fd)
{
    cpu_unit_vector all = count > cores->count ? cores_split(arena, cores) : *cores, taken = { 0 };
    if (count > all.count)
        return taken;
    *fd = open(arena_printf(arena, "%s/../cpus.lock", spool->path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    flock(*fd, LOCK_EX); /* Agents start together, and would otherwise take alternate cores. */
    vector_each (cpu, &all) {
        if (taken.count < count && lock_threads(*fd, cpu, F_WRLCK))
            arena_push(arena, &taken, *cpu);
        else
            lock_threads(*fd, cpu, F_UNLCK);
    }
    flock(*fd, LOCK_UN);
    if (taken.count == count)
        return taken;
    fd_close(fd);
    return (cpu_unit_vector){ 0 };
}
