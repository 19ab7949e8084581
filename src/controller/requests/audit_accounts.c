#include "controller/requests/audit_accounts.h"

#include "core/lifecycle/definitions.h"

#include <string.h>

/* Each setting is a name and a value. The two vectors run parallel. */
struct settings {
    struct arena *arena;
    string_vector names, values;
};

static void add_text(struct settings *settings, const char *name, const char *value)
{
    if (value) {
        arena_push(settings->arena, &settings->names, name);
        arena_push(settings->arena, &settings->values, value);
    }
}

static void add_number(struct settings *settings, const char *name, struct maybe number)
{
    if (number.set)
        add_text(settings, name, arena_printf(settings->arena, "%" PRId64, number.value));
}

/* A quota on a resource gets a name such as "GrpTRES=gres/gpu:a100". */
static void add_quotas(struct settings *settings, bool of_qos, const quota_vector *quotas)
{
    vector_each (quota, quotas) {
        bool is_known = quota->scope < SCOPE_COUNT && quota->measure < MEASURE_COUNT;
        const char *key = is_known ? quota_key(of_qos, quota->scope, quota->measure) : NULL;
        if (key && strstr(key, "TRES"))
            key = arena_printf(settings->arena, "%s=%s%s%s", key, tres_name(measure_tres(quota->measure)),
                               quota->gpu_type ? ":" : "", text_or(quota->gpu_type, ""));
        add_number(settings, text_or(key, "Limit"), maybe_of((int64_t)quota->max));
    }
}

static struct settings association_settings(struct arena *arena, const struct association *record)
{
    struct settings settings = { arena };
    if (!record)
        return settings;
    add_text(&settings, "Parent", record->parent);
    add_text(&settings, "Description", record->description);
    add_text(&settings, "Organization", record->organization);
    add_text(&settings, "Fairshare",
             record->shares_parent ? "parent" : arena_printf(arena, "%u", record->shares));
    add_text(&settings, "Default", record->is_default ? "yes" : NULL);
    add_text(&settings, "QOS", record->qos);
    add_text(&settings, "DefaultQOS", record->default_qos);
    add_number(&settings, "Priority", record->priority);
    add_quotas(&settings, false, &record->quotas);
    AUTO_BUFFER struct buffer uids = { 0 };
    vector_each (uid, &record->coordinators)
        buffer_printf(&uids, "%s%u", uids.size ? "," : "", *uid);
    add_text(&settings, "Coordinators", arena_strdup(arena, uids.data));
    return settings;
}

static struct settings qos_settings(struct arena *arena, const struct qos *qos)
{
    struct settings settings = { arena };
    if (!qos)
        return settings;
    add_text(&settings, "Description", qos->description);
    add_number(&settings, "Priority", (struct maybe){ qos->priority, qos->priority });
    add_text(&settings, "Preempt", qos->preempts);
    add_text(&settings, "PreemptMode", qos->preempt_mode ? preempt_mode_name(qos->preempt_mode) : NULL);
    add_number(&settings, "GraceTime", (struct maybe){ qos->grace_s, qos->grace_s });
    if (qos->usage_factor_millionths.set)
        add_text(&settings, "UsageFactor",
                 arena_printf(arena, "%g", (double)qos->usage_factor_millionths.value / 1e6));
    add_text(&settings, "Flags", qos->flags);
    add_quotas(&settings, true, &qos->quotas);
    return settings;
}

static const char *value_in(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < settings->names.count; i++) {
        if (text_equal(settings->names.items[i], name))
            return settings->values.items[i];
    }
    return NULL;
}

/* Returns a text such as "GrpJobs=8 (was 7)", or NULL if nothing differs. */
static const char *difference(struct settings before, struct settings after)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (size_t i = 0; i < after.names.count; i++) {
        const char *earlier = value_in(&before, after.names.items[i]);
        if (text_equal(earlier, after.values.items[i]))
            continue;
        buffer_separate(&text, " ");
        buffer_printf(&text, "%s=%s", after.names.items[i], after.values.items[i]);
        if (earlier)
            buffer_printf(&text, " (was %s)", earlier);
    }
    for (size_t i = 0; i < before.names.count; i++) {
        if (value_in(&after, before.names.items[i]))
            continue;
        buffer_separate(&text, " ");
        buffer_printf(&text, "%s= (was %s)", before.names.items[i], before.values.items[i]);
    }
    return arena_strdup(after.arena, text.data);
}

static struct audit_record about_association(struct arena *arena, const char *action,
                                             const struct association *record)
{
    return (struct audit_record){ .topic = record->uid.set ? AUDIT_ASSOCIATION : AUDIT_ACCOUNT,
                                  .action = action,
                                  .target = arena_printf(arena, "%s%s%s", text_or(record->account, ""),
                                                         record->partition ? ":" : "",
                                                         text_or(record->partition, "")),
                                  .target_uid = record->uid };
}

static struct audit_record about_qos(struct arena *arena, const char *action, const char *name)
{
    return (struct audit_record){ .topic = AUDIT_QOS, .action = action, .target = arena_strdup(arena, name) };
}

audit_record_vector audit_accounts_describe(struct arena *arena, const struct core *core,
                                            const struct account_command *command)
{
    audit_record_vector records = { 0 };
    vector_each (after, &command->put) {
        const struct association *before = after->account ? core_find_association(core, after) : NULL;
        struct audit_record record = about_association(arena, before ? "modify" : "add", after);
        record.details = difference(association_settings(arena, before), association_settings(arena, after));
        if (record.details)
            arena_push(arena, &records, record);
    }
    vector_each (after, &command->put_qos) {
        const struct qos *before = after->name ? core_find_qos(core, after->name) : NULL;
        struct audit_record record = about_qos(arena, before ? "modify" : "add", after->name);
        record.details = difference(qos_settings(arena, before), qos_settings(arena, after));
        if (record.details || !before)
            arena_push(arena, &records, record);
    }
    vector_each (association, &command->drop)
        arena_push(arena, &records, about_association(arena, "remove", association));
    vector_each (association, &command->reset)
        arena_push(arena, &records, about_association(arena, "reset", association));
    vector_each (name, &command->drop_qos)
        arena_push(arena, &records, about_qos(arena, "remove", *name));
    vector_each (name, &command->reset_qos)
        arena_push(arena, &records, about_qos(arena, "reset", *name));
    if (command->put_usage.count)
        arena_push(arena, &records,
                   (struct audit_record){
                       .topic = AUDIT_ACCOUNT,
                       .action = "import",
                       .details = arena_printf(arena, "usage_records=%zu", command->put_usage.count) });
    if (!records.count)
        arena_push(arena, &records,
                   (struct audit_record){
                       .topic = AUDIT_ACCOUNT, .action = "modify", .details = "no setting differs" });
    return records;
}
