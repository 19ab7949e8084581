/* meter.h: what a shepherd's reaped descendants have used. */
#pragma once

#include "model/job.h"

#include <sys/resource.h>

struct meter {
    int process_io_fd, thread_io_fd;
    uint64_t read_bytes, write_bytes; /* Of earlier runs. */
    struct usage usage;
};

void meter_open(struct meter *meter);
/* Counts what wait4 said of a child. */
void meter_add(struct meter *meter, const struct rusage *child);
/* The usage since the last call. */
struct usage meter_take(struct meter *meter);
void meter_close(struct meter *meter);
