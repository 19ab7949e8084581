/* This file makes `part_list`, which maps the name of each partition to its settings. */
#include "base/size.h"
#include "lua_hook/hook.h"

static void set_number(lua_State *lua, const char *field, int64_t value)
{
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, field);
}

static void set_text(lua_State *lua, const char *field, const char *value)
{
    lua_pushstring(lua, value);
    lua_setfield(lua, -2, field);
}

static void push_partition(lua_State *lua, const struct partition *partition)
{
    static const int64_t states[] = {
        [PARTITION_INACTIVE] = 0, [PARTITION_DOWN] = 1, [PARTITION_DRAIN] = 2, [PARTITION_UP] = 3
    };
    lua_newtable(lua);
    set_text(lua, "name", partition->name);
    set_text(lua, "nodes", partition->nodes);
    set_text(lua, "qos", partition->qos);
    set_text(lua, "allow_accounts", partition->allow_accounts);
    set_text(lua, "allow_groups", partition->allow_groups);
    set_text(lua, "allow_qos", partition->allow_qos);
    set_text(lua, "deny_accounts", partition->deny_accounts);
    set_text(lua, "deny_qos", partition->deny_qos);
    set_number(lua, "flag_default", partition->is_default);
    set_number(lua, "state_up", states[partition->state]);
    set_number(lua, "priority", partition->tier);
    set_number(lua, "priority_tier", partition->tier);
    set_number(lua, "min_nodes", partition->min_nodes);
    set_number(lua, "max_nodes", maybe_or(partition->max_nodes, INFINITE));
    set_number(lua, "max_cpus_per_node", maybe_or(partition->max_cpus_per_node, INFINITE));
    set_number(lua, "max_time",
               partition->max_time_s.set ? slurm_table_minutes(partition->max_time_s.value) : INFINITE);
    set_number(lua, "default_time",
               partition->default_time_s.set ? slurm_table_minutes(partition->default_time_s.value) : NO_VAL);
    if (partition->default_memory.basis == MEMORY_PER_CPU ||
        partition->default_memory.basis == MEMORY_PER_NODE)
        set_number(lua,
                   partition->default_memory.basis == MEMORY_PER_CPU ? "def_mem_per_cpu" : "def_mem_per_node",
                   (int64_t)(partition->default_memory.bytes / MIB));
    if (partition->max_memory_per_cpu_bytes.set)
        set_number(lua, "max_mem_per_cpu", partition->max_memory_per_cpu_bytes.value / (int64_t)MIB);
    if (partition->max_memory_per_node_bytes.set)
        set_number(lua, "max_mem_per_node", partition->max_memory_per_node_bytes.value / (int64_t)MIB);
    slurm_table_watch_lacks(lua, "part_list[]",
                            "nodes,qos,allow_accounts,allow_groups,allow_qos,deny_accounts,deny_qos,def_mem_"
                            "per_cpu,def_mem_per_node,max_mem_per_cpu,max_mem_per_node");
}

void part_list_push(lua_State *lua)
{
    lua_newtable(lua);
    vector_each (partition, &hook_of(lua)->call->partitions) {
        push_partition(lua, partition);
        lua_setfield(lua, -2, partition->name);
    }
}
