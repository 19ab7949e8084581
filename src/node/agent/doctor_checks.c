#include "node/agent/doctor_checks.h"

#include "base/size.h"
#include "base/text.h"
#include "node/agent/node_gpus.h"
#include "node/confine/cgroup_home.h"
#include "node/confine/logind.h"

#include <unistd.h>

static const char *cure_for(enum cgroup_obstacle obstacle)
{
    switch (obstacle) {
    case OBSTACLE_NONE:
        break;
    case OBSTACLE_SETTING:
        return "Unset ROTA_CGROUPS, and restart the agent.";
    case OBSTACLE_NOT_MOUNTED:
        return "Run the agent as root, or boot with systemd.unified_cgroup_hierarchy=1. In a container, make "
               "/sys/fs/cgroup writable.";
    case OBSTACLE_NOT_OURS:
        return geteuid()
                   ? "Give rota a cgroup of its own. That takes `loginctl enable-linger`, which an admin may "
                     "have to run for "
                     "you. Then `rota down`, and `systemd-run --user --scope -p Delegate=yes rota up`."
                   : "Give rota a cgroup of its own: `rota down`, then `systemd-run --scope -p Delegate=yes "
                     "rota up`. In a container, make /sys/fs/cgroup writable and `rota supervise` its "
                     "command.";
    case OBSTACLE_NO_CONTROLLER:
        return "Have the memory controller delegated: as root, `systemctl edit user@.service` and add "
               "Delegate=cpu cpuset io memory pids under [Service].";
    }
    return NULL;
}

static struct machine_check check_memory(struct arena *arena, const struct cgroup_home *home)
{
    const struct cgroup_paths *paths = &home->paths;
    if (paths->unified_memory || paths->memory)
        return (struct machine_check){
            "Memory", arena_printf(arena, "cgroup %s limits and measures it, below %s",
                                   paths->memory ? "v1" : "v2", text_or(paths->memory, paths->unified))
        };
    return (struct machine_check){
        "Memory", "no cgroup: it is sampled, so a job can pass its limit briefly before it is killed",
        cure_for(home->obstacle)
    };
}

static struct machine_check check_processes(const struct cgroup_paths *paths)
{
    return (struct machine_check){ "Processes", paths->unified
                                                    ? "cgroup v2 freezes, kills and times them"
                                                    : "followed through /proc, and suspended with SIGSTOP" };
}

static struct machine_check check_binding(const struct cgroup_paths *paths)
{
    return (struct machine_check){ "Binding", paths->unified_cpuset ? "by cpuset, which a job cannot leave"
                                                                    : "by affinity, which a job can change" };
}

static struct machine_check check_gpus(struct arena *arena, const struct cgroup_paths *paths)
{
    const struct found_gpus *gpus = node_gpus();
    if (gpus->nvidia_failure)
        return (
            struct machine_check){ "GPUs", arena_strdup(arena, gpus->nvidia_failure),
                                   "Mend the driver until `nvidia-smi -L` lists a GPU or a MIG instance." };
    if (!gpus->list.count && access("/dev/nvidiactl", F_OK) == 0)
        return (struct machine_check){ "GPUs",
                                       "there is an NVIDIA driver, but NVML finds no GPU or is missing",
                                       "Install the driver's libnvidia-ml.so.1, and restart the agent." };
    gpu_vector offered = { 0 };
    vector_each (found, &gpus->list) {
        if (!found->gpu.is_withheld)
            arena_push(arena, &offered, found->gpu);
    }
    AUTO_BUFFER struct buffer text = { 0 };
    size_t alike = 0;
    vector_each (gpu, &offered) {
        alike++;
        if (gpu + 1 < offered.items + offered.count && text_equal(gpu->model, gpu[1].model))
            continue;
        buffer_separate(&text, ", ");
        buffer_printf(&text, "%zu x %s", alike, gpu->model);
        if (gpu->memory_bytes)
            buffer_printf(&text, " (%.0f GiB)", (double)gpu->memory_bytes / GIB);
        alike = 0;
    }
    if (!text.size)
        return (struct machine_check){ "GPUs", "none found" };
    buffer_add(&text,
               paths->unified_devices || paths->devices
                   ? "; a job cannot open those of others"
                   : "; only environment variables keep jobs apart, since more takes root and a cgroup");
    return (struct machine_check){ "GPUs", arena_strdup(arena, text.data) };
}

machine_check_vector doctor_checks_run(struct arena *arena)
{
    const struct cgroup_home *home = cgroup_home();
    machine_check_vector checks = { 0 };
    arena_push(arena, &checks, check_memory(arena, home));
    arena_push(arena, &checks, check_processes(&home->paths));
    arena_push(arena, &checks, check_binding(&home->paths));
    arena_push(arena, &checks, check_gpus(arena, &home->paths));
    logind_check(arena, &checks);
    return checks;
}
