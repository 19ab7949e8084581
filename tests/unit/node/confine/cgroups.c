#include "unit.h"

#include "node/agent/hardware.h"
#include "node/common/kernel_file.h"
#include "node/confine/cgroup_home.h"
#include "node/confine/oom.h"

TEST(a_group_is_found_below_its_mount)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *mounts = "30 25 0:26 / /sys/fs/cgroup/unified rw shared:4 - cgroup2 cgroup2 rw\n"
                         "31 25 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                         "32 25 0:28 /box/1 /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n";
    const char *groups = "4:memory:/box/1/in\n2:cpu,cpuacct:/\n0::/user.slice/a:b.scope\n";
    assert_string_equal(cgroup_home_locate(&arena, mounts, groups, NULL),
                        "/sys/fs/cgroup/unified/user.slice/a:b.scope");
    assert_string_equal(cgroup_home_locate(&arena, mounts, groups, "memory"), "/sys/fs/cgroup/memory/in");
    assert_string_equal(cgroup_home_locate(&arena, mounts, groups, "cpuacct"), "/sys/fs/cgroup/cpu");
    assert_null(cgroup_home_locate(&arena, mounts, groups, "devices"));
    assert_null(cgroup_home_locate(&arena, mounts, "4:memory:/box/12\n", "memory"));
    assert_null(cgroup_home_locate(&arena, mounts, "0::/../outside\n", NULL));
}

TEST(a_counter_is_not_mistaken_for_one_with_a_longer_name)
{
    struct kernel_text text = { "oom_kill_disable 7\nunder_oom 1\noom_kill 2\nkernel_stack 5\n" };
    assert_int_equal(kernel_text_value(&text, "oom_kill"), 2);
    assert_int_equal(kernel_text_value(&text, "oom"), 0);
    assert_int_equal(kernel_text_value(&text, "kernel"), 0);
}

TEST(the_kernels_log_names_this_jobs_victim_and_no_others)
{
    static const char *const log[] = {
        "6,1,1,-;oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/job1.1,task_memcg=/job1.1,task=a "
        "b,pid=12,uid=0",
        "3,2,2,-;Memory cgroup out of memory: Killed process 12 (a b) total-vm:9kB, anon-rss:4kB, "
        "file-rss:1kB",
        "6,3,3,-;oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/job1.12,task_memcg=/"
        "job1.12,task=c,pid=123,uid=0",
        "3,4,4,-;Memory cgroup out of memory: Killed process 123 (c) total-vm:9kB, anon-rss:8kB, "
        "file-rss:1kB",
    };
    struct killed_process found = { 0 };
    for (size_t i = 0; i < COUNT_OF(log); i++)
        oom_read_log_record(log[i], "job1.1", &found);
    assert_string_equal(found.name, "a b");
    assert_int_equal(found.pid, 12);
    assert_int_equal(found.rss_bytes, 4096);
}

TEST(the_log_tells_a_jobs_own_limit_from_the_machines)
{
    static const struct {
        const char *scope;
        enum memory_limit_kind kind;
    } cases[] = { { "oom_memcg=/box/job1.1", MEMORY_LIMIT_REQUEST },
                  { "oom_memcg=/box", MEMORY_LIMIT_MACHINE },
                  { "global_oom", MEMORY_LIMIT_MACHINE } };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct killed_process found = { 0 };
        oom_read_log_record(
            arena_printf(&arena, "oom-kill:cpuset=job1.1,%s,task_memcg=/box/job1.1,task=a,pid=12,uid=0",
                         cases[i].scope),
            "job1.1", &found);
        assert_int_equal(found.pid, 12);
        assert_int_equal(found.limit.kind, cases[i].kind);
    }
}
