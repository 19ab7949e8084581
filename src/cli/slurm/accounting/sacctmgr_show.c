/* This file implements `sacctmgr show`. One table of fields serves accounts, users, associations and QOS. */
#include "cli/slurm/accounting/sacctmgr.h"

#include <ctype.h>
#include <string.h>

/* A row describes either an association or a QOS. The member for the other kind is NULL. */
struct entry_row {
    struct row row;
    const struct sacctmgr *asked;
    const struct account_listing *listing;
    const struct association_usage *assoc;
    const struct qos *qos;
    quota_vector quotas; /* These include the inherited ones. */
};

static const struct entry_row *entry(const struct row *row)
{
    return CONTAINER_OF(row, struct entry_row, row);
}

static const struct association *record(const struct row *row)
{
    static const struct association blank;
    return entry(row)->assoc ? &entry(row)->assoc->association : &blank;
}

static const struct association_usage *above(const struct row *row, const struct association_usage *assoc)
{
    return entry(row)->asked->own_limits ? NULL : association_usage_parent(entry(row)->listing, assoc);
}

const char *sacctmgr_qos_of(const struct account_listing *listing, const struct association_usage *assoc)
{
    while (assoc && !assoc->association.qos)
        assoc = association_usage_parent(listing, assoc);
    return assoc ? assoc->association.qos : NULL;
}

/* Returns the row's own quotas, and then those that it inherits. */
static quota_vector quotas_of(const struct row *row)
{
    quota_vector quotas = entry(row)->qos ? entry(row)->qos->quotas : record(row)->quotas;
    quotas.capacity = 0;
    for (const struct association_usage *at = entry(row)->assoc; at && (at = above(row, at));) {
        vector_each (quota, &at->association.quotas) {
            if (!quota_is_for_group(quota) && !quota_find(&quotas, *quota).set)
                arena_push(row->view->arena, &quotas, *quota);
        }
    }
    return quotas;
}

static struct maybe quota_of(const struct row *row, enum quota_scope scope, enum measure measure)
{
    return quota_find(&entry(row)->quotas, (struct quota){ scope, measure });
}

static struct value resources(const struct row *row, enum quota_scope scope, bool in_minutes)
{
    return value_text(sacct_style_resources(row->view->arena, &entry(row)->quotas, scope, in_minutes));
}

#define COUNT(name, scope, measure) \
    static FACT(name, value_maybe(VALUE_NUMBER, quota_of(row, scope, measure)))
COUNT(group_jobs, SCOPE_GROUP, MEASURE_RUNNING_JOBS);
COUNT(group_submit, SCOPE_GROUP, MEASURE_SUBMITTED_JOBS);
COUNT(group_cpus, SCOPE_GROUP, MEASURE_CPUS);
COUNT(group_nodes, SCOPE_GROUP, MEASURE_NODES);
COUNT(group_cpu_minutes, SCOPE_GROUP, MEASURE_CPU_MINUTES);
COUNT(user_jobs, SCOPE_USER, MEASURE_RUNNING_JOBS);
COUNT(user_submit, SCOPE_USER, MEASURE_SUBMITTED_JOBS);
COUNT(account_jobs, SCOPE_ACCOUNT, MEASURE_RUNNING_JOBS);
COUNT(account_submit, SCOPE_ACCOUNT, MEASURE_SUBMITTED_JOBS);
COUNT(job_cpus, SCOPE_JOB, MEASURE_CPUS);
COUNT(job_nodes, SCOPE_JOB, MEASURE_NODES);
COUNT(job_cpu_minutes, SCOPE_JOB, MEASURE_CPU_MINUTES);
static FACT(group_memory, value_maybe(VALUE_MIB, quota_of(row, SCOPE_GROUP, MEASURE_MEMORY_MB)));
static FACT(group_tres, resources(row, SCOPE_GROUP, false));
static FACT(user_tres, resources(row, SCOPE_USER, false));
static FACT(account_tres, resources(row, SCOPE_ACCOUNT, false));
static FACT(job_tres, resources(row, SCOPE_JOB, false));
static FACT(group_minutes, resources(row, SCOPE_GROUP, true));
static FACT(job_minutes, resources(row, SCOPE_JOB, true));

