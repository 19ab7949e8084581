#include "model/node.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

RECORD_TYPE(hardware, FIELD(hardware, cpus), FIELD(hardware, sockets), FIELD(hardware, cores_per_socket),
            FIELD(hardware, threads_per_core), FIELD(hardware, memory_bytes), FIELD(hardware, tmp_disk_bytes),
            FIELD_VECTOR_OF(hardware, gres, gres));

RECORD_TYPE(machine_check, FIELD(machine_check, topic), FIELD(machine_check, text),
            FIELD(machine_check, cure));

RECORD_TYPE(machine, FIELD_IN_PLACE(machine, hardware, hardware), FIELD(machine, host_name),
            FIELD(machine, architecture), FIELD(machine, system), FIELD(machine, version),
            FIELD(machine, incarnation), FIELD(machine, boot_ms), FIELD(machine, agent_start_ms),
            FIELD(machine, step_address), FIELD_VECTOR_OF(machine, checks, machine_check),
            FIELD(machine, features), FIELD(machine, end_ms), FIELD(machine, folder_id),
            FIELD(machine, address), FIELD(machine, found_memory_bytes),
            FIELD_IN_PLACE(machine, gpu_report, gpu_report));

RECORD_TYPE(gpu_sample, FIELD(gpu_sample, uuid), FIELD(gpu_sample, busy_percent),
            FIELD(gpu_sample, sm_percent), FIELD(gpu_sample, power_mw), FIELD(gpu_sample, memory_bytes));

RECORD_TYPE(machine_load, FIELD(machine_load, load_hundredths), FIELD(machine_load, memory_bytes),
            FIELD(machine_load, free_bytes), FIELD(machine_load, available_bytes),
            FIELD(machine_load, swap_bytes), FIELD(machine_load, free_swap_bytes),
            FIELD_VECTOR_OF(machine_load, gpus, gpu_sample));

RECORD_TYPE(reboot, FIELD(reboot, drains), FIELD(reboot, next_state), FIELD(reboot, issued_ms));

RECORD_TYPE(node_settings, FIELD(node_settings, features), FIELD(node_settings, active_features),
            FIELD(node_settings, weight));

RECORD_TYPE(node, FIELD(node, name), FIELD_POINTER_TO(node, machine, machine), FIELD(node, drain),
            FIELD(node, down), FIELD(node, reason), FIELD(node, reason_uid), FIELD(node, reason_ms),
            FIELD(node, comment), FIELD_IN_PLACE(node, hardware, hardware), FIELD(node, features),
            FIELD(node, weight), FIELD(node, partitions), FIELD(node, responding), FIELD(node, completing),
            FIELD(node, used_cpus), FIELD(node, used_memory_bytes), FIELD_VECTOR_OF(node, used_gres, gres),
            FIELD(node, configured), FIELD(node, declared_host), FIELD(node, lost), FIELD(node, unhealthy),
            FIELD(node, removed), FIELD(node, lease_s), FIELD(node, owner), FIELD(node, power),
            FIELD(node, reserved), FIELD(node, in_maintenance), FIELD(node, reason_is_operators),
            FIELD(node, lacks_memory), FIELD(node, restored), FIELD(node, trusted),
            FIELD(node, adopted_elsewhere), FIELD_VECTOR_OF(node, gpus, gpu),
            FIELD_POINTER_TO(node, reboot, reboot), FIELD_POINTER_TO(node, overrides, node_settings),
            FIELD_POINTER_TO(node, overridden, node_settings), FIELD_POINTER_TO(node, load, machine_load));

RECORD_TYPE(node_command, FIELD(node_command, nodes), FIELD(node_command, verb), FIELD(node_command, reason),
            FIELD(node_command, comment), FIELD(node_command, gpus),
            FIELD_POINTER_TO(node_command, settings, node_settings),
            FIELD_POINTER_TO(node_command, reboot, reboot));

static uint32_t base_flag(const struct node *node)
{
    if (node->down)
        return NODE_IS_DOWN;
    if (node->used_cpus)
        return node->used_cpus < node->hardware.cpus ? NODE_IS_MIXED : NODE_IS_ALLOCATED;
    return node->machine || node->power != POWER_ON ? NODE_IS_IDLE : NODE_IS_UNKNOWN;
}

static uint32_t presence_flag(const struct node *node)
{
    if (node->power == POWER_STOPPING)
        return NODE_IS_POWERING_DOWN;
    if (node->responding)
        return 0;
    return node->power == POWER_OFF        ? NODE_IS_POWERED_DOWN
           : node->power == POWER_STARTING ? NODE_IS_POWERING_UP
                                           : NODE_IS_NOT_RESPONDING;
}

static uint32_t reboot_flag(const struct node *node)
{
    if (!node->reboot)
        return 0;
    return node->reboot->issued_ms.set ? NODE_IS_REBOOT_ISSUED : NODE_IS_REBOOT_REQUESTED;
}

uint32_t node_condition(const struct node *node)
{
    return base_flag(node) | presence_flag(node) | reboot_flag(node) | (node->drain ? NODE_IS_DRAIN : 0U) |
           (node->completing ? NODE_IS_COMPLETING : 0U) | (node->in_maintenance ? NODE_IS_MAINTENANCE : 0U) |
           (node->reserved ? NODE_IS_RESERVED : 0U);
}

bool node_name_check(const char *name, struct error *err)
{
    enum {
        MAX_BYTES = 64
    };
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (length && (name[length] == '-' || name[length] == '_' || name[length] == '.')))
        length++;
    if (length && length <= MAX_BYTES && !name[length])
        return true;
    return error_set(
        err, ERR_SYNTAX,
        "\"%.80s\" cannot name a node; use up to %d letters, digits, '-', '_' and '.', and start with a "
        "letter or digit",
        name, MAX_BYTES);
}

bool node_features_check(const char *list, struct error *err)
{
    size_t length = 0;
    while (isalnum((unsigned char)list[length]) || (list[length] && strchr("_-.=,", list[length])))
        length++;
    return !list[length] ||
           error_set(err, ERR_SYNTAX, "\"%.60s\" is not a list of features; write plain words with commas",
                     list);
}

static bool is_same_folder(const struct machine *earlier, const struct machine *later)
{
    return !earlier->folder_id || text_equal(earlier->folder_id, later->folder_id);
}

bool machine_is_same_life(const struct machine *earlier, const struct machine *later)
{
    return text_equal(earlier->incarnation, later->incarnation) && is_same_folder(earlier, later);
}

bool machine_has_rebooted(const struct machine *earlier, const struct machine *later)
{
    const char *boot = text_or(earlier->incarnation, "");
    return strncmp(boot, text_or(later->incarnation, ""), strcspn(boot, "/") + 1) != 0;
}

bool machine_is_same_place(const struct machine *earlier, const struct machine *later)
{
    return is_same_folder(earlier, later) && text_equal(earlier->host_name, later->host_name) &&
           (!earlier->address || text_equal(earlier->address, later->address));
}
