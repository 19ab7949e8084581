#include "cli/slurm/scontrol/show_limits.h"

#include "base/map.h"
#include "base/size.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/listing/tres.h"
#include "cli/slurm/terms.h"
#include "wire/policy_requests.h"

/* The resources are shown in Slurm's order. */
static const enum tres_kind resources[] = { TRES_CPU, TRES_MEMORY, TRES_NODE, TRES_BILLING, TRES_GPU };

/* What the live jobs of an association or a QOS hold. */
struct holding {
    uint64_t running, submitted;
    uint64_t amounts[TRES_COUNT];
};

struct report {
    struct view *view;
    const char *gap; /* This separates the lines of a record. */
    const char *users, *accounts, *qos, *sections;
    const struct account_listing *listing;
    struct map parents;  /* Maps an account to its association. */
    struct map defaults; /* Maps a uid to the user's default association. */
    struct map holdings, counted_nodes;
    struct buffer out;
};

static const char *key_of(const struct report *report, const char *account, struct maybe uid)
{
    return arena_printf(report->view->arena, "account %s %" PRId64, account, maybe_or(uid, -1));
}

static const char *qos_key(const struct report *report, const char *qos)
{
    return arena_printf(report->view->arena, "qos %s", qos);
}

static struct holding *holding_of(struct report *report, const char *key)
{
    struct holding *holding = map_get_text(&report->holdings, key);
    if (!holding)
        map_put_text(&report->holdings, key, holding = arena_new(report->view->arena, struct holding));
    return holding;
}

/* A node that several jobs share counts once. */
static void count_job(struct report *report, const char *key, const struct job *job)
{
    struct holding *holding = holding_of(report, key);
    AUTO_RANGES struct ranges tasks = { 0 };
    holding->submitted +=
        job->tasks && ranges_parse(&tasks, job->tasks, &(struct error){ 0 }) ? ranges_count(&tasks) : 1;
    if (job->state == JOB_PENDING || !job->allocation)
        return;
    struct tres tres = tres_allocated(report->view->arena, job);
    holding->running++;
    holding->amounts[TRES_CPU] += tres.cpus;
    holding->amounts[TRES_MEMORY] += tres.memory_bytes / MIB;
    holding->amounts[TRES_BILLING] += tres.billing;
    vector_each (alloc, &job->allocation->node_allocs) {
        AUTO_FREE char *pair = xasprintf("%s %s", key, alloc->node);
        holding->amounts[TRES_GPU] += gres_count(&alloc->gres, "gpu", NULL);
        holding->amounts[TRES_NODE] += !map_get_text(&report->counted_nodes, pair);
        map_put_text(&report->counted_nodes, pair, holding);
    }
}

static void count_jobs(struct report *report, const job_vector *jobs)
{
    vector_each (usage, &report->listing->associations) {
        struct association *association = &usage->association;
        if (!association->uid.set)
            map_put_text(&report->parents, association->account, association);
        else if (association->is_default || !map_get_id(&report->defaults, (uint64_t)association->uid.value))
            map_put_id(&report->defaults, (uint64_t)association->uid.value, association);
    }
    vector_each (job, jobs) {
        const char *account = text_or(job->spec->account, ROOT_ACCOUNT);
        count_job(report, qos_key(report, text_or(job->spec->qos, DEFAULT_QOS)), job);
        count_job(report, key_of(report, account, maybe_of(job->spec->uid)), job);
        for (const struct association *above = map_get_text(&report->parents, account); above;
             above = above->parent ? map_get_text(&report->parents, above->parent) : NULL)
            count_job(report, key_of(report, above->account, (struct maybe){ 0 }), job);
    }
}

/* Quotas are found by the names that sacctmgr gives them. */
struct limits {
    const quota_vector *quotas;
    bool of_qos;
};

static bool has_key(struct limits limits, const struct quota *quota, const char *key)
{
    return text_equal(quota_key(limits.of_qos, quota->scope, quota->measure), key);
}

static void add_max(struct report *report, struct limits limits, const char *key, const char *resource,
                    const char *otherwise)
{
    vector_each (quota, limits.quotas) {
        if (has_key(limits, quota, key) && !quota->gpu_type &&
            text_equal(tres_name(measure_tres(quota->measure)), resource)) {
            buffer_printf(&report->out, "%" PRIu64, quota->max);
            return;
        }
    }
    buffer_add(&report->out, otherwise);
}