static FACT(running_minutes, resources(row, SCOPE_RUNNING, true));
static FACT(node_tres, resources(row, SCOPE_NODE, false));
static FACT(least_tres, resources(row, SCOPE_MINIMUM, false));

static struct value duration(struct maybe minutes)
{
    return minutes.set ? value_of(VALUE_DURATION, 60 * minutes.value) : NO_VALUE;
}

static FACT(wall, duration(quota_of(row, SCOPE_JOB, MEASURE_WALL_MINUTES)));
static FACT(group_wall, duration(quota_of(row, SCOPE_GROUP, MEASURE_WALL_MINUTES)));

static struct value priority(const struct row *row)
{
    const struct association_usage *at = entry(row)->assoc;
    while (at && !at->association.priority.set)
        at = above(row, at);
    return entry(row)->qos ? value_number(entry(row)->qos->priority)
           : at            ? value_number(at->association.priority.value)
                           : NO_VALUE;
}

/* A user's row names the accounts that the user coordinates, and an account's row names its coordinators. */
static struct value coordinators(const struct row *row)
{
    struct arena *arena = row->view->arena;
    if (record(row)->uid.set)
        return value_text(
            coordinators_accounts_of(arena, entry(row)->listing, (uint32_t)record(row)->uid.value));
    string_vector names = { 0 };
    vector_each (uid, &record(row)->coordinators)
        arena_push(arena, &names, view_user_name(row->view, *uid));
    return value_text(text_join(arena, &names, ","));
}

static struct value default_qos(const struct row *row)
{
    const struct association_usage *at = entry(row)->assoc;
    while (at && !at->association.default_qos)
        at = above(row, at);
    return at ? value_text(at->association.default_qos) : NO_VALUE;
}

static struct value default_account(const struct row *row)
{
    vector_each (other, &entry(row)->listing->associations) {
        if (record(row)->uid.set && other->association.is_default &&
            other->association.uid.value == record(row)->uid.value)
            return value_text(other->association.account);
    }
    return value_text(record(row)->uid.set ? ROOT_ACCOUNT : NULL);
}

static const struct association *account_record(const struct row *row)
{
    return record(row)->uid.set
               ? &association_usage_parent(entry(row)->listing, entry(row)->assoc)->association
               : record(row);
}

static struct value preempt_mode(const struct row *row)
{
    struct buffer *out = view_scratch(row->view);
    for (const char *at = entry(row)->qos ? preempt_mode_name(entry(row)->qos->preempt_mode) : ""; *at; at++)
        buffer_repeat(out, (char)tolower((unsigned char)*at), 1);
    return value_buffer(out);
}

#define OF_QOS(value) (entry(row)->qos ? (value) : NO_VALUE)
static FACT(cluster, value_text(row->view->cluster_name));
static FACT(account, entry(row)->asked->tree &&entry(row)->assoc
                         ? association_usage_indented(row, entry(row)->listing, entry(row)->assoc)
                         : value_text(record(row)->account));
static FACT(user, record(row)->uid.set
                      ? value_text(view_user_name(row->view, (uint32_t)record(row)->uid.value))
                      : NO_VALUE);
static FACT(admin, value_text(maybe_or(record(row)->uid, 1) ? "None" : "Administrator"));
static FACT(description,
            value_text(entry(row)->qos ? entry(row)->qos->description : account_record(row)->description));
static FACT(organization, value_text(account_record(row)->organization));
static FACT(parent, value_text(record(row)->parent));
static FACT(share, association_shares(record(row)));
static FACT(qos_list,
            value_text(text_or(sacctmgr_qos_of(entry(row)->listing, entry(row)->assoc), DEFAULT_QOS)));
static FACT(name, entry(row)->qos        ? value_text(entry(row)->qos->name)
                  : record(row)->uid.set ? user(row)
                                         : account(row));
static FACT(partition, value_text(record(row)->partition));
static FACT(flags, OF_QOS(value_text(entry(row)->qos->flags)));
static FACT(usage_factor,
            OF_QOS(value_printf(row, "%f", (double)qos_usage_factor_millionths(entry(row)->qos) / 1e6)));
static FACT(grace, OF_QOS(value_of(VALUE_DURATION, entry(row)->qos->grace_s)));
static FACT(preempts, OF_QOS(value_text(entry(row)->qos->preempts)));

