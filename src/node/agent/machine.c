#include "node/agent/machine.h"

#include "base/size.h"
#include "node/agent/doctor_checks.h"
#include "node/agent/hardware.h"
#include "node/agent/spot_notice.h"
#include "os/clock.h"
#include "os/files.h"

#include <sys/utsname.h>

static void declare_hardware(struct hardware *found, const struct hardware *declared)
{
    if (declared->cpus && declared->cpus != found->cpus) {
        found->cpus = found->cores_per_socket = declared->cpus;
        found->sockets = 1;
    }
    if (declared->memory_bytes)
        found->memory_bytes = declared->memory_bytes;
    if (declared->gres.count)
        found->gres = declared->gres;
}

bool machine_describe(struct agent *agent, struct error *err)
{
    struct arena *arena = &agent->arena;
    AUTO_BUFFER struct buffer boot_id = { 0 };
    const char *spool_id = spool_prepare(&agent->spool, arena, err);
    if (!spool_id || !file_read("/proc/sys/kernel/random/boot_id", KIB, &boot_id, err))
        return false;
    agent->boot_id = arena_printf(arena, "%.36s", buffer_text(&boot_id));

    struct utsname names;
    uname(&names);
    agent->machine = (struct machine){
        .host_name = arena_strdup(arena, names.nodename),
        .architecture = arena_strdup(arena, names.machine),
        .system = arena_printf(arena, "%s %s %s", names.sysname, names.release, names.version),
        .version = ROTA_VERSION,
        .incarnation = arena_printf(arena, "%s/%s", agent->boot_id, spool_id),
        .folder_id = agent->spool.id,
        .boot_ms = clock_wall_ms() - clock_steady_ms(),
        .agent_start_ms = clock_wall_ms(),
        .checks = doctor_checks_run(arena),
        .features = agent->settings->features,
        .end_ms = spot_notice_due_ms(agent->settings->end_ms, agent->settings->grace_s),
    };
    if (!hardware_discover(&agent->machine.hardware, err))
        return false;
    if (!agent->settings->is_simulated)
        agent->machine.found_memory_bytes = agent->machine.hardware.memory_bytes;
    declare_hardware(&agent->machine.hardware, &agent->settings->hardware);
    return true;
}
