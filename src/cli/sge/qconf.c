/* Grid Engine's qconf, with only the options that show the configuration. rota's configuration is a file,
 * so qconf cannot change it. */
#include "base/duration.h"
#include "base/hostlist.h"
#include "cli/common/show.h"
#include "cli/sge/complexes.h"
#include "cli/sge/queue_instances.h"
#include "model/machine_load.h"
#include "model/parallel_environment.h"

#include <string.h>

/* Every option's function gets this as its target. */
struct query {
    struct cluster_cache *cache;
    const struct cluster_page *cluster;
    parallel_environment_vector environments;
};

static const struct query *query_of(const struct option_call *call)
{
    return call->target;
}

static bool print_names(string_vector names, const char *kind, struct error *err)
{
    hostlist_sort_unique(&names);
    vector_each (name, &names)
        show_line(stdout, "%s", *name);
    return names.count || error_set(err, ERR_INVALID, "no %s defined", kind);
}

static const char *joined_or_none(struct arena *arena, const string_vector *items, const char *separator)
{
    return items->count ? text_join(arena, items, separator) : "NONE";
}

static string_vector environment_names(const struct option_call *call)
{
    string_vector names = { 0 };
    vector_each (environment, &query_of(call)->environments)
        arena_push(call->arena, &names, environment->name);
    return names;
}

static bool list_queues(const struct option_call *call, struct error *err)
{
    string_vector names = { 0 };
    vector_each (queue, &query_of(call)->cluster->partitions)
        arena_push(call->arena, &names, queue->name);
    return print_names(names, "cqueue list", err);
}

static void print_queue(const struct option_call *call, const instance_vector *instances)
{
    struct arena *arena = call->arena;
    const struct partition *queue = instances->items[0].queue;
    string_vector hosts = { 0 }, slots = { 0 }, environments = environment_names(call);
    uint32_t default_cpus = instances->items[0].host->hardware.cpus;
    arena_push(arena, &slots, arena_printf(arena, "%u", default_cpus));
    for (size_t i = 0; i < instances->count && instances->items[i].queue == queue; i++) {
        const struct node *host = instances->items[i].host;
        arena_push(arena, &hosts, host->name);
        if (host->hardware.cpus != default_cpus)
            arena_push(arena, &slots, arena_printf(arena, "[%s=%u]", host->name, host->hardware.cpus));
    }
    int64_t limit_s = maybe_or(queue->max_time_s, DURATION_UNLIMITED);
    struct maybe memory = queue->max_memory_per_cpu_bytes;
    printf("qname                 %s\nhostlist              %s\n", queue->name,
           text_join(arena, &hosts, " "));
    printf("seq_no                %td\n", queue - query_of(call)->cluster->partitions.items);
    puts("load_thresholds       NONE\nqtype                 BATCH INTERACTIVE\nckpt_list             NONE");
    printf("pe_list               %s\n", joined_or_none(arena, &environments, " "));
    printf("slots                 %s\n", text_join(arena, &slots, ","));
    puts("tmpdir                /tmp\nshell                 /bin/bash\nshell_start_mode      unix_behavior");
    printf("user_lists            %s\n", text_or(queue->allow_groups, "NONE"));
    printf("complex_values        NONE\nprojects              %s\n", text_or(queue->allow_accounts, "NONE"));
    printf("xprojects             %s\ns_rt                  INFINITY\n",
           text_or(queue->deny_accounts, "NONE"));
    printf("h_rt                  %s\n",
           limit_s < DURATION_UNLIMITED ? show_clock(limit_s).text : "INFINITY");
    printf("s_vmem                INFINITY\nh_vmem                %s\n",
           memory.set ? sge_size_text((uint64_t)memory.value, 3).text : "INFINITY");
}

static bool show_queue(const struct option_call *call, struct error *err)
{
    struct instance_filter filter = { text_split(call->arena, call->value, ",") };
    instance_vector instances = instances_list(call->arena, query_of(call)->cluster, &filter);
    for (size_t i = 0; i < instances.count; i++) {
        if (!i || instances.items[i].queue != instances.items[i - 1].queue)
            print_queue(call, &(instance_vector){ instances.items + i, instances.count - i });
    }
    return instances.count ||
           error_set(err, ERR_NO_PARTITION, "No cluster queue or queue instance matches the phrase \"%.60s\"",
                     call->value);
}

static bool list_environments(const struct option_call *call, struct error *err)
{
    return print_names(environment_names(call), "parallel environment", err);
}

static bool show_environment(const struct option_call *call, struct error *err)
{
    vector_each (environment, &query_of(call)->environments) {
        if (!text_equal(environment->name, call->value))
            continue;
        printf("pe_name            %s\nslots              9999999\nuser_lists         NONE\n"
               "xuser_lists        NONE\nstart_proc_args    NONE\nstop_proc_args     NONE\n"
               "allocation_rule    %s\ncontrol_slaves     TRUE\njob_is_first_task  TRUE\n"
               "urgency_slots      min\naccounting_summary TRUE\n",
               environment->name, parallel_environment_rule(call->arena, environment));
        return true;
    }
    return error_set(err, ERR_INVALID, "%.60s is not a parallel environment", call->value);
}

