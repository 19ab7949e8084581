/* task_hooks.h: what runs around a task, as its owner: its prolog, its epilog, and the labelling of files. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/variables.h"

/* Runs the program and obeys the lines that it prints: "export NAME=VALUE", "unset NAME" and "print TEXT". */
bool task_hooks_run_prolog(const char *path, struct variables *environment, struct error *err);

struct task_monitoring {
    const char *epilog; /* May be NULL. */
    bool labels[2];     /* Whether stdout and stderr do. */
    bool has_terminal;  /* The calling process leads the session of the terminal on its stdin. */
    struct short_text label;
};

/* If there is anything to mind, forks and returns in the child. The parent stays to do it, and then ends in
 * the way that the child did. */
bool task_hooks_monitor(const struct task_monitoring *monitoring, struct variables *environment,
                        struct error *err);
/* The rank, padded to the width of the last, and a colon and a space. */
struct short_text task_label(uint32_t rank, uint64_t task_count);
