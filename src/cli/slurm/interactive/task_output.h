/* task_output.h: buffers the tasks' output for one descriptor, and adds the ranks that --label asks for. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"

/* To start an output, set the first three members and leave the rest zero. */
struct task_output {
    int fd;                 /* If the descriptor is negative, the output is dropped. */
    int label_width;        /* 0 if lines get no labels. */
    struct maybe only_rank; /* If set, the output of all other ranks is dropped. */

    struct buffer waiting;
    size_t written;
    struct maybe open_rank; /* The rank whose labelled line is unfinished, if any. */
};

/* Returns the width of the widest label in a step that has `tasks` tasks. */
int task_output_label_width(uint64_t tasks);

void task_output_add(struct task_output *output, uint32_t rank, struct bytes data);
/* Adds a newline if the task left a labelled line unfinished. */
void task_output_end_task(struct task_output *output, uint32_t rank);
bool task_output_is_waiting(const struct task_output *output);
/* Writes as much as the descriptor takes without blocking. Returns false, with the cause in errno, if the
 * write fails. */
bool task_output_write(struct task_output *output);
/* Drops the waiting output and all later output, and frees the buffer. The descriptor stays open. */
void task_output_give_up(struct task_output *output);
