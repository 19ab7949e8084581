/* describe.c: lists the configuration for `scontrol show config`. */
#include "model/config/config.h"

#include "base/duration.h"
#include "base/size.h"
#include "model/process_limits.h"

#include <strings.h>

struct listing {
    struct arena *arena;
    setting_vector settings;
};

/* rota has no such settings, but tools ask for them. Each has the value with which Slurm behaves as rota
 * does. */
static const struct setting equivalents[] = {
    { "AccountingStorageType", "accounting_storage/rota" },
    { "AccountingStorageTRES", "cpu,mem,node,billing,gres/gpu" },
    { "AccountingStoreFlags", "job_comment,job_env,job_script" },
    { "AuthType", "auth/rota" },
    { "DisableRootJobs", "No" },
    { "EnforcePartLimits", "ANY" },
    { "FederationParameters", "(null)" },
    { "InactiveLimit", "0 sec" },
    { "JobAcctGatherType", "jobacct_gather/rota" },
    { "JobCompType", "jobcomp/none" },
    { "KillOnBadExit", "0" },
    { "MpiDefault", "pmix" },
    { "ProctrackType", "proctrack/rota" },
    { "SwitchType", "switch/none" },
    { "TaskPlugin", "task/affinity" },
    { "WaitTime", "0 sec" },
    { "SelectTypeParameters", "CR_CORE_MEMORY" },
    { "SLURM_VERSION", "24.11.0" },
    { "ROTA_VERSION", ROTA_VERSION },
};

static void add(struct listing *listing, const char *key, const char *value)
{
    const char *shown = value && *value ? arena_strdup(listing->arena, value) : "(null)";
    arena_push(listing->arena, &listing->settings, (struct setting){ key, shown });
}

static void add_number(struct listing *listing, const char *key, uint64_t number, const char *unit)
{
    add(listing, key, short_text_printf("%" PRIu64 "%s", number, unit).text);
}

static void add_codes(struct listing *listing, const char *key, const u32_vector *codes)
{
    AUTO_RANGES struct ranges set = { 0 };
    AUTO_BUFFER struct buffer text = { 0 };
    vector_each (code, codes)
        ranges_add(&set, *code);
    ranges_format_plain(&set, &text);
    add(listing, key, buffer_text(&text));
}

static void add_memory(struct listing *listing, const char *key, struct maybe bytes)
{
    if (bytes.set)
        add_number(listing, key, number_divide_up((uint64_t)bytes.value, MIB), "");
    else
        add(listing, key, "UNLIMITED");
}

static void add_site_limits(struct listing *listing, const struct partition *site)
{
    struct memory_request memory = site->default_memory;
    add_memory(listing, memory.basis == MEMORY_PER_CPU ? "DefMemPerCPU" : "DefMemPerNode",
               (struct maybe){ memory.basis != MEMORY_NONE, (int64_t)memory.bytes });
    if (site->default_memory_per_gpu_bytes.set)
        add_memory(listing, "DefMemPerGPU", site->default_memory_per_gpu_bytes);
    if (site->default_cpus_per_gpu)
        add_number(listing, "DefCpuPerGPU", site->default_cpus_per_gpu, "");
    if (site->max_memory_per_cpu_bytes.set)
        add_memory(listing, "MaxMemPerCPU", site->max_memory_per_cpu_bytes);
    if (site->max_memory_per_node_bytes.set || !site->max_memory_per_cpu_bytes.set)
        add_memory(listing, "MaxMemPerNode", site->max_memory_per_node_bytes);
    add(listing, "SelectType", site->exclusive ? "select/linear" : "select/cons_tres");
}

static void add_counted_things(struct listing *listing, const struct config *config)
{
    string_vector kinds = { 0 };
    vector_each (node, &config->nodes) {
        vector_each (gres, &node->hardware.gres) {
            if (!strings_contain(&kinds, gres->name))
                arena_push(listing->arena, &kinds, gres->name);
        }
    }
    add(listing, "GresTypes", text_join(listing->arena, &kinds, ","));
    AUTO_BUFFER struct buffer licenses = { 0 };
    gres_format(&config->licenses, &licenses);
    add(listing, "Licenses", buffer_text(&licenses));
}

