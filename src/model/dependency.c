#include "model/dependency.h"

#include "base/ranges.h"
#include "base/text.h"

#include <string.h>

RECORD_TYPE(condition, FIELD(condition, kind), FIELD(condition, job), FIELD(condition, task),
            FIELD(condition, delay_s), FIELD(condition, verdict), FIELD(condition, met_at_ms),
            FIELD(condition, on_array), FIELD(condition, any_outcome));
RECORD_TYPE(dependency, FIELD(dependency, any), FIELD_VECTOR_OF(dependency, conditions, condition));

static const char *const kind_names[] = {
    [CONDITION_AFTER] = "after",          [CONDITION_AFTER_ANY] = "afterany",
    [CONDITION_AFTER_OK] = "afterok",     [CONDITION_AFTER_NOT_OK] = "afternotok",
    [CONDITION_AFTER_CORR] = "aftercorr", [CONDITION_SINGLETON] = "singleton",
};

static bool parse_kind(const char *name, enum condition_kind *kind)
{
    /* rota has no burst buffers to stage out, so this kind waits only for the job's end. */
    if (text_equal_nocase(name, "afterburstbuffer"))
        name = kind_names[CONDITION_AFTER_ANY];
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        if (text_equal_nocase(name, kind_names[i])) {
            *kind = (enum condition_kind)i;
            return true;
        }
    }
    return false;
}

static bool parse_target(const char *at, struct condition *condition)
{
    uint64_t number;
    if (!number_scan(&at, INT64_MAX, &condition->job) || !condition->job)
        return false;
    if (text_after(at, "_*")) {
        at += 2;
    } else if (*at == '_') {
        if (at++, !number_scan(&at, RANGES_MAX_ID, &number))
            return false;
        condition->task = maybe_of((int64_t)number);
    }
    /* As in Slurm, the other kinds accept the number and ignore it. So afterok:12+1 waits for all of the
     * heterogeneous job 12. */
    if (*at == '+') {
        if (at++, !number_scan(&at, UINT32_MAX / 60, &number))
            return false;
        condition->delay_s = condition->kind == CONDITION_AFTER ? (uint32_t)number * 60 : 0;
    }
    return !*at;
}

/* `kind` carries over to an item of bare ids, since people write "afterok:1,2" for "afterok:1:2". */
static bool parse_item(struct arena *arena, const char *item, enum condition_kind *kind,
                       struct dependency *dependency, struct error *err)
{
    string_vector words = text_split(arena, item, ":");
    bool named = words.count && (*item < '0' || *item > '9');
    if (named && !parse_kind(words.items[0], kind))
        return error_set(
            err, ERR_DEPENDENCY,
            "\"%.40s\" is no kind of dependency; use after, afterany, afterok, afternotok, aftercorr "
            "or singleton",
            words.items[0]);
    if (named && *kind == CONDITION_SINGLETON && words.count == 1) {
        arena_push(arena, &dependency->conditions, (struct condition){ .kind = *kind });
        *kind = CONDITION_AFTER_ANY;
        return true;
    }
    if (words.count == named)
        return error_set(err, ERR_DEPENDENCY, "\"%.40s\" names no job; write it as afterok:12", item);
    for (size_t i = named; i < words.count; i++) {
        struct condition condition = { .kind = *kind };
        if (*kind == CONDITION_SINGLETON || !parse_target(words.items[i], &condition))
            return error_set(
                err, ERR_DEPENDENCY,
                "cannot read the job \"%.40s\" in \"%.60s\"; write it as afterok:12 or afterok:12_3",
                words.items[i], item);
        arena_push(arena, &dependency->conditions, condition);
    }
    return true;
}

bool dependency_parse(struct arena *arena, const char *text, struct dependency *dependency, struct error *err)
{
    *dependency = (struct dependency){ .any = strchr(text, '?') };
    if (dependency->any && strchr(text, ','))
        return error_set(err, ERR_DEPENDENCY,
                         "\"%.60s\" mixes ',' (all of) with '?' (any of); use one of them", text);
    string_vector items = text_split(arena, text_equal(text, "0") ? NULL : text, ",?");
    enum condition_kind kind = CONDITION_AFTER_ANY;
    vector_each (item, &items) {
        if (!parse_item(arena, *item, &kind, dependency, err))
            return false;
    }
    return true;
}

static void format(const struct dependency *dependency, bool remaining, struct buffer *out)
{
    const char *separator = "";
    vector_each (condition, &dependency->conditions) {
        if (condition->kind >= COUNT_OF(kind_names) || (remaining && condition->verdict == VERDICT_MET))
            continue;
        buffer_printf(out, "%s%s", separator, kind_names[condition->kind]);
        separator = dependency->any ? "?" : ",";
        if (condition->kind != CONDITION_SINGLETON)
            buffer_printf(out, ":%" PRIu64, condition->job);
        if (condition->task.set)
            buffer_printf(out, "_%" PRId64, condition->task.value);
        else if (remaining && condition->on_array)
            buffer_add(out, "_*");
        if (condition->delay_s)
            buffer_printf(out, "+%u", condition->delay_s / 60);
        if (remaining)
            buffer_add(out, condition->verdict == VERDICT_FAILED ? "(failed)" : "(unfulfilled)");
    }
}

void dependency_format_remaining(const struct dependency *dependency, struct buffer *out)
{
    format(dependency, true, out);
}

void dependency_format(const struct dependency *dependency, struct buffer *out)
{
    format(dependency, false, out);
}
