#include "node/hardware.h"

#include "base/size.h"
#include "base/text.h"
#include "os/files.h"

#include <hwloc.h>
#include <string.h>
#include <sys/statvfs.h>

static uint64_t tightest_limit(struct arena *arena, const char *mount, const char *group, const char *file)
{
    uint64_t tightest = UINT64_MAX;
    char *path = arena_strdup(arena, group);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        AUTO_BUFFER struct buffer content = { 0 };
        struct error ignored;
        file_read(arena_printf(arena, "%s%s/%s", mount, path, file), KIB, &content, &ignored);
        const char *text = buffer_text(&content);
        uint64_t limit;
        if (number_scan(&text, UINT64_MAX, &limit))
            tightest = MIN(tightest, limit);
    }
    return tightest;
}

uint64_t hardware_cgroup_memory_bytes(const char *root, const char *membership)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t tightest = UINT64_MAX;
    string_vector lines = text_split(&arena, membership, "\n");
    vector_each (line, &lines) {
        const char *rest = text_or(strchr(*line, ':'), "");
        const char *v2_group = text_after(rest, "::"), *v1_group = text_after(rest, ":memory:");
        uint64_t limit = UINT64_MAX;
        if (v2_group)
            limit = tightest_limit(&arena, root, v2_group, "memory.max");
        else if (v1_group)
            limit = tightest_limit(&arena, arena_printf(&arena, "%s/memory", root), v1_group,
                                   "memory.limit_in_bytes");
        tightest = MIN(tightest, limit);
    }
    return tightest;
}

static uint64_t own_memory_limit_bytes(void)
{
    AUTO_BUFFER struct buffer membership = { 0 };
    struct error ignored;
    file_read("/proc/self/cgroup", MIB, &membership, &ignored);
    return hardware_cgroup_memory_bytes("/sys/fs/cgroup", buffer_text(&membership));
}

/* hwloc leaves out what a cpuset forbids, but not what `taskset` does. */
static void restrict_to_affinity(hwloc_topology_t topology)
{
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (allowed && hwloc_topology_is_thissystem(topology) &&
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS) == 0)
        hwloc_topology_restrict(topology, allowed, 0);
    hwloc_bitmap_free(allowed);
}

/* Those with a usable thread: a socket stays in the topology for the sake of its memory. */
static uint32_t count_objects(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    int count = hwloc_get_nbobjs_inside_cpuset_by_type(topology, hwloc_get_root_obj(topology)->cpuset, type);
    return (uint32_t)MAX(count, 0);
}

static struct hardware summarize(hwloc_topology_t topology)
{
    uint32_t threads = MAX(count_objects(topology, HWLOC_OBJ_PU), 1);
    uint32_t cores = count_objects(topology, HWLOC_OBJ_CORE);
    uint32_t sockets = count_objects(topology, HWLOC_OBJ_PACKAGE);
    if (!cores)
        cores = threads;
    if (!sockets || cores % sockets)
        sockets = 1; /* Sockets times cores must still come to the CPUs. */
    uint64_t memory_bytes = hwloc_get_root_obj(topology)->total_memory;
    uint64_t limit_bytes = hwloc_topology_is_thissystem(topology) ? own_memory_limit_bytes() : UINT64_MAX;
    return (struct hardware){
        .cpus = cores,
        .sockets = sockets,
        .cores_per_socket = cores / sockets,
        .threads_per_core = MAX(threads / cores, 1),
        .memory_bytes = MIN(memory_bytes, limit_bytes) / MIB * MIB,
    };
}

bool hardware_discover(struct hardware *hardware, struct error *err)
{
    /* The plugins only find devices, and would load OpenCL, X11 and libxml2. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return error_errno(err, "cannot examine the hardware");
    /* This one runs on every CPU in turn, to learn what the kernel says anyway. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    bool loaded = hwloc_topology_load(topology) == 0 || error_errno(err, "cannot examine the hardware");
    if (loaded) {
        restrict_to_affinity(topology);
        *hardware = summarize(topology);
        struct statvfs disk;
        if (statvfs("/tmp", &disk) == 0)
            hardware->tmp_disk_bytes = (uint64_t)disk.f_blocks * disk.f_frsize / MIB * MIB;
    }
    hwloc_topology_destroy(topology);
    return loaded;
}