static void add_policy(struct listing *listing, const struct policy_config *policy)
{
    add(listing, "PriorityType", policy->by_arrival ? "priority/basic" : "priority/multifactor");
    add(listing, "SchedulerType", policy->backfills ? "sched/backfill" : "sched/builtin");
    add(listing, "PriorityFlags", policy->bills_largest ? "MAX_TRES" : NULL);
    /* A factor is either on or off. */
    add_number(listing, "PriorityWeightAge", !policy->ignores_age, "");
    add_number(listing, "PriorityWeightAssoc", !policy->ignores_association, "");
    add_number(listing, "PriorityWeightFairShare", !policy->ignores_fair_share, "");
    add_number(listing, "PriorityWeightJobSize", !policy->ignores_size, "");
    add_number(listing, "PriorityWeightQOS", !policy->ignores_qos, "");
    add_number(listing, "BackfillDepth", policy->backfill_depth, "");
    add(listing, "JobSizeDelay", duration_padded_text(policy->size_delay_s).text);
    add(listing, "FairShareDelay", duration_padded_text(policy->fair_share_delay_s).text);
    add(listing, "PriorityDecayHalfLife", duration_padded_text(policy->half_life_s).text);
    add(listing, "AccountingStorageEnforce", policy->members_only ? "associations,limits,qos,safe" : "none");
    add(listing, "PreemptType", preempt_basis_name(policy->preempt_basis));
    add(listing, "PreemptMode", preempt_mode_name(MAX(policy->preempt_mode, PREEMPT_OFF)));
    add(listing, "PreemptExemptTime", duration_padded_text(policy->preempt_exempt_s).text);
    add(listing, "SubmitHook", policy->submit_hook);
    add_number(listing, "SubmitHookTimeout", policy->submit_hook_timeout_s, " sec");
}

static int compare_keys(const void *a, const void *b)
{
    return strcasecmp(((const struct setting *)a)->key, ((const struct setting *)b)->key);
}

static const char *private_data(struct arena *arena, const struct config *config)
{
    const char *list =
        arena_printf(arena, "%s%s%s", config->private_events ? ",events" : "",
                     config->private_jobs ? ",jobs" : "", config->private_usage ? ",usage" : "");
    return *list ? list + 1 : "none";
}

