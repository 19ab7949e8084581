#include "model/task_spread.h"

RECORD_TYPE(task_extremes, FIELD(task_extremes, min), FIELD(task_extremes, max), FIELD(task_extremes, sum),
            FIELD(task_extremes, min_rank), FIELD(task_extremes, max_rank));

RECORD_TYPE(task_spread, FIELD(task_spread, tasks), FIELD_IN_PLACE(task_spread, cpu_us, task_extremes),
            FIELD_IN_PLACE(task_spread, read_bytes, task_extremes),
            FIELD_IN_PLACE(task_spread, write_bytes, task_extremes),
            FIELD_IN_PLACE(task_spread, major_faults, task_extremes),
            FIELD_IN_PLACE(task_spread, rss_bytes, task_extremes),
            FIELD_IN_PLACE(task_spread, vm_bytes, task_extremes));

static struct task_extremes *member(const struct task_spread *spread, enum task_measure measure)
{
    const struct task_extremes *members[] = {
        [TASK_CPU_US] = &spread->cpu_us,           [TASK_READ_BYTES] = &spread->read_bytes,
        [TASK_WRITE_BYTES] = &spread->write_bytes, [TASK_MAJOR_FAULTS] = &spread->major_faults,
        [TASK_RSS_BYTES] = &spread->rss_bytes,     [TASK_VM_BYTES] = &spread->vm_bytes,
    };
    return (struct task_extremes *)members[measure];
}

struct task_extremes task_spread_get(const struct task_spread *spread, enum task_measure measure)
{
    return *member(spread, measure);
}

static void widen(struct task_extremes *total, const struct task_extremes *part, bool is_first)
{
    if (is_first || part->min < total->min || (part->min == total->min && part->min_rank < total->min_rank)) {
        total->min = part->min;
        total->min_rank = part->min_rank;
    }
    if (is_first || part->max > total->max || (part->max == total->max && part->max_rank < total->max_rank)) {
        total->max = part->max;
        total->max_rank = part->max_rank;
    }
    total->sum += part->sum;
}

void task_spread_add(struct task_spread *total, const struct task_spread *part)
{
    if (!part || !part->tasks)
        return;
    for (enum task_measure measure = 0; measure < TASK_MEASURE_COUNT; measure++)
        widen(member(total, measure), member(part, measure), !total->tasks);
    total->tasks += part->tasks;
}

void task_spread_add_task(struct task_spread *total, uint32_t rank,
                          const uint64_t amounts[TASK_MEASURE_COUNT])
{
    struct task_spread one = { 1 };
    for (enum task_measure measure = 0; measure < TASK_MEASURE_COUNT; measure++) {
        uint64_t amount = amounts[measure];
        *member(&one, measure) = (struct task_extremes){ amount, amount, amount, rank, rank };
    }
    task_spread_add(total, &one);
}
