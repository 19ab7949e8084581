#include "core/policy/usage_sum.h"

#include "base/duration.h"

#define MINUTE_MS 60000
#define YEAR_S (INT64_C(365) * 24 * 3600)
/* A rate is thousandths of a resource times millionths of a usage factor. */
#define UNIT_RATE ((__int128_t)1000 * 1000 * 1000)

void usage_sum_clear(struct usage_sum *sum)
{
    vector_each (typed, &sum->typed) {
        free_const(typed->kind.type);
        free_const(typed->kind.model);
    }
    vector_free(&sum->typed);
    map_free(&sum->nodes, free);
    *sum = (struct usage_sum){ 0 };
}

static struct typed_gpus *typed_in(struct usage_sum *sum, const struct gres *kind)
{
    vector_each (typed, &sum->typed) {
        if (text_equal(typed->kind.type, kind->type) && text_equal(typed->kind.model, kind->model))
            return typed;
    }
    vector_push(&sum->typed, { { "gpu", xstrdup(kind->type), 0, xstrdup(kind->model) } });
    return &sum->typed.items[sum->typed.count - 1];
}

static void count_node(struct usage_sum *sum, const char *name, int sign)
{
    uint64_t *jobs = map_get_text(&sum->nodes, name);
    if (!jobs)
        map_put_text(&sum->nodes, name, jobs = xcalloc(1, sizeof *jobs));
    *jobs += (uint64_t)sign;
    if (*jobs)
        return;
    map_put_text(&sum->nodes, name, NULL);
    free(jobs);
}

void usage_sum_add_nodes(struct usage_sum *sum, const string_vector *names, int sign)
{
    for (size_t i = 0; sum->counts_nodes && i < names->count; i++)
        count_node(sum, names->items[i], sign);
}

/* Multiplying by the sign would cost three multiplications at this width. */
static void add_wide(__int128_t *sum, __int128_t part, int sign)
{
    if (part)
        *sum += sign < 0 ? -part : part;
}

static void accrue(struct accrual *sum, const struct accrual *part, int sign)
{
    add_wide(&sum->base, part->base, sign);
    add_wide(&sum->rate, part->rate, sign);
}

static void add_reading(struct meter_reading *sum, const struct meter_reading *part, int sign)
{
    add_wide(&sum->spent, part->spent, sign);
    accrue(&sum->promised, &part->promised, sign);
    accrue(&sum->so_far, &part->so_far, sign);
    accrue(&sum->ahead, &part->ahead, sign);
}

void usage_sum_add(struct usage_sum *sum, const struct usage_sum *part, int sign)
{
    for (size_t i = 0; i < COUNT_OF(sum->taken); i++)
        sum->taken[i] += (uint64_t)sign * part->taken[i];
    sum->measured_mb += (uint64_t)sign * part->measured_mb;
    for (size_t i = 0; i < TRES_COUNT; i++)
        add_reading(&sum->readings[i], &part->readings[i], sign);
    vector_each (typed, &part->typed) {
        struct typed_gpus *total = typed_in(sum, &typed->kind);
        total->kind.count += (uint64_t)sign * typed->kind.count;
        add_reading(&total->reading, &typed->reading, sign);
    }
    accrue(&sum->running_usage, &part->running_usage, sign);
    sum->ended_usage_ms += sign * part->ended_usage_ms;
}

static __int128_t rate_of(const struct job_size *size, uint64_t thousandths)
{
    return (__int128_t)thousandths * size->usage_factor_millionths;
}

static __int128_t usage_rate(const struct job_size *size)
{
    return rate_of(size, (uint64_t)maybe_or(size->billing_thousandths, 1000 * (int64_t)size->weight));
}

static struct accrual growing(__int128_t rate, int64_t start_ms)
{
    return (struct accrual){ -rate * start_ms, rate };
}

static struct meter_reading reading_of_run(const struct job_size *size, uint64_t thousandths,
                                           int64_t start_ms, int64_t end_ms)
{
    __int128_t rate = rate_of(size, thousandths);
    struct accrual so_far = growing(rate, start_ms);
    if (size->limit_s >= DURATION_UNLIMITED)
        return (struct meter_reading){ 0, so_far, so_far, { rate * 1000 * YEAR_S } };
    return (struct meter_reading){ 0, { rate * MAX(end_ms - start_ms, 0) }, so_far, growing(-rate, end_ms) };
}

struct usage_sum usage_sum_of_run(const struct job_size *size, int64_t start_ms, int64_t end_ms)
{
    struct usage_sum sum = { .running_usage = growing(usage_rate(size), start_ms) };
    for (enum tres_kind kind = 0; kind < TRES_COUNT; kind++) {
        uint64_t thousandths = job_size_thousandths(size, kind, NULL);
        sum.taken[measure_of(kind, false)] = kind == TRES_GPU ? thousandths : thousandths / 1000;
        sum.readings[kind] = reading_of_run(size, thousandths, start_ms, end_ms);
    }
    vector_each (kind, &size->gpu_kinds) {
        struct typed_gpus *typed = typed_in(&sum, kind);
        typed->kind.count = kind->count;
        typed->reading = reading_of_run(size, kind->count, start_ms, end_ms);
    }
    return sum;
}

struct usage_sum usage_sum_of_past(const struct job_size *size, uint64_t ran_ms)
{
    struct usage_sum sum = { .ended_usage_ms = (double)(usage_rate(size) * ran_ms) / (double)UNIT_RATE };
    for (enum tres_kind kind = 0; kind < TRES_COUNT; kind++)
        sum.readings[kind].spent = rate_of(size, job_size_thousandths(size, kind, NULL)) * ran_ms;
    vector_each (kind, &size->gpu_kinds)
        typed_in(&sum, kind)->reading.spent = rate_of(size, kind->count) * ran_ms;
    return sum;
}

