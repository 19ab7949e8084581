#include "model/account.h"

#include <string.h>

enum {
    MAX_NAME_BYTES = 64
};

RECORD_TYPE(association, FIELD(association, account), FIELD(association, uid), FIELD(association, parent),
            FIELD(association, description), FIELD(association, organization), FIELD(association, shares),
            FIELD(association, is_default), FIELD(association, qos), FIELD(association, default_qos),
            FIELD_VECTOR_OF(association, quotas, quota), FIELD(association, partition),
            FIELD(association, shares_parent), FIELD(association, priority),
            FIELD(association, coordinators));

RECORD_TYPE(qos, FIELD(qos, name), FIELD(qos, description), FIELD(qos, priority), FIELD(qos, preempts),
            FIELD(qos, preempt_mode), FIELD(qos, grace_s), FIELD_VECTOR_OF(qos, quotas, quota),
            FIELD(qos, usage_factor_millionths), FIELD(qos, flags));

RECORD_TYPE(past_run, FIELD(past_run, cpus), FIELD(past_run, limit_s), FIELD(past_run, took_s));
RECORD_TYPE(spending, FIELD(spending, cpu_ms), FIELD(spending, gpu_ms), FIELD(spending, memory_mb_ms),
            FIELD(spending, node_ms), FIELD(spending, billing_ms), FIELD(spending, wall_ms),
            FIELD_VECTOR_OF(spending, typed_gpu_ms, gres));

RECORD_TYPE(usage_record, FIELD(usage_record, uid), FIELD(usage_record, account), FIELD(usage_record, qos),
            FIELD(usage_record, usage_ms), FIELD(usage_record, as_of_ms),
            FIELD_IN_PLACE(usage_record, of_account, spending),
            FIELD_IN_PLACE(usage_record, of_qos, spending), FIELD_VECTOR_OF(usage_record, runs, past_run),
            FIELD(usage_record, partition));

RECORD_TYPE(association_usage, FIELD_IN_PLACE(association_usage, association, association),
            FIELD(association_usage, implied), FIELD(association_usage, usage_s),
            FIELD(association_usage, fair_share_millionths),
            FIELD_IN_PLACE(association_usage, spent, spending),
            FIELD_IN_PLACE(association_usage, ahead, spending));

RECORD_TYPE(account_command, FIELD(account_command, revision),
            FIELD_VECTOR_OF(account_command, put, association),
            FIELD_VECTOR_OF(account_command, drop, association),
            FIELD_VECTOR_OF(account_command, reset, association),
            FIELD_VECTOR_OF(account_command, put_qos, qos), FIELD(account_command, drop_qos),
            FIELD(account_command, reset_qos), FIELD_VECTOR_OF(account_command, put_usage, usage_record));

uint64_t spending_ms(const struct spending *spending, enum tres_kind kind)
{
    const uint64_t amounts[TRES_COUNT] = {
        [TRES_BILLING] = spending->billing_ms, [TRES_CPU] = spending->cpu_ms,
        [TRES_GPU] = spending->gpu_ms,         [TRES_MEMORY] = spending->memory_mb_ms,
        [TRES_NODE] = spending->node_ms,       [TRES_JOB] = spending->wall_ms
    };
    return amounts[kind];
}

uint64_t qos_usage_factor_millionths(const struct qos *qos)
{
    return (uint64_t)maybe_or(qos->usage_factor_millionths, 1000000);
}

bool association_is_same(const struct association *one, const struct association *other)
{
    return maybe_or(one->uid, -1) == maybe_or(other->uid, -1) && text_equal(one->account, other->account) &&
           text_equal(one->partition, other->partition);
}

bool policy_name_check(const char *what, const char *name, struct error *err)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.@";
    name = text_or(name, "");
    if (*name && !strchr("-@", *name) && strlen(name) <= MAX_NAME_BYTES && !name[strspn(name, allowed)])
        return true;
    return error_set(err, ERR_INVALID,
                     "\"%.80s\" cannot name %s; use 1 to %d letters, digits, '_', '-', '.' and '@'", name,
                     what, MAX_NAME_BYTES);
}
