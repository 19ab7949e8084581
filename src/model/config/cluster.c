/* cluster.c: reads the settings of the whole cluster. Its table has every key that a slurm.conf may hold. */
#include "model/config/loader.h"

#include "base/duration.h"
#include "model/config/site_plugins.h"
#include "model/limits.h"
#include "model/parallel_environment.h"
#include "model/process_limits.h"
#include "model/resource_alias.h"

#include <string.h>

static bool set_cluster_name(const struct assignment *to, struct error *err)
{
    if (!node_name_check(to->value, err))
        return error_set(err, ERR_CONFIG, "cannot use \"%.80s\"; use letters, digits, '-', '_' and '.'",
                         to->value);
    return key_set_text(to, err);
}

static bool set_program(const struct assignment *to, struct error *err)
{
    if (*to->value != '/')
        return error_set(err, ERR_CONFIG, "cannot use \"%.80s\"; give the program's full path", to->value);
    return key_set_text(to, err);
}

static bool set_site_script(const struct assignment *to, struct error *err)
{
    return *to->value ? set_program(to, err) : key_set_text(to, err);
}

static bool set_folder(const struct assignment *to, struct error *err)
{
    if (*to->value && *to->value != '/')
        return error_set(err, ERR_CONFIG, "cannot use \"%.80s\"; give the folder's full path", to->value);
    return key_set_text(to, err);
}

static bool set_container_runtime(const struct assignment *to, struct error *err)
{
    const char *name = *to->value == '/' ? strrchr(to->value, '/') + 1 : to->value;
    if (*to->value && !text_list_has("enroot,apptainer,singularity,podman", name))
        return error_set(err, ERR_CONFIG,
                         "cannot use \"%.80s\"; give enroot, apptainer or podman, or the full path of one",
                         to->value);
    return key_set_text(to, err);
}

static bool set_reconfigure_flags(const struct assignment *to, struct error *err)
{
    *(bool *)to->field = key_value_in(to, "KeepPartInfo");
    return !*to->value || key_value_in(to, "KeepPartInfo") ||
           key_ignore(to, "rota takes only KeepPartInfo, by itself", err);
}

static bool set_cut_off_jobs(const struct assignment *to, struct error *err)
{
    *(bool *)to->field = key_value_in(to, "run");
    return key_value_in(to, "run,freeze") ||
           error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write freeze or run", to->value);
}

static bool set_inverted_flag(const struct assignment *to, struct error *err)
{
    bool *flag = to->field;
    if (!key_set_flag(to, err))
        return false;
    *flag = !*flag;
    return true;
}

static bool set_private_data(const struct assignment *to, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct config *config = CONTAINER_OF(to->field, struct config, private_jobs);
    config->private_jobs = config->private_usage = config->private_events = false;
    string_vector words = text_split(&scratch, to->value, ",");
    vector_each (word, &words) {
        if (text_equal_nocase(*word, "jobs") || text_equal_nocase(*word, "job"))
            config->private_jobs = true;
        else if (text_equal_nocase(*word, "usage") || text_equal_nocase(*word, "users"))
            config->private_usage = true;
        else if (text_equal_nocase(*word, "events"))
            config->private_events = true;
        else if (!text_equal_nocase(*word, "none") && !text_equal_nocase(*word, "cloud"))
            return error_set(err, ERR_CONFIG,
                             "rota cannot keep \"%.40s\" private; give jobs, usage, users or events", *word);
    }
    return true;
}

static bool set_node_return(const struct assignment *to, struct error *err)
{
    if (!key_value_in(to, "0,1,2"))
        return error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write 0, 1 or 2", to->value);
    *(enum node_return *)to->field = RETURN_NEVER + (*to->value - '0');
    return true;
}

static bool set_withheld_limits(const struct assignment *to, struct error *err)
{
    return process_limits_parse(to->value, to->field, err);
}

static bool set_propagated_limits(const struct assignment *to, struct error *err)
{
    uint32_t propagated;
    if (!process_limits_parse(to->value, &propagated, err))
        return false;
    *(uint32_t *)to->field = process_limits_all() & ~propagated;
    return true;
}