/* A shortened name means the first field that starts with it, so the order of the rows matters. */
/* clang-format off */
static const struct field fields[] = {
    { "Account", .get = account, .width = 10 },
    { "Acct", "Account", account, .width = 10 },
    { "AdminLevel", "Admin", admin, .width = 9 },
    { "Cluster", .get = cluster, .width = 10 },
    { "ControlHost", .width = 15 },
    { "ControlPort", .width = 12 },
    { "Coordinators", "Coord Accounts", coordinators, .width = 20 },
    { "DefaultAccount", "Def Acct", default_account, .width = 10 },
    { "DefaultQOS", "Def QOS", default_qos, .width = 9 },
    { "Description", "Descr", description, .width = 20 },
    { "Fairshare", "Share", share, .width = 9 },
    { "Flags", .get = flags, .width = 40 },
    { "GraceTime", .get = grace, .width = 10 },
    { "GrpCPUMins", .get = group_cpu_minutes, .width = 11 },
    { "GrpCPUs", .get = group_cpus, .width = 8 },
    { "GrpJobs", .get = group_jobs, .width = 7 },
    { "GrpMemory", "GrpMem", group_memory, .width = 7 },
    { "GrpNodes", .get = group_nodes, .width = 8 },
    { "GrpSubmitJobs", "GrpSubmit", group_submit, .width = 9 },
    { "GrpTRES", .get = group_tres, .width = 13 },
    { "GrpTRESMins", .get = group_minutes, .width = 13 },
    { "GrpTRESRunMins", .get = running_minutes, .width = 13 },
    { "GrpWall", .get = group_wall, .width = 11 },
    { "MaxCPUMinsPerJob", "MaxCPUMins", job_cpu_minutes, .width = 11 },
    { "MaxCPUsPerJob", "MaxCPUs", job_cpus, .width = 8 },
    { "MaxJobs", .get = user_jobs, .width = 7 },
    { "MaxJobsPA", .get = account_jobs, .width = 9 },
    { "MaxJobsPU", .get = user_jobs, .width = 9 },
    { "MaxJobsPerAccount", "MaxJobsPA", account_jobs, .width = 9 },
    { "MaxJobsPerUser", "MaxJobsPU", user_jobs, .width = 9 },
    { "MaxNodesPerJob", "MaxNodes", job_nodes, .width = 8 },
    { "MaxSubmitJobs", "MaxSubmit", user_submit, .width = 9 },
    { "MaxSubmitJobsPerAccount", "MaxSubmitPA", account_submit, .width = 11 },
    { "MaxSubmitJobsPerUser", "MaxSubmitPU", user_submit, .width = 11 },
    { "MaxSubmitJobsPU", "MaxSubmitPU", user_submit, .width = 11 },
    { "MaxSubmitPA", .get = account_submit, .width = 11 },
    { "MaxSubmitPU", .get = user_submit, .width = 11 },
    { "MaxTRESPerJob", "MaxTRES", job_tres, .width = 13 },
    { "MaxTRESMinsPerJob", "MaxTRESMins", job_minutes, .width = 13 },
    { "MaxTRESPA", .get = account_tres, .width = 13 },
    { "MaxTRESPU", .get = user_tres, .width = 13 },
    { "MaxTRESPerAccount", "MaxTRESPA", account_tres, .width = 13 },
    { "MaxTRESPerNode", .get = node_tres, .width = 14 },
    { "MaxTRESPerUser", "MaxTRESPU", user_tres, .width = 13 },
    { "MaxWallDurationPerJob", "MaxWall", wall, .width = 11 },
    { "MinTRESPerJob", "MinTRES", least_tres, .width = 13 },
    { "Name", .get = name, .width = 10 },
    { "Organization", "Org", organization, .width = 20 },
    { "ParentName", .get = parent, .width = 10 },
    { "Partition", .get = partition, .width = 10 },
    { "Preempt", .get = preempts, .width = 10 },
    { "PreemptExemptTime", .width = 19 },
    { "PreemptMode", .get = preempt_mode, .width = 11 },
    { "Priority", .get = priority, .width = 10 },
    { "QOSLevel", "QOS", qos_list, .width = 20 },
    { "RPC", .width = 5 },
    { "Shares", "Share", share, .width = 9 },
    { "User", .get = user, .width = 10 },
    { "UsageFactor", .get = usage_factor, .width = 11 },
    { "UsageThres", .width = 10 },
};
/* clang-format on */

