#include "wire/agent_messages.h"

RECORD_TYPE(agent_hello, FIELD(agent_hello, capabilities), FIELD(agent_hello, node),
            FIELD_IN_PLACE(agent_hello, machine, machine), FIELD_VECTOR_OF(agent_hello, runs, run_id),
            FIELD(agent_hello, step_host), FIELD_IN_PLACE(agent_hello, memory_use, memory_report),
            FIELD(agent_hello, cluster_id), FIELD(agent_hello, describes_runs),
            FIELD_VECTOR_OF(agent_hello, launches, launch));

RECORD_TYPE(step_host, FIELD(step_host, host));
RECORD_TYPE(site_script, FIELD(site_script, path), FIELD(site_script, timeout_s));

RECORD_TYPE(agent_welcome, FIELD(agent_welcome, capabilities), FIELD(agent_welcome, epoch),
            FIELD(agent_welcome, cluster_name), FIELD_IN_PLACE(agent_welcome, hardware, hardware),
            FIELD(agent_welcome, kill_wait_s), FIELD(agent_welcome, over_time_s),
            FIELD(agent_welcome, lease_s), FIELD(agent_welcome, freeze_when_cut_off),
            FIELD_IN_PLACE(agent_welcome, prolog, site_script),
            FIELD_IN_PLACE(agent_welcome, epilog, site_script),
            FIELD_IN_PLACE(agent_welcome, health_check, site_script), FIELD(agent_welcome, health_interval_s),
            FIELD(agent_welcome, controllers), FIELD(agent_welcome, withheld_limits),
            FIELD(agent_welcome, tenancy), FIELD(agent_welcome, cluster_id),
            FIELD(agent_welcome, outlasts_folder), FIELD(agent_welcome, idle_gpu_s),
            FIELD(agent_welcome, reboot_command), FIELD(agent_welcome, reboot_issued_ms),
            FIELD(agent_welcome, task_prolog), FIELD(agent_welcome, task_epilog),
            FIELD(agent_welcome, private_folders), FIELD(agent_welcome, private_base),
            FIELD(agent_welcome, adopts_logins), FIELD(agent_welcome, container_runtime),
            FIELD(agent_welcome, container_folder));

RECORD_TYPE(heartbeat, FIELD(heartbeat, sent_ms), FIELD(heartbeat, lease_s),
            FIELD_POINTER_TO(heartbeat, load, machine_load));
RECORD_TYPE(lease, FIELD(lease, until_ms));
RECORD_TYPE(health_report, FIELD(health_report, fault));

RECORD_TYPE(leave_request, FIELD(leave_request, for_good), FIELD(leave_request, grace_s));

RECORD_TYPE(launch, FIELD_IN_PLACE(launch, desired, desired_state), FIELD_IN_PLACE(launch, job, job),
            FIELD(launch, alloc), FIELD_IN_PLACE(launch, array, array_bounds), FIELD(launch, script),
            FIELD(launch, context), FIELD_POINTER_TO(launch, folded, folded_allocs));

int64_t heartbeat_interval_ms(uint32_t lease_s)
{
    enum {
        MAX_MS = 30 * 1000
    };
    return lease_s ? MIN(lease_s * INT64_C(1000) / 4, MAX_MS) : MAX_MS;
}

/* Two heartbeats may be missed, which leaves half of the lease for dialling again. */
int heartbeat_timeout_s(uint32_t lease_s)
{
    return (int)number_divide_up(2 * (uint64_t)heartbeat_interval_ms(lease_s), 1000);
}
