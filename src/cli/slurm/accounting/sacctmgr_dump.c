/* This file implements `sacctmgr dump`. Each line has only its own settings, and none that it inherits. */
#include "cli/slurm/accounting/sacctmgr_file.h"

#include <errno.h>
#include <string.h>

struct dump {
    const struct account_listing *listing;
    struct view *view;
    struct map default_accounts; /* Maps a uid to the user's default association. */
    struct buffer out;
};

/* The format has no escapes, so a text with both kinds of quote keeps only the single kind. */
static void add_text(struct dump *dump, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    char *plain = arena_strdup(dump->view->arena, text);
    char quote = strchr(plain, '\'') ? '"' : '\'';
    for (char *at = plain; (at = strchr(at, quote));)
        *at = '\'';
    buffer_printf(&dump->out, ":%s=%c", key, quote);
    text_append_printable(&dump->out, plain);
    buffer_repeat(&dump->out, quote, 1);
}

static void add_quotas(struct dump *dump, const quota_vector *quotas, bool of_qos)
{
    static const struct {
        const char *key;
        enum quota_scope scope;
        enum measure measure;
    } keys[] = {
        { "GrpTRESMins", SCOPE_GROUP, MEASURE_CPU_MINUTES },
        { "GrpTRESRunMins", SCOPE_RUNNING, MEASURE_CPU_MINUTES },
        { "GrpTRES", SCOPE_GROUP, MEASURE_CPUS },
        { "GrpJobs", SCOPE_GROUP, MEASURE_RUNNING_JOBS },
        { "GrpSubmitJobs", SCOPE_GROUP, MEASURE_SUBMITTED_JOBS },
        { "GrpWall", SCOPE_GROUP, MEASURE_WALL_MINUTES },
        { "MaxTRESMinsPerJob", SCOPE_JOB, MEASURE_CPU_MINUTES },
        { "MaxTRESPerJob", SCOPE_JOB, MEASURE_CPUS },
        { "MaxTRESPerNode", SCOPE_NODE, MEASURE_CPUS },
        { "MaxJobs", SCOPE_USER, MEASURE_RUNNING_JOBS },
        { "MaxSubmitJobs", SCOPE_USER, MEASURE_SUBMITTED_JOBS },
        { "MaxTRES", SCOPE_USER, MEASURE_CPUS },
        { "MaxJobsPerAccount", SCOPE_ACCOUNT, MEASURE_RUNNING_JOBS },
        { "MaxSubmitJobsPerAccount", SCOPE_ACCOUNT, MEASURE_SUBMITTED_JOBS },
        { "MaxTRESPerAccount", SCOPE_ACCOUNT, MEASURE_CPUS },
        { "MaxWallDurationPerJob", SCOPE_JOB, MEASURE_WALL_MINUTES },
        { "MinTRESPerJob", SCOPE_MINIMUM, MEASURE_CPUS },
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *ending = of_qos && keys[i].scope == SCOPE_USER ? "PerUser" : "";
        struct maybe max = quota_find(quotas, (struct quota){ keys[i].scope, keys[i].measure });
        const char *value = measure_tres(keys[i].measure) != TRES_JOB
                                ? sacct_style_resources(dump->view->arena, quotas, keys[i].scope,
                                                        measure_is_minutes(keys[i].measure))
                            : max.set ? arena_printf(dump->view->arena, "%" PRId64, max.value)
                                      : "";
        const char *quote = strchr(value, ':') ? "'" : "";
        if (*value)
            buffer_printf(&dump->out, ":%s%s=%s%s%s", keys[i].key, ending, quote, value, quote);
    }
}

static void add_qos(struct dump *dump, const struct qos *qos)
{
    buffer_printf(&dump->out, "QOS - '%s'", qos->name);
    add_text(dump, "Description", qos->description);
    add_text(dump, "Flags", qos->flags);
    add_text(dump, "Preempt", qos->preempts);
    add_text(dump, "PreemptMode", qos->preempt_mode ? preempt_mode_name(qos->preempt_mode) : NULL);
    if (qos->grace_s)
        buffer_printf(&dump->out, ":GraceTime=%u", qos->grace_s);
    if (qos->priority)
        buffer_printf(&dump->out, ":Priority=%u", qos->priority);
    if (qos->usage_factor_millionths.set)
        buffer_printf(&dump->out, ":UsageFactor=%f", (double)qos->usage_factor_millionths.value / 1e6);
    add_quotas(dump, &qos->quotas, true);
    buffer_add(&dump->out, "\n");
}