void usage_sum_set_spent(struct usage_sum *sum, const struct spending *spent)
{
    for (enum tres_kind kind = 0; kind < TRES_COUNT; kind++)
        sum->readings[kind].spent = UNIT_RATE * spending_ms(spent, kind);
    vector_each (typed, &sum->typed)
        typed->reading.spent = 0;
    vector_each (kind, &spent->typed_gpu_ms)
        typed_in(sum, kind)->reading.spent += UNIT_RATE * kind->count;
}

/* The value can be negative after the clock has been set back, or while a job outlasts its limit. */
static __int128_t accrual_at(const struct accrual *accrual, int64_t now_ms)
{
    return MAX(accrual->base + accrual->rate * now_ms, 0);
}

static uint64_t saturate(__int128_t value)
{
    return (uint64_t)MIN(value, INT64_MAX);
}

static uint64_t reading_ms(const struct meter_reading *reading, enum spending_view view, int64_t now_ms)
{
    __int128_t value = view == STILL_TO_SPEND ? accrual_at(&reading->ahead, now_ms) : reading->spent;
    if (view == SPENT_SO_FAR)
        value += accrual_at(&reading->so_far, now_ms);
    if (view == SPENT_OR_PROMISED)
        value += accrual_at(&reading->promised, now_ms);
    return saturate(value / UNIT_RATE);
}

struct spending usage_sum_spending(struct arena *arena, const struct usage_sum *sum, enum spending_view view,
                                   int64_t now_ms)
{
    struct spending spending = { .cpu_ms = reading_ms(&sum->readings[TRES_CPU], view, now_ms),
                                 .gpu_ms = reading_ms(&sum->readings[TRES_GPU], view, now_ms),
                                 .memory_mb_ms = reading_ms(&sum->readings[TRES_MEMORY], view, now_ms),
                                 .node_ms = reading_ms(&sum->readings[TRES_NODE], view, now_ms),
                                 .billing_ms = reading_ms(&sum->readings[TRES_BILLING], view, now_ms),
                                 .wall_ms = reading_ms(&sum->readings[TRES_JOB], view, now_ms) };
    vector_each (typed, &sum->typed) {
        struct gres kind = typed->kind;
        kind.count = reading_ms(&typed->reading, view, now_ms);
        if (kind.count)
            arena_push(arena, &spending.typed_gpu_ms, kind);
    }
    return spending;
}

double usage_sum_usage_ms(const struct usage_sum *sum, int64_t now_ms)
{
    return sum->ended_usage_ms + (double)accrual_at(&sum->running_usage, now_ms) / (double)UNIT_RATE;
}

uint64_t usage_sum_measure(const struct usage_sum *sum, const struct quota *quota, int64_t now_ms)
{
    struct typed_gpus of_type = { 0 };
    for (size_t i = 0; quota->gpu_type && i < sum->typed.count; i++) {
        const struct typed_gpus *typed = &sum->typed.items[i];
        if (!gres_suits(&typed->kind, &(struct gres){ "gpu", quota->gpu_type }))
            continue;
        of_type.kind.count += typed->kind.count;
        add_reading(&of_type.reading, &typed->reading, 1);
    }
    if (quota->measure == MEASURE_NODES)
        return sum->nodes.count;
    if (!measure_is_minutes(quota->measure))
        return quota->gpu_type ? of_type.kind.count : sum->taken[quota->measure];
    const struct meter_reading *reading =
        quota->gpu_type ? &of_type.reading : &sum->readings[measure_tres(quota->measure)];
    return number_divide_up(
        reading_ms(reading, quota->scope == SCOPE_RUNNING ? STILL_TO_SPEND : SPENT_OR_PROMISED, now_ms),
        MINUTE_MS);
}

uint64_t job_size_measure(const struct job_size *size, const struct quota *quota)
{
    uint64_t thousandths = job_size_thousandths(size, measure_tres(quota->measure), quota->gpu_type);
    if (quota->scope == SCOPE_NODE)
        thousandths = number_divide_up(thousandths, MAX(size->nodes, 1));
    if (!measure_is_minutes(quota->measure))
        return quota->measure == MEASURE_GPUS ? thousandths : number_divide_up(thousandths, 1000);
    if (quota->scope == SCOPE_JOB && quota->measure == MEASURE_WALL_MINUTES)
        return number_divide_up((uint64_t)size->limit_s, 60);
    int64_t needed_s = size->limit_s < DURATION_UNLIMITED ? size->limit_s
                       : quota_is_budget(quota)           ? 60
                                                          : YEAR_S;
    return saturate((rate_of(size, thousandths) * needed_s + 60 * UNIT_RATE - 1) / (60 * UNIT_RATE));
}

struct maybe job_size_longest_minutes(const struct job_size *size, const struct quota *quota)
{
    if (quota->measure == MEASURE_WALL_MINUTES)
        return maybe_of((int64_t)quota->max);
    __int128_t rate =
        rate_of(size, job_size_thousandths(size, measure_tres(quota->measure), quota->gpu_type));
    __int128_t minutes = rate ? UNIT_RATE * quota->max / rate : DURATION_UNLIMITED;
    return minutes < DURATION_UNLIMITED / 60 ? maybe_of((int64_t)minutes) : (struct maybe){ 0 };
}