static void add_counted(struct report *report, struct limits limits, const char *key, uint64_t used)
{
    buffer_printf(&report->out, "%s=", key);
    add_max(report, limits, key, NULL, "N");
    buffer_printf(&report->out, "(%" PRIu64 ")", used);
}

/* With no `used`, only the limits are shown. */
static void add_resources(struct report *report, struct limits limits, const char *key, const uint64_t *used)
{
    buffer_printf(&report->out, "%s%s=", report->gap, key);
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        buffer_printf(&report->out, "%s%s=", i ? "," : "", tres_name(resources[i]));
        add_max(report, limits, key, tres_name(resources[i]), "N");
        if (used)
            buffer_printf(&report->out, "(%" PRIu64 ")", used[resources[i]]);
    }
    vector_each (quota, limits.quotas) {
        if (quota->gpu_type && has_key(limits, quota, key))
            buffer_printf(&report->out, ",gres/gpu:%s=%" PRIu64, quota->gpu_type, quota->max);
    }
}

static void add_minutes(struct report *report, struct limits limits, const char *key,
                        const struct spending *spending)
{
    const uint64_t minutes[TRES_COUNT] = { [TRES_CPU] = spending->cpu_ms / 60000,
                                           [TRES_MEMORY] = spending->memory_mb_ms / 60000,
                                           [TRES_NODE] = spending->node_ms / 60000,
                                           [TRES_BILLING] = spending->billing_ms / 60000,
                                           [TRES_GPU] = spending->gpu_ms / 60000 };
    add_resources(report, limits, key, minutes);
}

static void add_held(struct report *report, struct limits limits, const struct holding *holding)
{
    buffer_add(&report->out, report->gap);
    add_counted(report, limits, "GrpJobs", holding->running);
    buffer_add(&report->out, " ");
    add_counted(report, limits, "GrpSubmitJobs", holding->submitted);
    add_resources(report, limits, "GrpTRES", holding->amounts);
}

/* Adds a line for each limit on single users, accounts or jobs. */
static void add_maxima(struct report *report, struct limits limits)
{
    string_vector keys = { 0 };
    vector_each (quota, limits.quotas) {
        const char *key = quota_key(limits.of_qos, quota->scope, quota->measure);
        if (key && !quota_is_for_group(quota) && !strings_contain(&keys, key))
            arena_push(report->view->arena, &keys, key);
    }
    vector_each (key, &keys) {
        const char *separator = "";
        buffer_printf(&report->out, "%s%s=", report->gap, *key);
        vector_each (quota, limits.quotas) {
            const char *resource = tres_name(measure_tres(quota->measure));
            if (!has_key(limits, quota, *key))
                continue;
            buffer_printf(&report->out, "%s%s%s%s%s%" PRIu64, separator, text_or(resource, ""),
                          quota->gpu_type ? ":" : "", text_or(quota->gpu_type, ""), resource ? "=" : "",
                          quota->max);
            separator = ",";
        }
    }
    buffer_add(&report->out, "\n");
}

static const char *user_of(const struct report *report, const struct association *association)
{
    uint32_t uid = (uint32_t)association->uid.value;
    return association->uid.set
               ? arena_printf(report->view->arena, "%s(%u)", view_user_name(report->view, uid), uid)
               : "";
}

static bool is_wanted_user(const struct report *report, const struct association *association)
{
    return !report->users || !association->uid.set ||
           text_list_has(report->users, view_user_name(report->view, (uint32_t)association->uid.value));
}

static void add_users(struct report *report)
{
    buffer_add(&report->out, "\nUser Records\n\n");
    vector_each (usage, &report->listing->associations) {
        const struct association *association = &usage->association;
        if (association->uid.set && is_wanted_user(report, association) &&
            map_get_id(&report->defaults, (uint64_t)association->uid.value) == association)
            buffer_printf(&report->out, "UserName=%s DefAccount=%s\n", user_of(report, association),
                          association->account);
    }
}