static void add_complex(struct arena *arena, string_vector *lines, struct complex complex,
                        const char *consumable)
{
    bool is_amount = complex.type != COMPLEX_STRING && complex.type != COMPLEX_BOOL;
    arena_push(arena, lines,
               arena_printf(arena, "%-19s %-11s %-9s %-5s YES         %-10s %-8s 0", complex.name,
                            text_or(complex.shortcut, complex.name), complex_type_name(complex.type),
                            is_amount ? "<=" : "==", consumable,
                            complex.type == COMPLEX_STRING ? "NONE" : "0"));
}

static void add_counted(const struct option_call *call, const gres_vector *list, string_vector *lines)
{
    const char *per_job = cluster_cache_setting(query_of(call)->cache, "PerJobResources");
    vector_each (gres, list) {
        if (!complex_find(gres->name))
            add_complex(call->arena, lines, (struct complex){ gres->name, .type = COMPLEX_INT },
                        text_list_has(per_job, gres->name) ? "JOB" : "YES");
    }
}

static bool list_complexes(const struct option_call *call, struct error *err)
{
    string_vector lines = { 0 };
    for (const struct complex *complex = complexes; complex->name; complex++) {
        bool per_slot = complex->meaning == MEANS_SLOT_MEMORY || complex->meaning == MEANS_SLOTS;
        bool per_host = complex->meaning == MEANS_HOST_MEMORY || complex->meaning == MEANS_GPUS;
        add_complex(call->arena, &lines, *complex, per_slot ? "YES" : per_host ? "JOB" : "NO");
    }
    add_counted(call, &query_of(call)->cluster->licenses, &lines);
    vector_each (host, &query_of(call)->cluster->nodes) {
        add_counted(call, &host->hardware.gres, &lines);
        string_vector features = text_split(call->arena, host->features, ",");
        vector_each (feature, &features)
            add_complex(call->arena, &lines, (struct complex){ *feature, .type = COMPLEX_BOOL }, "NO");
    }
    fputs("#name               shortcut    type      relop requestable consumable default  urgency  \n#",
          stdout);
    show_rule('-', 88);
    return print_names(lines, "complex", err);
}

static bool list_hosts(const struct option_call *call, struct error *err)
{
    string_vector names = { 0 };
    vector_each (host, &query_of(call)->cluster->nodes)
        arena_push(call->arena, &names, host->name);
    return print_names(names, "execution host", err);
}

static bool show_host(const struct option_call *call, struct error *err)
{
    struct arena *arena = call->arena;
    const struct node *host = qsub_find_node(query_of(call)->cluster, call->value);
    if (!host && !text_equal(call->value, "global"))
        return error_set(err, ERR_NO_NODE, "can't resolve hostname \"%.60s\"", call->value);
    string_vector values = { 0 };
    const char *loads = "NONE";
    if (host) {
        struct short_text memory = sge_size_text(host->hardware.memory_bytes, 3);
        arena_push(arena, &values,
                   arena_printf(arena, "slots=%u,mem_free=%s,ram_free=%s", host->hardware.cpus, memory.text,
                                memory.text));
        loads = arena_printf(arena, "arch=%s,num_proc=%u,mem_total=%s", sge_host_architecture(arena, host),
                             host->hardware.cpus, memory.text);
        if (host->load)
            loads = arena_printf(arena, "%s,load_avg=%f,mem_free=%s", loads, machine_load_average(host->load),
                                 sge_size_text(host->load->available_bytes, 3).text);
    }
    const gres_vector *counted = host ? &host->hardware.gres : &query_of(call)->cluster->licenses;
    vector_each (gres, counted) {
        const char *value =
            arena_printf(arena, "%s=%" PRIu64, gres->name, gres_count(counted, gres->name, NULL));
        if (!strings_contain(&values, value))
            arena_push(arena, &values, value);
    }
    printf("hostname              %s\nload_scaling          NONE\ncomplex_values        %s\n"
           "load_values           %s\nprocessors            %u\n",
           call->value, joined_or_none(arena, &values, ","), loads, host ? host->hardware.cpus : 0);
    return true;
}

static bool list_host_groups(const struct option_call *call, struct error *err)
{
    string_vector names = { &(const char *){ "@allhosts" }, 1 };
    vector_each (host, &query_of(call)->cluster->nodes) {
        string_vector features = text_split(call->arena, host->features, ",");
        vector_each (feature, &features)
            arena_push(call->arena, &names, arena_printf(call->arena, "@%s", *feature));
    }
    return print_names(names, "host group list", err);
}