static bool set_certificate_life(const struct assignment *to, struct error *err)
{
    int64_t life_s;
    if (!duration_parse(to->value, &life_s, err))
        return false;
    *(uint32_t *)to->field = (uint32_t)life_s;
    return (life_s > 0 && life_s <= INT32_MAX) ||
           error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; give a length of time, such as 180-0",
                     to->value);
}

static bool set_qsub_dialect(const struct assignment *to, struct error *err)
{
    if (!key_value_in(to, "sge,pbs"))
        return error_set(err, ERR_CONFIG, "cannot use \"%.80s\"; write sge or pbs", to->value);
    return key_set_text(to, err);
}

static bool set_parallel_environments(const struct assignment *to, struct error *err)
{
    return parallel_environments_parse(to->arena, to->value, &(parallel_environment_vector){ 0 }, err) &&
           key_set_text(to, err);
}

static bool set_resource_aliases(const struct assignment *to, struct error *err)
{
    return resource_aliases_parse(to->arena, to->value, &(resource_alias_vector){ 0 }, err) &&
           key_set_text(to, err);
}

static bool set_database(const struct assignment *to, struct error *err)
{
    /* The value is not quoted back, since it may hold a password. */
    if (!text_after(to->value, "postgresql://") && !text_after(to->value, "postgres://"))
        return error_set(
            err, ERR_CONFIG,
            "write a URL, as in postgresql://USER@HOST/DATABASE, or leave the key out for SQLite");
    return key_set_text(to, err);
}

/* Reads an age in the format of slurmdbd.conf, in which a bare number counts months. */
static bool set_history_life(const struct assignment *to, struct error *err)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {
        { "months", 2678400 }, { "days", 86400 }, { "hours", 3600 }, { "minutes", 60 }, { "seconds", 1 }
    };
    const char *unit = to->value;
    uint64_t count = 0;
    *(int64_t *)to->field = 0;
    for (size_t i = 0; i < COUNT_OF(units) && (i || number_scan(&unit, 100000, &count)); i++) {
        if (count && text_after_nocase(units[i].name, unit)) {
            *(int64_t *)to->field = (int64_t)count * units[i].seconds;
            return true;
        }
    }
    return key_value_in(to, "NONE") ||
           error_set(err, ERR_CONFIG,
                     "cannot use \"%.40s\"; write NONE, or an age such as 12months, 90days or 6hours",
                     to->value);
}

static bool set_first_job_id(const struct assignment *to, struct error *err)
{
    uint32_t id;
    if (!key_set_positive(&(struct assignment){ .value = to->value, .field = &id }, err))
        return false;
    *(uint64_t *)to->field = id;
    return true;
}

static bool set_array_size(const struct assignment *to, struct error *err)
{
    if (!key_set_count(to, err))
        return false;
    if (*(uint32_t *)to->field > RANGES_MAX_ID + 1)
        return error_set(err, ERR_CONFIG, "%s is too large; write at most %u", to->value, RANGES_MAX_ID + 1);
    return true;
}

static bool set_byte_limit(const struct assignment *to, struct error *err)
{
    return size_parse(to->value, MIB, to->field, err) &&
           (*(uint64_t *)to->field || error_set(err, ERR_CONFIG, "cannot use 0; give a size, such as 4G"));
}

static bool set_over_time(const struct assignment *to, struct error *err)
{
    return duration_parse(to->value, to->field, err);
}

static bool set_idle_gpu_time(const struct assignment *to, struct error *err)
{
    int64_t *seconds = to->field;
    if (!duration_parse(to->value, seconds, err))
        return false;
    if (*seconds >= DURATION_UNLIMITED)
        *seconds = 0;
    return true;
}

static bool set_licenses(const struct assignment *to, struct error *err)
{
    char *list = arena_strdup(to->arena, to->value);
    /* Older files write '*' for ':', and ';' for ','. */
    for (char *at = list; (at = strpbrk(at, "*;")); at++)
        *at = *at == '*' ? ':' : ',';
    gres_vector *licenses = to->field;
    licenses->count = 0;
    return gres_parse(to->arena, list, licenses, err);
}