static void add_association(struct report *report, const struct association_usage *usage)
{
    const struct association *association = &usage->association;
    struct limits limits = { &association->quotas };
    buffer_printf(&report->out, "ClusterName=%s Account=%s UserName=%s Partition=%s Priority=%" PRId64,
                  report->listing->cluster_name, association->account, user_of(report, association),
                  text_or(association->partition, ""), maybe_or(association->priority, 0));
    buffer_printf(&report->out, "%sSharesRaw=%u UsageRaw=%" PRIu64 "%sParentAccount=%s DefAssoc=%s",
                  report->gap, association->shares, usage->usage_s, report->gap,
                  text_or(association->parent, ""), association->is_default ? "Yes" : "No");
    add_held(report, limits, holding_of(report, key_of(report, association->account, association->uid)));
    buffer_add(&report->out, report->gap);
    add_counted(report, limits, "GrpWall", usage->spent.wall_ms / 60000);
    add_minutes(report, limits, "GrpTRESMins", &usage->spent);
    add_minutes(report, limits, "GrpTRESRunMins", &usage->ahead);
    add_maxima(report, limits);
}

static void add_associations(struct report *report)
{
    buffer_add(&report->out, "\nAssociation Records\n\n");
    vector_each (usage, &report->listing->associations) {
        if (is_wanted_user(report, &usage->association) &&
            (!report->accounts || text_list_has(report->accounts, usage->association.account)))
            add_association(report, usage);
    }
}

static void add_qos(struct report *report)
{
    buffer_add(&report->out, "\nQOS Records\n\n");
    vector_each (qos, &report->listing->qos) {
        struct limits limits = { &qos->quotas, true };
        if (report->qos && !text_list_has(report->qos, qos->name))
            continue;
        buffer_printf(&report->out, "QOS=%s%sPriority=%u", qos->name, report->gap, qos->priority);
        add_held(report, limits, holding_of(report, qos_key(report, qos->name)));
        buffer_printf(&report->out, "%sGrpWall=", report->gap);
        add_max(report, limits, "GrpWall", NULL, "N");
        add_resources(report, limits, "GrpTRESMins", NULL);
        add_resources(report, limits, "GrpTRESRunMins", NULL);
        add_maxima(report, limits);
    }
}

static bool read_words(struct report *report, const string_vector *words, struct error *err)
{
    vector_each (word, words) {
        struct term term = term_read(report->view->arena, *word);
        const char **list = term_abbreviates(term.key, "users", 1)      ? &report->users
                            : term_abbreviates(term.key, "accounts", 1) ? &report->accounts
                            : term_abbreviates(term.key, "qos", 1)      ? &report->qos
                            : term_abbreviates(term.key, "flags", 1)    ? &report->sections
                                                                        : NULL;
        if (!list || !term.value)
            return error_set(
                err, ERR_SYNTAX,
                "invalid entity:%.60s for keyword:show assoc_mgr; give users=, accounts=, qos= or flags=",
                *word);
        *list = term.value;
    }
    return true;
}

static bool wants_section(const struct report *report, const char *name)
{
    string_vector sections = text_split(report->view->arena, text_or(report->sections, name), ",");
    vector_each (section, &sections) {
        if (term_abbreviates(*section, name, 3))
            return true;
    }
    return false;
}

bool show_limits(struct client *client, struct view *view, const struct scontrol_view *how,
                 const string_vector *words, struct error *err)
{
    struct report report = { view, how->one_line ? " " : "\n    " };
    job_vector jobs;
    if (how->json)
        return error_set(err, ERR_UNSUPPORTED, "assoc_mgr is not shown as JSON; use --oneliner");
    if (!read_words(&report, words, err) ||
        !listing_fetch_jobs(client, &(struct job_query){ 0 }, view, &jobs, err))
        return false;
    report.listing = client_call(client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, view->arena, err);
    if (!report.listing)
        return false;
    count_jobs(&report, &jobs);
    buffer_add(&report.out, "Current Association Manager state\n");
    if (wants_section(&report, "users"))
        add_users(&report);
    if (wants_section(&report, "associations"))
        add_associations(&report);
    if (wants_section(&report, "qos"))
        add_qos(&report);
    table_flush(&report.out);
    buffer_free(&report.out);
    map_free(&report.parents, NULL);
    map_free(&report.defaults, NULL);
    map_free(&report.holdings, NULL);
    map_free(&report.counted_nodes, NULL);
    return true;
}
