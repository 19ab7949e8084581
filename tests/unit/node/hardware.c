#include "unit.h"

#include "base/size.h"
#include "node/agent/hardware.h"
#include "os/files.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

TEST(a_cpu_is_a_core_and_not_a_thread)
{
    struct hardware hardware;
    struct error err;
    setenv("HWLOC_SYNTHETIC", "package:2 [numa(memory=4294967296)] core:6 pu:2", 1);
    assert_true(hardware_discover(&hardware, &err));
    unsetenv("HWLOC_SYNTHETIC");
    assert_int_equal(hardware.cpus, 12);
    assert_int_equal(hardware.sockets, 2);
    assert_int_equal(hardware.cores_per_socket, 6);
    assert_int_equal(hardware.threads_per_core, 2);
    assert_int_equal(hardware.memory_bytes, 8 * GIB);
}

static void put(const char *root, const char *folder, const char *name, const char *text)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    assert_true(folder_make(arena_printf(&arena, "%s/%s", root, folder), 0700, &err));
    assert_true(file_replace(arena_printf(&arena, "%s/%s/%s", root, folder, name),
                             (struct bytes){ text, strlen(text) }, 0600, &err));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

TEST(memory_is_bounded_by_the_tightest_cgroup_above_the_agent)
{
    char root[] = "/tmp/rota-cgroups-XXXXXX";
    assert_non_null(mkdtemp(root));
    put(root, "a", "memory.max", "5000\n");
    put(root, "a/b", "memory.max", "max\n");
    put(root, "memory", "memory.limit_in_bytes", "7000\n");
    assert_int_equal(hardware_cgroup_memory_bytes(root, "0::/a/b\n"), 5000);
    assert_int_equal(hardware_cgroup_memory_bytes(root, "5:cpu:/a\n4:memory:/unseen\n0::/\n"), 7000);
    assert_int_equal(hardware_cgroup_memory_bytes(root, "0::/c\n"), UINT64_MAX);
    put(root, "memory", "memory.stat", "cache 1\nhierarchical_memory_limit 6000\n");
    assert_int_equal(hardware_cgroup_memory_bytes(root, "4:memory:/\n"), 6000);
    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TEST(cpus_are_bounded_by_the_tightest_quota_above_the_agent)
{
    char root[] = "/tmp/rota-cgroups-XXXXXX";
    assert_non_null(mkdtemp(root));
    put(root, "a", "cpu.max", "350000 100000\n");
    put(root, "a/b", "cpu.max", "max 100000\n");
    put(root, "a/tiny", "cpu.max", "5000 100000\n");
    put(root, "cpu", "cpu.cfs_quota_us", "100000\n");
    put(root, "cpu", "cpu.cfs_period_us", "50000\n");
    put(root, "cpu/c", "cpu.cfs_quota_us", "-1\n");
    put(root, "cpu/c", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(hardware_cgroup_cpus(root, "0::/a/b\n"), 3);
    assert_int_equal(hardware_cgroup_cpus(root, "0::/a/tiny\n"), 1);
    assert_int_equal(hardware_cgroup_cpus(root, "3:cpuset:/\n2:cpu,cpuacct:/c\n"), 2);
    assert_int_equal(hardware_cgroup_cpus(root, "3:cpuset:/\n0::/c\n"), UINT64_MAX);
    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
