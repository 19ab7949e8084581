#include "cli/slurm/listing/sinfo_fields.h"

#include "base/duration.h"
#include "cli/slurm/listing/node_facts.h"

#include <ctype.h>

/* Shows the least value in the group, as "4", or as "4+" if some nodes have more. */
static struct value at_least(const struct row *row, fact *get)
{
    struct value min, max;
    node_group_span(row, get, &min, &max);
    return min.number == max.number ? min
                                    : value_ranked(min.number, value_printf(row, "%" PRId64 "+", min.number));
}

/* Shows a measure of the group, as "0.50", or as "0.50-3.25" if the nodes differ. Nodes that report no load
 * are left out. */
static struct value measured_range(const struct row *row, fact *get, int decimals, double unit)
{
    int64_t min = INT64_MAX, max = -1;
    vector_each (node, &row->group->nodes) {
        struct value value = get(&(struct row){ row->view, .node = *node });
        min = value.kind ? MIN(min, value.number) : min;
        max = value.kind ? MAX(max, value.number) : max;
    }
    if (max < 0)
        return NO_VALUE;
    double low = (double)min / unit, high = (double)max / unit;
    return value_ranked(min, min == max ? value_printf(row, "%.*f", decimals, low)
                                        : value_printf(row, "%.*f-%.*f", decimals, low, decimals, high));
}

static struct value topology(const struct row *row)
{
    fact *const levels[] = { node_sockets, node_cores, node_threads };
    struct buffer *out = view_scratch(row->view);
    int64_t product = 1;
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        struct value min, max;
        node_group_span(row, levels[i], &min, &max);
        buffer_printf(out, "%s%" PRId64 "%s", i ? ":" : "", min.number, max.number > min.number ? "+" : "");
        product *= min.number;
    }
    return value_ranked(product, value_buffer(out));
}

static struct value by_state(const struct row *row, struct node_counts counts)
{
    return value_ranked((int64_t)counts.allocated,
                        value_printf(row, "%" PRIu64 "/%" PRIu64 "/%" PRIu64 "/%" PRIu64, counts.allocated,
                                     counts.idle, counts.other, counts.total));
}

static struct value nodes_in_use(const struct row *row)
{
    struct node_counts counts = node_group_count_nodes(row->group);
    return value_ranked((int64_t)counts.allocated,
                        value_printf(row, "%" PRIu64 "/%" PRIu64, counts.allocated, counts.idle));
}

static struct value whole_state(const struct row *row)
{
    struct buffer *out = view_scratch(row->view);
    if (row->node)
        node_format_conditions(row->node, "+", out);
    for (size_t i = 0; i < out->size; i++)
        out->data[i] = (char)tolower((unsigned char)out->data[i]);
    return value_buffer(out);
}

static struct value reason_user_and_uid(const struct row *row)
{
    struct value user = node_reason_user(row);
    return user.text ? value_printf(row, "%s(%u)", user.text, node_reason_uid(row->node)) : user;
}

static struct value availability(const struct row *row)
{
    static const char *const words[] = {
        [PARTITION_UP] = "up",
        [PARTITION_DOWN] = "down",
        [PARTITION_DRAIN] = "drain",
        [PARTITION_INACTIVE] = "inact",
    };
    return value_text(row->partition->state < COUNT_OF(words) ? words[row->partition->state] : "n/a");
}

static struct value job_size(const struct row *row)
{
    int64_t min = MAX(row->partition->min_nodes, 1), max = maybe_or(row->partition->max_nodes, INT64_MAX);
    if (min == max)
        return value_number(max);
    return value_ranked(max, max == INT64_MAX ? value_printf(row, "%" PRId64 "-infinite", min)
                                              : value_printf(row, "%" PRId64 "-%" PRId64, min, max));
}

static struct value limit(struct value time)
{
    return time.number >= DURATION_UNLIMITED ? value_ranked(time.number, value_text("infinite")) : time;
}

static FACT(cpus, at_least(row, node_cpus));
static FACT(sockets, at_least(row, node_sockets));
static FACT(cores, at_least(row, node_cores));
static FACT(threads, at_least(row, node_threads));
static FACT(memory, at_least(row, node_memory));
static FACT(tmp_disk, at_least(row, node_tmp_disk));
static FACT(weight, at_least(row, node_weight));
static FACT(load, row->group ? measured_range(row, node_load_hundredths, 2, 100) : node_load(row));
static FACT(free_memory, row->group ? measured_range(row, node_free_memory, 0, 1) : node_free_memory(row));
static FACT(cpus_by_state, by_state(row, node_group_count_cpus(row->group)));
static FACT(nodes_by_state, by_state(row, node_group_count_nodes(row->group)));
static FACT(starred_name,
            value_printf(row, "%s%s", row->partition->name, row->partition->is_default ? "*" : ""));
static FACT(root_only, value_text(row->partition->root_only ? "yes" : "no"));
static FACT(max_time, limit(partition_max_time(row)));
static FACT(default_time, limit(partition_default_time(row)));
/* The partitions lie in one array in the order of the configuration, so a partition's address gives its
 * place. */
static FACT(place_in_configuration, value_number((intptr_t)row->partition));