static bool set_exit_codes(const struct assignment *to, struct error *err)
{
    AUTO_RANGES struct ranges codes = { 0 };
    if (*to->value && (!ranges_parse(&codes, to->value, err) || ranges_last(&codes) > UINT8_MAX))
        return error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; list exit codes up to 255, as in 1-9,18",
                         to->value);
    u32_vector *list = to->field;
    list->count = 0;
    vector_each (run, &codes.runs) {
        range_each (code, run)
            arena_push(to->arena, list, code);
    }
    return true;
}

static bool set_script_size(struct config *config, const char *text, struct error *err)
{
    if (!size_parse(text, 1, &config->max_script_bytes, err))
        return false;
    if (!config->max_script_bytes || config->max_script_bytes > LIMIT_SCRIPT_BYTES)
        return error_set(err, ERR_CONFIG, "cannot use max_script_size=%s; write 1 to %" PRIu64 " bytes", text,
                         LIMIT_SCRIPT_BYTES);
    return true;
}

static bool set_parameters(const struct assignment *to, struct error *err)
{
    struct config *config = to->record;
    string_vector items = text_split(to->arena, to->value, ",");
    vector_each (item, &items) {
        const char *script_size = text_after_nocase(*item, "max_script_size=");
        const char *switch_wait = text_after_nocase(*item, "max_switch_wait=");
        if (switch_wait && !number_parse_u32(switch_wait, &config->network.max_wait_s))
            return error_set(err, ERR_CONFIG, "max_switch_wait takes a number of seconds, not \"%.40s\"",
                             switch_wait);
        if (switch_wait)
            continue;
        if (text_equal_nocase(*item, "kill_invalid_depend"))
            config->cancel_stranded = true;
        else if (text_after_nocase(*item, "max_array_tasks="))
            return error_set(
                err, ERR_UNSUPPORTED,
                "max_array_tasks is refused, because rota would take larger arrays; set MaxArraySize");
        else if (!script_size)
            key_ignore_harmless(
                &(struct assignment){ .loader = to->loader,
                                      .name = arena_printf(to->arena, "%s=%.60s", to->name, *item) },
                "it tunes Slurm's scheduler", err);
        else if (!set_script_size(config, script_size, err))
            return false;
    }
    return true;
}

static bool set_select_type(const struct assignment *to, struct error *err)
{
    *(bool *)to->field = key_value_in(to, "select/linear");
    return key_value_in(to, "select/linear,select/cons_res,select/cons_tres") ||
           key_ignore(to, "rota packs jobs as select/cons_tres does", err);
}

/* Gres= on a node is all that rota needs, so the list of types is only checked. */
static bool accept_gres_types(const struct assignment *to, struct error *err)
{
    return gres_parse(to->arena, to->value, &(gres_vector){ 0 }, err);
}

/* These limits are read like a partition's, and every partition then inherits them. */
static bool set_site_limit(const struct assignment *to, struct error *err)
{
    struct config *config = to->record;
    struct assignment to_limits = { .arena = to->arena, .record = &config->site_limits };
    if (key_apply(&partition_keys, to_limits, &(struct setting){ to->name, to->value }, err))
        return true;
    return error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write a whole number, of megabytes for memory",
                     to->value);
}

