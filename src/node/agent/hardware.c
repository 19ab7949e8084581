#include "node/agent/hardware.h"

#include "base/size.h"
#include "base/text.h"
#include "node/common/kernel_file.h"
#include "node/confine/cgroup_home.h"
#include "os/files.h"

#include <fcntl.h>
#include <hwloc.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Returns the limit that one cgroup sets, or UINT64_MAX if it sets none. */
typedef uint64_t limit_reader(struct arena *arena, const char *folder);

static struct kernel_text read_setting(struct arena *arena, const char *folder, const char *name)
{
    struct kernel_text setting;
    kernel_file_read(AT_FDCWD, arena_printf(arena, "%s/%s", folder, name), &setting);
    return setting;
}

/* The kernel writes "max" or -1 where there is no limit. */
static uint64_t leading_number(const char *text)
{
    uint64_t number;
    return number_scan(&text, UINT64_MAX, &number) ? number : UINT64_MAX;
}

static uint64_t read_memory_v2(struct arena *arena, const char *folder)
{
    return leading_number(read_setting(arena, folder, "memory.max").text);
}

/* cgroup v1 also reports the limits of the groups above those that a container can see. */
static uint64_t read_memory_v1(struct arena *arena, const char *folder)
{
    struct kernel_text stat = read_setting(arena, folder, "memory.stat");
    uint64_t inherited = kernel_text_value(&stat, "hierarchical_memory_limit");
    uint64_t own = leading_number(read_setting(arena, folder, "memory.limit_in_bytes").text);
    return inherited ? MIN(own, inherited) : own;
}

static uint64_t whole_cpus(uint64_t quota_us, uint64_t period_us)
{
    return quota_us < UINT64_MAX && period_us ? MAX(quota_us / period_us, 1) : UINT64_MAX;
}

/* The file reads "QUOTA PERIOD". */
static uint64_t read_cpus_v2(struct arena *arena, const char *folder)
{
    struct kernel_text both = read_setting(arena, folder, "cpu.max");
    const char *space = strchr(both.text, ' ');
    return whole_cpus(leading_number(both.text), space ? leading_number(space + 1) : 0);
}

static uint64_t read_cpus_v1(struct arena *arena, const char *folder)
{
    return whole_cpus(leading_number(read_setting(arena, folder, "cpu.cfs_quota_us").text),
                      leading_number(read_setting(arena, folder, "cpu.cfs_period_us").text));
}

static uint64_t tightest_above(struct arena *arena, const char *mount, const char *group, limit_reader *read)
{
    uint64_t tightest = UINT64_MAX;
    char *path = arena_strdup(arena, group ? group : "");
    for (char *end = group ? path + strlen(path) : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';
        uint64_t limit = read(arena, arena_printf(arena, "%s%s", mount, path));
        tightest = MIN(tightest, limit);
    }
    return tightest;
}

static uint64_t tightest_limit(const char *root, const char *membership, const char *controller,
                               limit_reader *read_v2, limit_reader *read_v1)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t v2 = tightest_above(&arena, root, cgroup_home_group(&arena, membership, NULL), read_v2);
    uint64_t v1 = tightest_above(&arena, arena_printf(&arena, "%s/%s", root, controller),
                                 cgroup_home_group(&arena, membership, controller), read_v1);
    return MIN(v2, v1);
}

uint64_t hardware_cgroup_memory_bytes(const char *root, const char *membership)
{
    return tightest_limit(root, membership, "memory", read_memory_v2, read_memory_v1);
}

uint64_t hardware_cgroup_cpus(const char *root, const char *membership)
{
    return tightest_limit(root, membership, "cpu", read_cpus_v2, read_cpus_v1);
}

static void apply_cgroup_limits(struct topology *topology)
{
    AUTO_BUFFER struct buffer membership = { 0 };
    struct error ignored;
    file_read("/proc/self/cgroup", MIB, &membership, &ignored);
    uint64_t limit_bytes = hardware_cgroup_memory_bytes(CGROUP_ROOT, buffer_text(&membership));
    topology->memory_bytes = MIN(topology->memory_bytes, limit_bytes);
    topology->quota_cpus = hardware_cgroup_cpus(CGROUP_ROOT, buffer_text(&membership));
}

/* hwloc leaves out the CPUs that a cpuset forbids, but not the CPUs that `taskset` forbids. */
static void restrict_to_affinity(hwloc_topology_t topology)
{
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (allowed && hwloc_topology_is_thissystem(topology) &&
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS) == 0)
        hwloc_topology_restrict(topology, allowed, 0);
    hwloc_bitmap_free(allowed);
}

static uint32_t numa_node_of(hwloc_obj_t thread)
{
    return (uint32_t)MAX(hwloc_bitmap_first(thread->nodeset), 0);
}

/* A machine that shows no cores or sockets is treated as having one socket, and a core for each thread. */
static cpu_unit_vector list_cores(struct arena *arena, hwloc_topology_t topology)
{
    cpu_unit_vector cores = { 0 };
    hwloc_obj_t thread = NULL, last_core = NULL;
    while ((thread = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, thread))) {
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread);
        hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, thread);
        if (!core || core != last_core)
            arena_push(arena, &cores,
                       (struct cpu_unit){ socket ? socket->logical_index : 0, numa_node_of(thread),
                                          (uint32_t)cores.count });
        last_core = core;
        arena_push(arena, &cores.items[cores.count - 1].threads, thread->os_index);
    }
    return cores;
}

bool hardware_read_topology(struct arena *arena, struct topology *result, struct error *err)
{
    /* hwloc's plugins only find devices, and would load OpenCL, X11 and libxml2. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return error_errno(err, "cannot examine the hardware");
    /* The x86 component would run on every CPU in turn, only to learn what the kernel already reports. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    bool loaded = hwloc_topology_load(topology) == 0 || error_errno(err, "cannot examine the hardware");
    if (loaded) {
        restrict_to_affinity(topology);
        *result = (struct topology){ list_cores(arena, topology), hwloc_get_root_obj(topology)->total_memory,
                                     !hwloc_topology_is_thissystem(topology), .quota_cpus = UINT64_MAX };
        if (!result->simulated) {
            result->is_part_of_machine =
                hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU) < sysconf(_SC_NPROCESSORS_ONLN);
            apply_cgroup_limits(result);
        }
    }
    hwloc_topology_destroy(topology);
    return loaded;
}

static struct hardware summarize(const struct topology *topology)
{
    uint32_t cores = (uint32_t)MAX(topology->cores.count, 1), sockets = 0, threads = 0;
    vector_each (core, &topology->cores) {
        sockets += core == topology->cores.items || core->socket != core[-1].socket;
        threads += (uint32_t)core->threads.count;
    }
    uint32_t cpus = (uint32_t)MIN(cores, topology->quota_cpus);
    if (!sockets || cpus % sockets)
        sockets = 1; /* Sockets times cores must equal the number of CPUs. */
    return (struct hardware){
        .cpus = cpus,
        .sockets = sockets,
        .cores_per_socket = cpus / sockets,
        .threads_per_core = MAX(threads / cores, 1),
        .memory_bytes = topology->memory_bytes / MIB * MIB,
    };
}

bool hardware_discover(struct hardware *hardware, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct topology topology;
    if (!hardware_read_topology(&arena, &topology, err))
        return false;
    *hardware = summarize(&topology);
    struct statvfs disk;
    if (statvfs("/tmp", &disk) == 0)
        hardware->tmp_disk_bytes = (uint64_t)disk.f_blocks * disk.f_frsize / MIB * MIB;
    return true;
}