static bool show_host_group(const struct option_call *call, struct error *err)
{
    string_vector names = { 0 };
    vector_each (host, &query_of(call)->cluster->nodes) {
        if (sge_host_matches(call->value, host))
            arena_push(call->arena, &names, host->name);
    }
    if (*call->value != '@' || !names.count)
        return error_set(err, ERR_INVALID, "Host group \"%.60s\" does not exist", call->value);
    if (text_equal(call->option->name, "shgrp"))
        printf("group_name %s\nhostlist ", call->value);
    puts(text_join(call->arena, &names, " "));
    return true;
}

static bool show_master(const struct option_call *call, struct error *err)
{
    const struct status_reply *status =
        cluster_cache_call(query_of(call)->cache, MSG_GET_STATUS, NULL, MSG_STATUS, err);
    if (status)
        puts(text_list_has("sm,so", call->option->name) ? show_user(call->arena, status->uid)
                                                        : status->host_name);
    return status;
}

static bool show_limits(const struct option_call *call, struct error *err)
{
    (void)err;
    struct cluster_cache *cache = query_of(call)->cache;
    uint32_t size = 1;
    number_parse_u32(text_or(cluster_cache_setting(cache, "MaxArraySize"), ""), &size);
    if (text_equal(call->option->name, "ssconf"))
        puts("algorithm                         default\nschedule_interval                 0:0:0\n"
             "maxujobs                          0\nschedd_job_info                   true");
    else
        printf("#global:\nshell_start_mode             unix_behavior\nmax_aj_instances             0\n"
               "max_aj_tasks                 %u\nmax_u_jobs                   0\nmax_jobs                    "
               " %s\n",
               MAX(size, 1) - 1, text_or(cluster_cache_setting(cache, "MaxJobCount"), "0"));
    return true;
}

static bool list_nothing(const struct option_call *call, struct error *err)
{
    const char *name = call->option->name;
    return print_names((string_vector){ 0 },
                       text_equal(name, "sprjl") ? "project list"
                       : text_equal(name, "sul") ? "userset list"
                                                 : "resource quota set list",
                       err);
}

/* clang-format off */
static const struct option_def options[] = {
    { "sql", .apply = list_queues, .help = "list the queues" },
    { "sq", .arg = "QUEUE", .apply = show_queue, .help = "show a queue" },
    { "spl", .apply = list_environments, .help = "list the parallel environments" },
    { "sp", .arg = "NAME", .apply = show_environment, .help = "show one" },
    { "sc", .apply = list_complexes, .help = "list the resources that -l takes" },
    { "sel", .apply = list_hosts, .help = "list the execution hosts" },
    { "ss", .apply = list_hosts, .help = "list the submit hosts, which are the same" },
    { "se", .arg = "HOST", .apply = show_host, .help = "show a host, or with global, the licences" },
    { "shgrpl", .apply = list_host_groups, .help = "list the host groups: @allhosts, and one for each feature" },
    { "shgrp", .arg = "@GROUP", .apply = show_host_group, .help = "show one" },
    { "shgrp_resolved", .arg = "@GROUP", .apply = show_host_group, .help = "list its hosts" },
    { "sh", .apply = show_master, .help = "show the controller's host" },
    { "sss", .apply = show_master },
    { "sm", .apply = show_master, .help = "show the user who runs the cluster" },
    { "so", .apply = show_master },
    { "sconf", .arg = "global", .arg_optional = true, .apply = show_limits, .help = "show the limits on jobs and arrays" },
    { "ssconf", .apply = show_limits, .help = "show the scheduler's settings" },
    { "sprjl", .apply = list_nothing, .help = "say that there are no projects; `sacctmgr` shows accounts" },
    { "sul", .apply = list_nothing, .help = "say that there are no user lists" },
    { "srqsl", .apply = list_nothing, .help = "say that there are no quota sets; `sacctmgr` shows limits" },
    { "srqs", .apply = list_nothing },
};
/* clang-format on */

int qconf_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct query query = { &cache };
    struct option_parser parser = sge_parser(cmd->arena, &(struct option_table)OPTION_TABLE(options), &query);
    struct error err;
    string_vector operands;
    if (!cmd->words.count || qsub_wants_help(cmd))
        return sge_help(cmd, "OPTION...", "Show the configuration in Grid Engine's terms.", &parser);
    const char *first = cmd->words.items[0];
    if (*first == '-' && first[1] && strchr("aAmMdDrRk", first[1]))
        return show_failure(
            1,
            "error: qconf only shows; for %.40s, edit the configuration file and run `scontrol reconfigure`",
            first);
    if (!options_scan(&parser, &cmd->words, &operands, &err) ||
        !(query.cluster = cluster_cache_cluster(&cache, &err)) ||
        !parallel_environments_parse(cmd->arena, cluster_cache_setting(&cache, "ParallelEnvironments"),
                                     &query.environments, &err))
        return sge_fail(cmd, &err);
    if (operands.count)
        return show_failure(1, "error: invalid option argument \"%.60s\"; -help lists the options",
                            operands.items[0]);
    return options_parse(&parser, &cmd->words, &err) ? 0 : show_failure(1, "%s", err.text);
}