setting_vector config_describe(struct arena *arena, const struct config *config)
{
    struct listing listing = { .arena = arena };
    for (size_t i = 0; i < COUNT_OF(equivalents); i++)
        add(&listing, equivalents[i].key, equivalents[i].value);
    add(&listing, "ClusterName", config->cluster_name);
    add(&listing, "SLURM_CONF", config->path);
    add(&listing, "TaskProlog", config->task_prolog);
    add(&listing, "TaskEpilog", config->task_epilog);
    add(&listing, "PrologSlurmctld", config->controller_prolog);
    add(&listing, "EpilogSlurmctld", config->controller_epilog);
    add(&listing, "PrologFlags", config->adopts_logins ? "Alloc,Contain" : "Alloc");
    add(&listing, "JobSubmitPlugins", config->lua_hook ? "lua" : NULL);
    add(&listing, "ContainerRuntime", config->container_runtime);
    add(&listing, "ContainerFolder", config->container_folder);
    add(&listing, "JobContainerType",
        config->private_folders.count ? "job_container/tmpfs" : "job_container/none");
    add(&listing, "StateDatabase", config->database_url ? "PostgreSQL" : "SQLite");
    add(&listing, "PurgeJobAfter",
        config->history_life_s ? duration_padded_text(config->history_life_s).text : "NONE");
    add(&listing, "MailProg", config->mail_program);
    add(&listing, "MailDomain", config->mail_domain);
    add(&listing, "QsubDialect", text_or(config->qsub_dialect, "sge"));
    add(&listing, "PbsServer", config->pbs_server);
    add(&listing, "ParallelEnvironments", config->parallel_environments);
    add(&listing, "PerJobResources", config->per_job_resources);
    add(&listing, "ResourceAlias", config->resource_aliases);
    add(&listing, "PartitionLabels", config->partitions_are_labels ? "yes" : "no");
    add(&listing, "DependencyParameters", config->cancel_stranded ? "kill_invalid_depend" : NULL);
    add(&listing, "SchedulerParameters",
        short_text_printf("max_script_size=%" PRIu64, config->max_script_bytes).text);
    add(&listing, "TopologyPlugin", network_plugin_name(config->network.kind));
    add(&listing, "TopologyParam", config->network.is_optional ? "TopoOptional" : NULL);
    add_number(&listing, "FirstJobId", config->first_job_id, "");
    add_number(&listing, "MaxArraySize", config->max_array_size, "");
    add_number(&listing, "MaxJobCount", config->max_job_count, "");
    add_number(&listing, "MaxJobsPerUser", config->max_jobs_per_user, "");
    add(&listing, "MaxQueuedBytesPerUser", size_text(config->max_queued_bytes_per_user).text);
    add(&listing, "MaxStoredBytesPerUser", size_text(config->max_stored_bytes_per_user).text);
    add_number(&listing, "MinJobAge", config->min_job_age_s, " sec");
    add(&listing, "IdleGpuTime", config->idle_gpu_s ? duration_padded_text(config->idle_gpu_s).text : "NONE");
    add_number(&listing, "KillWait", config->kill_wait_s, " sec");
    add_number(&listing, "SlurmdTimeout", config->lease_s, " sec");
    add(&listing, "CutOffJobs", config->cut_off_jobs_run_on ? "run" : "freeze");
    add(&listing, "ReturnToService",
        config->node_return ? short_text_printf("%d", config->node_return - RETURN_NEVER).text : NULL);
    add_number(&listing, "MaxBatchRequeue", config->max_node_losses, "");
    add(&listing, "UserNodes", config->allows_user_nodes ? "yes" : "no");
    add(&listing, "PropagateResourceLimits",
        process_limits_text(arena, process_limits_all() & ~config->withheld_limits));
    add(&listing, "CertificateLifetime", duration_padded_text(config->certificate_life_s).text);
    add(&listing, "Operators", config->operators);
    add(&listing, "Prolog", config->prolog);
    add(&listing, "Epilog", config->epilog);
    add_number(&listing, "PrologEpilogTimeout", config->prolog_epilog_timeout_s, "");
    add(&listing, "ReconfigFlags", config->keeps_partition_changes ? "KeepPartInfo" : NULL);
    add(&listing, "RebootProgram", config->reboot_command);
    add(&listing, "HealthCheckProgram", config->health_program);
    add_number(&listing, "HealthCheckInterval", config->health_interval_s, " sec");
    add_number(&listing, "HealthCheckTimeout", config->health_timeout_s, " sec");
    add(&listing, "HealthCheckResumes", config->health_keeps_drain ? "no" : "yes");
    add(&listing, "PrivateData", private_data(arena, config));
    add_number(&listing, "JobRequeue", config->requeue_by_default, "");
    add_number(&listing, "JobFileAppend", config->append_by_default, "");
    add(&listing, "StallTime", duration_padded_text(config->stall_time_s).text);
    if (config->over_time_s < DURATION_UNLIMITED)
        add_number(&listing, "OverTimeLimit", number_divide_up((uint64_t)config->over_time_s, 60), " min");
    else
        add(&listing, "OverTimeLimit", "UNLIMITED");
    add_codes(&listing, "RequeueExit", &config->requeue_exit_codes);
    add_codes(&listing, "RequeueExitHold", &config->requeue_hold_exit_codes);
    add_site_limits(&listing, &config->site_limits);
    add_counted_things(&listing, config);
    add_policy(&listing, &config->policy);
    vector_sort(&listing.settings, compare_keys);
    return listing.settings;
}
