#include "node/agent/gpu_inspection.h"

#include "base/text.h"
#include "node/common/kernel_file.h"
#include "node/common/spool.h"
#include "node/confine/drm_gpus.h"
#include "node/confine/nvidia_gpus.h"
#include "node/confine/nvml.h"
#include "node/confine/nvml_session.h"
#include "os/clock.h"
#include "os/users.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ANCESTORS = 256,
    MAX_EVENTS = 256,
    COMMAND_BYTES = 15, /* The kernel cuts the name of a process here. */
};

/* These programs draw a desktop, wait for clients or watch the GPU, although the driver may list them as
 * computing. */
#define IGNORED_PROGRAMS                                                                                     \
    "X,Xorg,Xwayland,Xvnc,gnome-shell,gnome-remote-desktop-daemon,mutter,kwin_x11,kwin_wayland,plasmashell," \
    "cinnamon,cosmic-comp,xfwm4,sway,Hyprland,weston,nautilus,chrome,chromium,firefox,code,"                 \
    "nvidia-cuda-mps-server,nv-hostengine,dcgm-exporter"

struct process {
    const char *command; /* NULL if the process cannot be seen. */
    uint32_t parent, uid;
};

static struct process read_process(struct arena *arena, uint32_t pid)
{
    struct kernel_text status;
    kernel_file_read(AT_FDCWD, short_text_printf("/proc/%u/status", pid).text, &status);
    const char *name = text_after(status.text, "Name:\t");
    return (struct process){ name ? arena_copy(arena, name, strcspn(name, "\n")) : NULL,
                             (uint32_t)kernel_text_value(&status, "PPid:"),
                             (uint32_t)kernel_text_value(&status, "Uid:") };
}

/* A shepherd is a subreaper, so it is an ancestor of every process of its job. */
static bool may_be_of_a_job(struct arena *arena, struct process process)
{
    for (int i = 0; i < MAX_ANCESTORS && process.command && process.parent; i++) {
        if (text_equal(process.command, SHEPHERD_PROGRAM))
            return true;
        process = read_process(arena, process.parent);
    }
    return !process.command;
}

static bool is_ignored(struct arena *arena, const char *command)
{
    string_vector names = text_split(
        arena, arena_printf(arena, IGNORED_PROGRAMS ",%s", text_or(getenv("ROTA_GPU_IGNORE"), "")), ",");
    vector_each (name, &names) {
        if (text_equal(*name, "ALL") || (command && strncmp(*name, command, COMMAND_BYTES) == 0))
            return true;
    }
    return false;
}

static const struct gpu_occupant *find_occupant(struct arena *arena, const struct gpu_device *device,
                                                gpu_inspection_holding *is_held)
{
    gpu_process_vector processes = { 0 };
    if (device->vendor == GPU_NVIDIA)
        nvml_read_processes(device, arena, &processes);
    else if (device->vendor == GPU_AMD)
        drm_gpus_read_processes(device, arena, &processes);
    vector_each (listed, &processes) {
        struct process process = read_process(arena, listed->pid);
        if (is_ignored(arena, process.command) || (is_held(device->uuid) && may_be_of_a_job(arena, process)))
            continue;
        struct gpu_occupant occupant = { listed->pid, process.command ? user_name(arena, process.uid) : NULL,
                                         process.command };
        return arena_copy(arena, &occupant, sizeof occupant);
    }
    return NULL;
}

struct found_gpus gpu_inspection_take(struct arena *arena, const struct found_gpus *earlier, bool has_nvml,
                                      gpu_inspection_holding *is_held)
{
    struct found_gpus found = { 0 };
    if (has_nvml)
        nvidia_gpus_find(arena, &earlier->list, &found);
    drm_gpus_find(arena, &found.list);
    vector_each (each, &found.list) {
        struct gpu *gpu = &each->gpu;
        gpu->occupant = NULL;
        if (gpu->is_withheld || gpu->missing)
            continue;
        gpu->fault = gpu->vendor == GPU_NVIDIA ? nvidia_gpus_fault(arena, &each->device)
                                               : drm_gpus_fault(arena, &each->device);
        gpu->occupant = find_occupant(arena, &each->device, is_held);
    }
    gpu_inspection_note_xids(&found.list);
    return found;
}

bool gpu_inspection_note_xids(found_gpu_vector *list)
{
    NVML_LOCK();
    bool has_news = false;
    uint64_t xid;
    const char *uuid;
    for (int i = 0; i < MAX_EVENTS && (uuid = nvml_session_next_xid(&xid)); i++) {
        vector_each (each, list) {
            if (!gpu_fatal_xid(xid) || !text_equal(text_or(each->gpu.parent, each->gpu.uuid), uuid))
                continue;
            each->gpu.xid = (uint32_t)xid;
            each->gpu.xid_ms = MAX(clock_wall_ms(), each->gpu.xid_ms + 1);
            has_news = true;
        }
    }
    return has_news;
}