const struct field_table sacctmgr_fields = { "entity", fields, COUNT_OF(fields) };

static const char *default_format(const struct sacctmgr *asked)
{
    switch (asked->subject) {
    case SUBJECT_ACCOUNT:
        return !asked->with_associations ? "Account,Descr,Org"
                                         : "Account,Descr,Org,Cluster,ParentName,User,Share,Priority,GrpJobs,"
                                           "GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins,MaxJobs,"
                                           "MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS";
    case SUBJECT_USER:
        return !asked->with_associations
                   ? "User,DefaultAccount,Admin"
                   : "User,DefaultAccount,Admin,Cluster,Account,Partition,Share,Priority,MaxJobs,MaxNodes,"
                     "MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS";
    case SUBJECT_QOS:
        return "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThres,UsageFactor,"
               "GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,"
               "MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES";
    case SUBJECT_CLUSTER:
        return "Cluster,ControlHost,ControlPort,RPC,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,"
               "MaxSubmit,MaxWall,QOS,DefaultQOS";
    case SUBJECT_ASSOCIATION:
    case SUBJECT_TRES:
    case SUBJECT_COORDINATOR:
    case SUBJECT_CONFIGURATION:
        break;
    }
    return "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,"
           "MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins";
}

typedef VECTOR(struct entry_row) entry_vector;

static bool is_listed(const struct sacctmgr *asked, const struct association_usage *assoc,
                      const entry_vector *earlier)
{
    struct maybe uid = assoc->association.uid;
    if (!sacctmgr_chooses(asked, assoc) || asked->subject == SUBJECT_QOS)
        return false;
    if (asked->subject == SUBJECT_CLUSTER)
        return !earlier->count;
    if (asked->subject != SUBJECT_USER)
        return asked->subject == SUBJECT_ASSOCIATION || asked->with_associations || !uid.set;
    for (size_t i = 0; !asked->with_associations && i < earlier->count; i++)
        uid.set &= earlier->items[i].assoc->association.uid.value != uid.value;
    return uid.set;
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry_row *left = a, *right = b;
    fact *key = left->asked->subject == SUBJECT_USER ? user : account;
    int order = strcmp(text_or(key(&left->row).text, ""), text_or(key(&right->row).text, ""));
    return order ? order : COMPARE(left->assoc, right->assoc);
}

bool sacctmgr_show(const struct sacctmgr *asked, const struct account_listing *listing, struct view *view,
                   struct error *err)
{
    entry_vector rows = { 0 };
    vector_each (assoc, &listing->associations) {
        if (is_listed(asked, assoc, &rows))
            arena_push(view->arena, &rows, (struct entry_row){ { view }, asked, listing, assoc });
    }
    if (asked->subject != SUBJECT_ASSOCIATION && !asked->tree)
        vector_sort(&rows, compare_entries);
    vector_each (qos, &listing->qos) {
        if (asked->subject == SUBJECT_QOS && sacctmgr_chooses_qos(asked, qos))
            arena_push(view->arena, &rows, (struct entry_row){ { view }, asked, listing, .qos = qos });
    }

    AUTO_BUFFER struct buffer out = { 0 };
    struct layout layout;
    const char *usual = arena_printf(view->arena, "%s%s", default_format(asked),
                                     asked->with_coordinators ? ",Coordinators" : "");
    const char *format = text_or(asked->format, usual), *name = strcasestr(format, "Account,");
    /* The indentation of a tree shows only if the account names are aligned to the left. */
    if (asked->tree && name && (name == format || name[-1] == ','))
        format =
            arena_printf(view->arena, "%.*sAccount%%-20%s", (int)(name - format), format, strchr(name, ','));
    if (!sacct_style_begin(&asked->shared, view->arena, &sacctmgr_fields, format, &layout, &out, err))
        return false;
    if (asked->format)
        listing_warn_of_empty_fields(view->arena, &asked->shared, &layout);
    vector_each (row, &rows) {
        row->quotas = quotas_of(&row->row);
        table_add_row(&layout, &row->row, &out);
    }
    table_flush(&out);
    return true;
}
