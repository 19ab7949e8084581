/* task_spread.h: which of a step's tasks used the least and the most of each resource. */
#pragma once

#include "base/record.h"

enum task_measure {
    TASK_CPU_US = 0,
    TASK_READ_BYTES = 1,
    TASK_WRITE_BYTES = 2,
    TASK_MAJOR_FAULTS = 3,
    TASK_RSS_BYTES = 4,
    TASK_VM_BYTES = 5,
};

#define TASK_MEASURE_COUNT (TASK_VM_BYTES + 1)

/* Of two tasks with the same amount, the one with the lower rank is named. */
struct task_extremes {
    uint64_t min, max, sum;
    uint32_t min_rank, max_rank;
};

struct task_spread {
    uint32_t tasks; /* How many tasks the figures cover. */
    struct task_extremes cpu_us, read_bytes, write_bytes, major_faults, rss_bytes, vm_bytes;
};

extern const struct record_type task_extremes_type, task_spread_type;

struct task_extremes task_spread_get(const struct task_spread *spread, enum task_measure measure);
void task_spread_add_task(struct task_spread *total, uint32_t rank,
                          const uint64_t amounts[TASK_MEASURE_COUNT]);
/* Adds the tasks of another node. Accepts a NULL `part`. */
void task_spread_add(struct task_spread *total, const struct task_spread *part);