static void add_settings(struct dump *dump, const struct association *record, const char *qos)
{
    add_text(dump, "DefaultQOS", record->default_qos);
    buffer_printf(&dump->out, ":Fairshare=%s",
                  record->shares_parent ? SHARES_OF_PARENT : short_text_printf("%u", record->shares).text);
    add_quotas(dump, &record->quotas, false);
    if (record->priority.set)
        buffer_printf(&dump->out, ":Priority=%" PRId64, record->priority.value);
    add_text(dump, "QOS", qos);
    buffer_add(&dump->out, "\n");
}

static void add_user(struct dump *dump, const struct association *record)
{
    uint32_t uid = (uint32_t)record->uid.value;
    const struct association *usual = map_get_id(&dump->default_accounts, uid);
    buffer_printf(&dump->out, "User - '%s'", view_user_name(dump->view, uid));
    add_text(dump, "Partition", record->partition);
    add_text(dump, "DefaultAccount", usual ? usual->account : uid ? NULL : ROOT_ACCOUNT);
    add_text(dump, "AdminLevel", uid ? NULL : "Administrator");
    add_text(dump, "Coordinator", coordinators_accounts_of(dump->view->arena, dump->listing, uid));
    add_settings(dump, record, record->qos);
}

/* The listing has each account's users before its child accounts, and each parent before its children. */
static void add_children(struct dump *dump, const struct association *account)
{
    bool has_begun = false;
    vector_each (assoc, &dump->listing->associations) {
        const struct association *record = &assoc->association;
        const char *above = record->uid.set ? record->account : record->parent;
        if (!text_equal(above, account->account) || !sacctmgr_chooses(&(struct sacctmgr){ 0 }, assoc))
            continue;
        if (!has_begun)
            buffer_printf(&dump->out, "Parent - '%s'\n", account->account);
        has_begun = true;
        if (record->uid.set) {
            add_user(dump, record);
            continue;
        }
        buffer_printf(&dump->out, "Account - '%s'", record->account);
        add_text(dump, "Description", record->description);
        add_text(dump, "Organization", record->organization);
        add_settings(dump, record, record->qos);
    }
}

static void add_all(struct dump *dump)
{
    const struct account_listing *listing = dump->listing;
    const struct association *root = &listing->associations.items->association;
    vector_each (assoc, &listing->associations) {
        if (assoc->association.is_default)
            map_put_id(&dump->default_accounts, (uint64_t)assoc->association.uid.value, &assoc->association);
    }
    buffer_add(
        &dump->out,
        "# `sacctmgr load FILE` reads this file. Accounts and users belong to the Parent above them.\n");
    vector_each (qos, &listing->qos) {
        if (!text_equal(qos->name, DEFAULT_QOS) || qos->quotas.count || qos->priority || qos->preempts ||
            qos->preempt_mode || qos->grace_s || qos->flags || qos->usage_factor_millionths.set)
            add_qos(dump, qos);
    }
    buffer_printf(&dump->out, "Cluster - '%s'", listing->cluster_name);
    /* Every cluster's line has QOS='normal' unless told otherwise, so a sign marks a list that was chosen. */
    add_settings(dump, root,
                 text_equal(root->qos, DEFAULT_QOS) ? "+" DEFAULT_QOS : text_or(root->qos, DEFAULT_QOS));
    vector_each (assoc, &listing->associations) {
        if (!assoc->association.uid.set)
            add_children(dump, &assoc->association);
    }
    map_free(&dump->default_accounts, NULL);
}

bool sacctmgr_dump(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err)
{
    struct dump dump = { sacct_style_fetch_accounts(client, view, err), view };
    if (!dump.listing || !listing_check_cluster(&asked->shared, view, err))
        return false;
    add_all(&dump);
    AUTO_BUFFER struct buffer out = dump.out;
    const char *path = text_or(asked->file, arena_printf(view->arena, "./%s.cfg", view->cluster_name));
    if (!asked->file && !asked->quiet)
        printf(" No filename given, using %s.\n", path);
    FILE *file = fopen(path, "we");
    bool written = file && fputs(buffer_text(&out), file) != EOF;
    written &= file && !fclose(file);
    return written ||
           error_set(err, ERR_INVALID, "cannot write %.200s: %s; name another place with File=", path,
                     strerror(errno));
}
