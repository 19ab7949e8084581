#include "wire/confine_messages.h"

RECORD_TYPE(cgroup_paths, FIELD(cgroup_paths, unified), FIELD(cgroup_paths, memory),
            FIELD(cgroup_paths, devices), FIELD(cgroup_paths, unified_memory),
            FIELD(cgroup_paths, unified_cpuset), FIELD(cgroup_paths, unified_devices));

RECORD_TYPE(cpu_unit, FIELD(cpu_unit, socket), FIELD(cpu_unit, numa_node), FIELD(cpu_unit, core),
            FIELD(cpu_unit, threads));

RECORD_TYPE(gpu_device, FIELD(gpu_device, number), FIELD(gpu_device, minor), FIELD(gpu_device, model),
            FIELD(gpu_device, memory_bytes), FIELD(gpu_device, uuid), FIELD(gpu_device, vendor),
            FIELD(gpu_device, parent), FIELD(gpu_device, files), FIELD(gpu_device, needs_uuid),
            FIELD(gpu_device, numa_node), FIELD(gpu_device, sysfs_folder), FIELD(gpu_device, kfd_id));

RECORD_TYPE(confine_plan, FIELD_IN_PLACE(confine_plan, parents, cgroup_paths),
            FIELD(confine_plan, memory_bytes), FIELD_VECTOR_OF(confine_plan, cpus, cpu_unit),
            FIELD(confine_plan, simulated), FIELD(confine_plan, borrows), FIELD(confine_plan, loan),
            FIELD_VECTOR_OF(confine_plan, devices, gpu_device), FIELD(confine_plan, gpus),
            FIELD(confine_plan, node_jobs), FIELD_IN_PLACE(confine_plan, memory_limit, memory_limit),
            FIELD(confine_plan, gpu_share_bytes));

RECORD_TYPE(gpu_process, FIELD(gpu_process, pid), FIELD(gpu_process, memory_bytes),
            FIELD(gpu_process, busy_percent));

RECORD_TYPE(gpu_reading, FIELD(gpu_reading, number), FIELD(gpu_reading, busy_percent),
            FIELD(gpu_reading, memory_bytes), FIELD_VECTOR_OF(gpu_reading, processes, gpu_process),
            FIELD(gpu_reading, listed_ms), FIELD(gpu_reading, busy_ms), FIELD(gpu_reading, has_process_busy),
            FIELD(gpu_reading, activity_ms), FIELD(gpu_reading, sm_percent),
            FIELD(gpu_reading, tensor_percent), FIELD(gpu_reading, power_mw),
            FIELD(gpu_reading, activity_since_ms), FIELD(gpu_reading, power_limit_mw));

RECORD_TYPE(confine_update, FIELD(confine_update, has_loan), FIELD(confine_update, loan),
            FIELD_VECTOR_OF(confine_update, gpus, gpu_reading), FIELD(confine_update, node_jobs),
            FIELD(confine_update, resized), FIELD_VECTOR_OF(confine_update, cpus, cpu_unit),
            FIELD(confine_update, memory_bytes), FIELD_IN_PLACE(confine_update, memory_limit, memory_limit),
            FIELD(confine_update, wants_memory_use));

RECORD_TYPE(confine_claim, FIELD(confine_claim, job), FIELD(confine_claim, attempt),
            FIELD(confine_claim, threads), FIELD(confine_claim, gpus), FIELD(confine_claim, borrows),
            FIELD(confine_claim, suspended), FIELD(confine_claim, memory_bytes),
            FIELD(confine_claim, used_memory_bytes), FIELD_IN_PLACE(confine_claim, memory_cap, memory_limit),
            FIELD_IN_PLACE(confine_claim, memory_limit, memory_limit), FIELD(confine_claim, gpu_uuids),
            FIELD(confine_claim, cpu_ids));

RECORD_TYPE(confine_claims, FIELD_VECTOR_OF(confine_claims, claims, confine_claim));