#define CLUSTER(function, member) .apply = (function), .offset = offsetof(struct config, member)
static const struct key rows[] = {
    { "ClusterName", CLUSTER(set_cluster_name, cluster_name) },
    { "FirstJobId", CLUSTER(set_first_job_id, first_job_id) },
    { "MaxArraySize", CLUSTER(set_array_size, max_array_size) },
    { "MaxJobCount", CLUSTER(key_set_positive, max_job_count) },
    { "MaxJobsPerUser", CLUSTER(key_set_positive, max_jobs_per_user) },
    { "MaxQueuedBytesPerUser", CLUSTER(set_byte_limit, max_queued_bytes_per_user) },
    { "MaxStoredBytesPerUser", CLUSTER(set_byte_limit, max_stored_bytes_per_user) },
    { "MinJobAge", CLUSTER(key_set_count, min_job_age_s) },
    { "PurgeJobAfter", CLUSTER(set_history_life, history_life_s) },
    { "StateDatabase", CLUSTER(set_database, database_url) },
    { "IdleGpuTime", CLUSTER(set_idle_gpu_time, idle_gpu_s) },
    { "KillWait", CLUSTER(key_set_count, kill_wait_s) },
    { "OverTimeLimit", CLUSTER(set_over_time, over_time_s) },
    { "StallTime", CLUSTER(set_over_time, stall_time_s) },
    { "JobRequeue", CLUSTER(key_set_flag, requeue_by_default) },
    { "JobFileAppend", CLUSTER(key_set_flag, append_by_default) },
    { "RequeueExit", CLUSTER(set_exit_codes, requeue_exit_codes) },
    { "RequeueExitHold", CLUSTER(set_exit_codes, requeue_hold_exit_codes) },
    { "MailProg", CLUSTER(set_program, mail_program) },
    { "MailDomain", CLUSTER(key_set_text, mail_domain) },
    { "SlurmdTimeout", CLUSTER(key_set_count, lease_s) },
    { "CutOffJobs", CLUSTER(set_cut_off_jobs, cut_off_jobs_run_on) },
    { "ReturnToService", CLUSTER(set_node_return, node_return) },
    { "MaxBatchRequeue", CLUSTER(key_set_count, max_node_losses) },
    { "UserNodes", CLUSTER(key_set_flag, allows_user_nodes) },
    { "PropagateResourceLimits", CLUSTER(set_propagated_limits, withheld_limits) },
    { "PropagateResourceLimitsExcept", CLUSTER(set_withheld_limits, withheld_limits) },
    { "CertificateLifetime", CLUSTER(set_certificate_life, certificate_life_s) },
    { "Operators", CLUSTER(key_set_text, operators) },
    { "Prolog", CLUSTER(set_site_script, prolog) },
    { "Epilog", CLUSTER(set_site_script, epilog) },
    { "TaskProlog", CLUSTER(set_site_script, task_prolog) },
    { "TaskEpilog", CLUSTER(set_site_script, task_epilog) },
    { "ContainerRuntime", CLUSTER(set_container_runtime, container_runtime) },
    { "ContainerFolder", CLUSTER(set_folder, container_folder) },
    { "PrologSlurmctld", CLUSTER(set_site_script, controller_prolog) },
    { "EpilogSlurmctld", CLUSTER(set_site_script, controller_epilog) },
    { "PrologFlags", .apply = site_plugins_set_prolog_flags },
    { "JobSubmitPlugins", .apply = site_plugins_set_submit },
    { "JobContainerType,NamespaceType", .apply = site_plugins_set_container },
    { "PrologEpilogTimeout", CLUSTER(key_set_count, prolog_epilog_timeout_s) },
    { "ReconfigFlags", CLUSTER(set_reconfigure_flags, keeps_partition_changes) },
    { "RebootProgram", CLUSTER(set_site_script, reboot_command) },
    { "HealthCheckProgram", CLUSTER(set_site_script, health_program) },
    { "HealthCheckInterval", CLUSTER(key_set_count, health_interval_s) },
    { "HealthCheckTimeout", CLUSTER(key_set_positive, health_timeout_s) },
    { "HealthCheckResumes", CLUSTER(set_inverted_flag, health_keeps_drain) },
    { "PrivateData", CLUSTER(set_private_data, private_jobs) },
    { "QsubDialect", CLUSTER(set_qsub_dialect, qsub_dialect) },
    { "PbsServer", CLUSTER(set_cluster_name, pbs_server) },
    { "ParallelEnvironments", CLUSTER(set_parallel_environments, parallel_environments) },
    { "PerJobResources", CLUSTER(key_set_text, per_job_resources) },
    { "ResourceAlias", CLUSTER(set_resource_aliases, resource_aliases) },
    { "Licenses", CLUSTER(set_licenses, licenses) },
    { "SelectType", CLUSTER(set_select_type, site_limits.exclusive) },
    { "PriorityType", CLUSTER(policy_set_priority_type, policy.by_arrival) },
    { "SchedulerType", CLUSTER(policy_set_scheduler_type, policy.backfills) },
    { "BackfillDepth", CLUSTER(key_set_positive, policy.backfill_depth) },
    { "JobSizeDelay", CLUSTER(policy_set_span, policy.size_delay_s) },
    { "FairShareDelay", CLUSTER(policy_set_span, policy.fair_share_delay_s) },
    { "PriorityWeightAge", CLUSTER(policy_set_weight, policy.ignores_age) },
    { "PriorityWeightAssoc", CLUSTER(policy_set_weight, policy.ignores_association) },
    { "PriorityWeightFairshare", CLUSTER(policy_set_weight, policy.ignores_fair_share) },
    { "PriorityWeightJobSize", CLUSTER(policy_set_weight, policy.ignores_size) },
    { "PriorityWeightQOS", CLUSTER(policy_set_weight, policy.ignores_qos) },
    { "PriorityFlags", CLUSTER(policy_set_priority_flags, policy.bills_largest) },
    { "PriorityDecayHalfLife", CLUSTER(policy_set_span, policy.half_life_s) },
    { "AccountingStorageEnforce", CLUSTER(policy_set_enforcement, policy.members_only) },
    { "PreemptType", CLUSTER(policy_set_preempt_type, policy.preempt_basis) },
    { "PreemptMode", CLUSTER(policy_set_preempt_mode, policy.preempt_mode) },
    { "PreemptExemptTime", CLUSTER(policy_set_exempt_time, policy.preempt_exempt_s) },
    { "SubmitHook", CLUSTER(set_site_script, policy.submit_hook) },
    { "SubmitHookTimeout", CLUSTER(key_set_positive, policy.submit_hook_timeout_s) },
    { "TopologyPlugin", .apply = topology_set_plugin },
    { "TopologyParam", .apply = topology_set_parameters },
    { "GresTypes", .apply = accept_gres_types },
    { "SchedulerParameters,DependencyParameters", .apply = set_parameters },
    { "DefMemPerCPU,DefMemPerNode,DefMemPerGPU,DefCpuPerGPU,MaxMemPerCPU,MaxMemPerNode",
      .apply = set_site_limit },

    { "SlurmctldHost,SlurmctldAddr,SlurmctldPort,SlurmdPort,ControlMachine,ControlAddr,BackupController,"
      "BackupAddr,SchedulerPort,SrunPortRange,CommunicationParameters,RoutePlugin,TreeWidth",
      .ignored = "the controller runs where it is started, and agents dial it" },
    { "SlurmUser,SlurmdUser", .ignored = "the daemons run as the user who starts them" },
    { "StateSaveLocation,SlurmdSpoolDir,SlurmctldPidFile,SlurmdPidFile,SlurmctldLogFile,SlurmdLogFile,"
      "SlurmSchedLogFile,JobCheckpointDir",
      .ignored = "state and logs are kept in the cluster's folder" },
    { "SlurmctldDebug,SlurmdDebug,SlurmctldSyslogDebug,SlurmdSyslogDebug,SlurmSchedLogLevel,DebugFlags,"
      "LogTimeFormat",
      .ignored = "rota's logs have one level and one format" },
    { "AuthType,AuthInfo,AuthAltParameters,CredType,CryptoType,HashPlugin,TLSType,TLSParameters,"
      "CertgenType,CertgenParameters,CertmgrType,CertmgrParameters,JobCredentialPrivateKey,"
      "JobCredentialPublicCertificate",
      .ignored = "rota learns who is calling from the kernel" },
    { "AccountingStorageType,AccountingStorageHost,AccountingStorageBackupHost,AccountingStorageExternalHost,"
      "AccountingStoragePort,AccountingStorageUser,AccountingStoragePass,AccountingStorageLoc,"
      "AccountingStorageParameters,AccountingStorageTRES,AccountingStoreFlags,AccountingStoreJobComment,"
      "DefaultStorageType,DefaultStorageHost,DefaultStoragePort,DefaultStorageUser,DefaultStoragePass,"
      "DefaultStorageLoc,JobCompHost,JobCompPort,JobCompUser,JobCompPass,JobCompLoc,"
      "JobCompParams,MaxDBDMsgs,TrackWCKey",
      .ignored = "every job is recorded in rota's own store" },
    { "ProctrackType,TaskPlugin,TaskPluginParam,JobAcctGatherType,JobAcctGatherFrequency,JobAcctGatherParams,"
      "AcctGatherNodeFreq,AcctGatherEnergyType,AcctGatherInterconnectType,AcctGatherInfinibandType,"
      "AcctGatherFilesystemType,AcctGatherProfileType,ExtSensorsType,ExtSensorsFreq,CoreSpecPlugin,"
      "AllowSpecResourcesUsage,MemLimitEnforce,TmpFS",
      .ignored = "rota tracks, confines and measures jobs by itself" },
    { "PluginDir,SlurmctldPlugstack,SlurmdPlugstack,CliFilterParameters,"
      "CheckpointType,"
      "PrEpPlugins,PrEpParameters,SwitchType,SwitchParameters,LaunchType,DataParserParameters,HttpParserType,"
      "UrlParserType,MetricsType,MetricsParameters,MetricsAuthUsers,Layouts",
      .ignored = "rota loads none of Slurm's plugins", .native_values = "switch/none,checkpoint/none" },
    { "SlurmctldParameters,SlurmdParameters,LaunchParameters,FederationParameters,"
      "LicenseParameters,BcastExclude,BcastParameters,SbcastParameters,X11Parameters,"
      "MsgAggregationParams,FastSchedule,CacheGroups,GroupUpdateForce,GroupUpdateTime,MaxJobId,MaxNodeCount,"
      "SchedulerRootFilter,SchedulerAuth,ChosLoc",
      .ignored = "it tunes Slurm's own programs" },
    { "SlurmctldTimeout,MessageTimeout,TCPTimeout,EioTimeout,KeepAliveTime,BatchStartTimeout,"
      "EpilogMsgTime,GetEnvTimeout,CompleteWait,InactiveLimit,UnkillableStepTimeout",
      .ignored = "rota keeps its own watch on nodes and jobs" },
    { "HealthCheckNodeState", .ignored = "every node is checked, whatever its state", .native_values = "ANY",
      .cure = "have the program pass over a busy node" },
    { "AuthAltTypes", .ignored = "rota takes no JSON web tokens",
      .cure = "make tokens with `rota api-token`" },
    { "JobCompType", .ignored = "ended jobs go only to rota's own store", .native_values = "jobcomp/none",
      .cure = "read them with sacct, or follow `rota events`" },
    { "PlugStackConfig", .ignored = "rota loads no SPANK plugins",
      .cure = "do their work in Prolog, Epilog or SubmitHook" },
    { "BurstBufferType", .ignored = "jobs that ask for a burst buffer are refused",
      .cure = "stage files in the job's script" },
    { "NodeFeaturesPlugins", .ignored = "a job never changes a node's features",
      .cure = "list them in Features" },
    { "ScronParameters", .ignored = "rota has no scrontab", .cure = "call sbatch from cron" },
    { "MpiDefault,MpiParams", .ignored = "PMI-1, PMI-2 and PMIx are all served", .native_values = "none" },
    { "KillOnBadExit,WaitTime,InteractiveStepOptions,SallocDefaultCommand",
      .ignored = "rota has no such default", .native_values = "none,0",
      .cure = "give the option to srun or salloc" },
    { "PropagatePrioProcess", .ignored = "a job has the scheduling priority of its node's agent",
      .native_values = "0", .cure = "use nice in the script" },
    { "SrunProlog,SrunEpilog,ResvProlog,ResvEpilog,UnkillableStepProgram,"
      "SlurmctldPrimaryOnProg,SlurmctldPrimaryOffProg",
      .ignored = "rota has no such site script", .cure = "use Prolog, Epilog or HealthCheckProgram" },
    { "ResumeProgram,SuspendProgram,SuspendTime,ResumeTimeout,SuspendTimeout,SuspendExcNodes,SuspendExcParts",
      .apply = power_saving_set },
    { "PrologTimeout,EpilogTimeout", .ignored = "both scripts have one limit",
      .cure = "set PrologEpilogTimeout" },
    { "ResumeRate,SuspendRate", .ignored = "a pool makes up to 8 calls at once" },
    { "ResumeFailProgram", .ignored = "SuspendProgram is run for a node that does not come",
      .cure = "do its work there" },
    { "SuspendExcStates", .ignored = "nodes that are down or drained are always left on",
      .cure = "name other nodes in SuspendExcNodes" },
    { "PowerPlugin,PowerParameters,CpuFreqDef,CpuFreqGovernors,GpuFreqDef",
      .ignored = "rota does not manage power caps or clock rates", .cure = "set them in Prolog" },
    { "PriorityCalcPeriod,PriorityFavorSmall,PriorityMaxAge,PriorityParameters,PrioritySiteFactorPlugin,"
      "PrioritySiteFactorParameters,FairShareDampeningFactor",
      .ignored = "rota does not use Slurm's formula for priorities",
      .cure = "tune FairShareDelay and JobSizeDelay" },
    { "PriorityWeightPartition,PriorityWeightTRES", .ignored = "rota's priorities have no such factor",
      .cure = "use PriorityTier or a QOS", .native_values = "0" },
    { "PriorityUsageResetPeriod", .ignored = "use is never reset by itself",
      .cure = "run `sacctmgr modify ... set RawUsage=0` from cron", .native_values = "NONE" },
    { "ResvOverRun", .ignored = "jobs end with their reservation", .cure = "make reservations longer",
      .native_values = "0" },
    { "PreemptParameters", .ignored = "rota preempts the jobs that lose least",
      .cure = "protect young jobs with PreemptExemptTime" },
    { "SchedulerTimeSlice", .ignored = "jobs never take turns on a CPU" },
    { "SelectTypeParameters", .ignored = "rota always counts CPUs, memory and GPUs",
      .cure = "check that RealMemory and DefMemPerCPU are right",
      .native_values = "CR_Core_Memory,CR_CPU_Memory" },
    { "EnforcePartLimits",
      .ignored = "a job that no partition allows is always refused, and any other is taken",
      .cure = "have jobs name only partitions that they fit", .native_values = "ANY,YES" },

    { "DisableRootJobs", .refused = "rota would run root's jobs", .native_values = "NO,0" },
    { "MCSPlugin,MCSParameters", .refused = "rota would let jobs with different labels share a node",
      .native_values = "mcs/none" },
    { "UsePAM", .refused = "rota would start jobs without asking PAM", .native_values = "NO,0" },
    { "CliFilterPlugins",
      .refused = "rota would take jobs without the filter, whose rules belong in SubmitHook",
      .native_values = "none,cli_filter/none" },
    { "MaxStepCount", .refused = "rota would bound a job's steps only by MaxStoredBytesPerUser",
      .native_values = "40000" },
    { "MaxTasksPerNode",
      .refused = "rota would bound tasks only by CPUs, as with a partition's MaxCPUsPerNode",
      .native_values = "512" },
    { "VSizeFactor", .refused = "rota would not limit virtual memory", .native_values = "0" },
    { "FrontendName", .refused = "rota would run scripts on the nodes, not on a front end" },

    /* These keys never reach this table. They are listed so that a misspelling of one of them is
     * recognised. */
    { "NodeName,NodeSet,DownNodes,PartitionName", .refused = "it must start a line" },
};
static const struct key_table cluster_keys = { "the cluster", rows, COUNT_OF(rows) };

/* A node's or a partition's key at the start of a line usually means that the line above lacks its final
 * backslash. */
static bool check_in_place(const char *key, struct error *err)
{
    bool of_node = key_is_known(&node_keys, key);
    if (key_is_known(&cluster_keys, key) || (!of_node && !key_is_known(&partition_keys, key)))
        return true;
    return error_set(err, ERR_CONFIG,
                     "%s belongs on a line that starts with %s=; to continue the line above, end it with \\",
                     key, of_node ? "NodeName" : "PartitionName");
}

bool cluster_read_line(struct loader *loader, const setting_vector *line, struct error *err)
{
    struct assignment to = { .arena = loader->arena, .loader = loader, .record = loader->config };
    vector_each (setting, line) {
        if (!check_in_place(setting->key, err) || !key_apply(&cluster_keys, to, setting, err))
            return false;
    }
    return true;
}