static const struct field fields[] = {
    { "AllocMem", "ALLOCMEM", .get = node_used_memory },
    { "AllocNodes", "ALLOCNODES", .absent = "all", .letter = 'S' },
    { "Available", "AVAIL", .get = availability, .letter = 'a' },
    { "Cluster", "CLUSTER", .absent = "N/A", .letter = 'V' },
    { "Comment", "COMMENT", .get = node_comment, .absent = "(null)" },
    { "Cores", "CORES", .get = cores, .letter = 'Y', .merging = MERGE_UNLESS_EXACT },
    { "CPUs", "CPUS", .get = cpus, .letter = 'c', .merging = MERGE_UNLESS_EXACT },
    { "CPUsLoad", "CPU_LOAD", .get = load, .absent = "N/A", .letter = 'O', .merging = MERGE_UNLESS_EXACT },
    { "CPUsState", "CPUS(A/I/O/T)", .get = cpus_by_state, .letter = 'C', .merging = MERGE_ALWAYS },
    { "DefaultTime", "DEFAULTTIME", .get = default_time, .absent = "n/a", .letter = 'L' },
    { "Disk", "TMP_DISK", .get = tmp_disk, .letter = 'd', .merging = MERGE_UNLESS_EXACT },
    { "Extra", "EXTRA", .absent = "(null)" },
    { "Features", "AVAIL_FEATURES", .get = node_features, .absent = "(null)", .letter = 'f' },
    { "features_act", "ACTIVE_FEATURES", .get = node_active_features, .absent = "(null)", .letter = 'b' },
    { "FreeMem", "FREE_MEM", .get = free_memory, .absent = "N/A", .letter = 'e',
      .merging = MERGE_UNLESS_EXACT },
    { "Gres", "GRES", .get = node_gres, .absent = "(null)", .letter = 'G' },
    { "GresUsed", "GRES_USED", .get = node_used_gres, .absent = "(null)" },
    { "Groups", "GROUPS", .get = partition_groups, .absent = "all", .letter = 'g' },
    { "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", .get = partition_max_cpus, .absent = "UNLIMITED",
      .letter = 'B' },
    { "Memory", "MEMORY", .get = memory, .letter = 'm', .merging = MERGE_UNLESS_EXACT },
    { "NodeAddr", "NODE_ADDR", .get = node_name, .letter = 'o' },
    { "NodeAI", "NODES(A/I)", .get = nodes_in_use, .letter = 'A', .merging = MERGE_ALWAYS },
    { "NodeAIOT", "NODES(A/I/O/T)", .get = nodes_by_state, .letter = 'F', .merging = MERGE_ALWAYS },
    { "NodeHost", "HOSTNAMES", .get = node_name, .letter = 'n' },
    { "NodeList", "NODELIST", .get = group_nodes, .letter = 'N', .merging = MERGE_ALWAYS },
    { "Nodes", "NODES", .get = group_node_count, .letter = 'D', .merging = MERGE_ALWAYS },
    { "OverSubscribe", "OVERSUBSCRIBE", .get = partition_oversubscribe, .letter = 'h' },
    { "Partition", "PARTITION", .get = starred_name, .letter = 'P' },
    { "PartitionName", "PARTITION", .get = partition_name, .letter = 'R' },
    { "Port", "PORT", .absent = "0" },
    { "PreemptMode", "PREEMPT_MODE", .get = partition_preempt_mode, .letter = 'M' },
    { "Priority", "PRIO_TIER", .get = partition_tier },
    { "PriorityJobFactor", "PRIO_JOB_FACTOR", .absent = "1", .letter = 'I' },
    { "PriorityTier", "PRIO_TIER", .get = partition_tier, .letter = 'p' },
    { "Reason", "REASON", .get = node_reason, .absent = "none", .letter = 'E' },
    { "Reservation", "RESERVATION", .letter = 'i' },
    { "Root", "ROOT", .get = root_only, .letter = 'r' },
    { "Share", "OVERSUBSCRIBE", .get = partition_oversubscribe },
    { "Size", "JOB_SIZE", .get = job_size, .letter = 's' },
    { "SocketCoreThread", "S:C:T", .get = topology, .letter = 'z', .merging = MERGE_UNLESS_EXACT },
    { "Sockets", "SOCKETS", .get = sockets, .letter = 'X', .merging = MERGE_UNLESS_EXACT },
    { "StateCompact", "STATE", .get = node_state_code, .letter = 't' },
    { "StateComplete", "STATECOMPLETE", .get = whole_state, .absent = "n/a" },
    { "StateLong", "STATE", .get = node_state, .letter = 'T' },
    { "Threads", "THREADS", .get = threads, .letter = 'Z', .merging = MERGE_UNLESS_EXACT },
    { "Time", "TIMELIMIT", .get = max_time, .letter = 'l' },
    { "TimeStamp", "TIMESTAMP", .get = node_reason_time, .absent = "Unknown", .letter = 'H' },
    { "User", "USER", .get = node_reason_user, .absent = "Unknown", .letter = 'u' },
    { "UserLong", "USER", .get = reason_user_and_uid, .absent = "Unknown", .letter = 'U' },
    { "Version", "VERSION", .get = node_version, .absent = "N/A", .letter = 'v' },
    { "Weight", "WEIGHT", .get = weight, .letter = 'w', .merging = MERGE_UNLESS_EXACT },
    { "#P", "PARTITION", .get = place_in_configuration },
};

const struct field_table sinfo_fields = { "node", fields, COUNT_OF(fields),
                                          "abcdefghlmnoprstuvwzABCDEFGHILMNOPRSTUVXYZ" };
