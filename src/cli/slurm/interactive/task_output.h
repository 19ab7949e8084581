/* task_output.h: the tasks' output on its way to one descriptor, with --label's ranks. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"

/* Start one with its first three members. */
struct task_output {
    int fd;                 /* Negative: the output is dropped. */
    int label_width;        /* 0: no labels. */
    struct maybe only_rank; /* The others' output is dropped. */

    struct buffer waiting;
    size_t written;
    struct maybe open_rank; /* Whose labelled line has no end yet. */
};

/* The width that holds every rank of that many tasks. */
int task_output_label_width(uint64_t tasks);

void task_output_add(struct task_output *output, uint32_t rank, struct bytes data);
/* Ends that task's labelled line if it left one unfinished. */
void task_output_end_task(struct task_output *output, uint32_t rank);
bool task_output_is_waiting(const struct task_output *output);
/* Writes what the descriptor takes without blocking. False, with errno, if it has failed. */
bool task_output_write(struct task_output *output);
/* Drops what waits and all that follows, and frees the buffer. The descriptor stays open. */
void task_output_give_up(struct task_output *output);
