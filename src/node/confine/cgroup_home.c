#include "node/confine/cgroup_home.h"

#include "base/size.h"
#include "node/common/kernel_file.h"
#include "node/confine/device_filter.h"
#include "node/confine/systemd_scope.h"
#include "os/files.h"
#include "os/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A v2 group that enables controllers for its children may hold no processes, so the daemons move to a child
 * group of this name. */
#define DAEMONS_GROUP "rota-daemons"

enum {
    VACATE_ROUNDS = 20
};

/* A line is "NUMBER:CONTROLLERS:PATH". */
const char *cgroup_home_group(struct arena *arena, const char *membership, const char *controller)
{
    string_vector lines = text_split(arena, membership, "\n");
    vector_each (line, &lines) {
        const char *list = strchr(*line, ':'), *path = list ? strchr(++list, ':') : NULL;
        if (path && (controller ? text_list_has(arena_copy(arena, list, (size_t)(path - list)), controller)
                                : path == list))
            return path + 1;
    }
    return NULL;
}

const char *cgroup_home_locate(struct arena *arena, const char *mounts, const char *membership,
                               const char *controller)
{
    const char *group = cgroup_home_group(arena, membership, controller);
    string_vector lines = text_split(arena, group && !strstr(group, "/..") ? mounts : NULL, "\n");
    vector_each (line, &lines) {
        /* A line is "ID PARENT DEVICE ROOT PLACE ... - TYPE SOURCE OPTIONS". */
        const char *tail = strstr(*line, controller ? " - cgroup " : " - cgroup2 ");
        if (!tail || (controller && !text_list_has(strrchr(tail, ' ') + 1, controller)))
            continue;
        string_vector words = text_split(arena, *line, " ");
        if (words.count < 5)
            continue;
        const char *rest = text_equal(words.items[3], "/") ? group : text_after(group, words.items[3]);
        if (rest && (!*rest || *rest == '/'))
            return arena_printf(arena, "%s%s", words.items[4], text_equal(rest, "/") ? "" : rest);
    }
    return NULL;
}

static const char *locate(struct arena *arena, const char *controller)
{
    AUTO_BUFFER struct buffer mounts = { 0 }, membership = { 0 };
    struct error ignored;
    file_read("/proc/self/mountinfo", 64 * MIB, &mounts, &ignored);
    file_read("/proc/self/cgroup", MIB, &membership, &ignored);
    const char *path = cgroup_home_locate(arena, buffer_text(&mounts), buffer_text(&membership), controller);
    const char *last = path ? strrchr(path, '/') : NULL;
    return text_equal(last, "/" DAEMONS_GROUP) ? arena_copy(arena, path, (size_t)(last - path)) : path;
}

/* Moving a process also needs write access to the cgroup.procs of the group that the process leaves. */
static const char *if_writable(struct arena *arena, const char *path)
{
    return path && access(path, W_OK) == 0 && access(arena_printf(arena, "%s/cgroup.procs", path), W_OK) == 0
               ? path
               : NULL;
}

static bool lists(struct arena *arena, const char *path, const char *file, const char *controller)
{
    struct kernel_text list;
    kernel_file_read(AT_FDCWD, arena_printf(arena, "%s/%s", path, file), &list);
    return kernel_text_has_word(&list, controller);
}

static bool is_rota_or_gone(const char *pid)
{
    char path[PATH_MAX] = "";
    if (readlink(short_text_printf("/proc/%s/exe", pid).text, path, sizeof path - 1) < 0)
        /* An id of 0 stands for a process in another namespace. */
        return errno == ENOENT && !text_equal(pid, "0");
    const char *rest = text_after(basename(path), "rota");
    return rest && strchr("- ", *rest); /* After an upgrade the name is "rota (deleted)". */
}

/* Moves the group's processes into DAEMONS_GROUP. Nothing is moved if the group holds any program that is not
 * rota's. */
static bool vacate(struct arena *arena, const char *path)
{
    AUTO_BUFFER struct buffer list = { 0 };
    struct error ignored;
    if (!file_read(arena_printf(arena, "%s/cgroup.procs", path), MIB, &list, &ignored))
        return false;
    string_vector pids = text_split(arena, buffer_text(&list), "\n");
    vector_each (pid, &pids) {
        if (!is_rota_or_gone(*pid))
            return false;
    }
    mkdir(arena_printf(arena, "%s/" DAEMONS_GROUP, path), 0755);
    vector_each (pid, &pids)
        kernel_file_write(AT_FDCWD, arena_printf(arena, "%s/" DAEMONS_GROUP "/cgroup.procs", path), *pid);
    return true;
}

static bool hand_controllers_down(struct arena *arena, const char *path)
{
    if (!if_writable(arena, path) || !lists(arena, path, "cgroup.controllers", "memory"))
        return false;
    const char *control = arena_printf(arena, "%s/cgroup.subtree_control", path);
    /* Several rounds may be needed, because `rota up` may be starting other agents in this group. */
    for (int round = 0; !kernel_file_write(AT_FDCWD, control, "+memory"); round++) {
        if (errno != EBUSY || round == VACATE_ROUNDS || !vacate(arena, path))
            return false;
    }
    kernel_file_write(AT_FDCWD, control, "+cpuset");
    return true;
}

static bool memory_is_on_v2(struct arena *arena)
{
    return lists(arena, "/sys/fs/cgroup", "cgroup.controllers", "memory");
}

static void settle_unified(struct arena *arena, struct cgroup_home *home)
{
    const char *path = locate(arena, NULL);
    if (!path)
        return;
    if (systemd_scope_enter(path, memory_is_on_v2(arena)))
        path = text_or(locate(arena, NULL), path);
    struct cgroup_paths *paths = &home->paths;
    paths->unified = if_writable(arena, path);
    paths->unified_memory = hand_controllers_down(arena, path);
    paths->unified_cpuset = paths->unified_memory && lists(arena, path, "cgroup.subtree_control", "cpuset");
    paths->unified_devices = paths->unified && device_filter_is_possible();
    if (paths->unified_memory)
        home->obstacle = OBSTACLE_NONE;
    else if (paths->unified && memory_is_on_v2(arena) && !lists(arena, path, "cgroup.controllers", "memory"))
        home->obstacle = OBSTACLE_NO_CONTROLLER;
    else if (memory_is_on_v2(arena))
        home->obstacle = OBSTACLE_NOT_OURS;
}

static struct cgroup_home settle(struct arena *arena)
{
    const char *setting = getenv("ROTA_CGROUPS");
    bool any = !setting || !*setting || text_equal(setting, "auto");
    if (!any && !text_list_has("v2,v1,none", setting)) {
        log_warning("ROTA_CGROUPS=%.40s is not auto, v2, v1 or none; taking it as auto", setting);
        any = true;
    }
    struct cgroup_home home = { .obstacle = any ? OBSTACLE_NOT_MOUNTED : OBSTACLE_SETTING };
    if (any || text_equal(setting, "v2"))
        settle_unified(arena, &home);
    if (!home.paths.unified_memory && (any || text_equal(setting, "v1"))) {
        home.paths.memory = if_writable(arena, locate(arena, "memory"));
        if (!home.paths.unified_devices && geteuid() == 0)
            home.paths.devices = if_writable(arena, locate(arena, "devices"));
    }
    return home;
}

const struct cgroup_home *cgroup_home(void)
{
    static struct arena arena;
    static struct cgroup_home home;
    static bool settled;
    if (!settled)
        home = settle(&arena);
    settled = true;
    return &home;
}
