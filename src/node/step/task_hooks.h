/* task_hooks.h: the work that surrounds a task and runs as its owner: the task prolog, the task epilog,
 * labelling the lines of output files, and leading a terminal's session. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/variables.h"

/* Runs the task prolog, and acts on the lines that it prints: "export NAME=VALUE", "unset NAME" and "print
 * TEXT". A NULL path succeeds. */
bool task_hooks_run_prolog(const char *path, struct variables *environment, struct error *err);

void task_hooks_run_epilog(const char *path, const struct variables *environment); /* Accepts a NULL path. */

struct task_monitoring {
    const char *epilog; /* The user's, which has a time limit. May be NULL. */
    bool labels[2];     /* Whether to label stdout, and whether to label stderr. */
    bool has_terminal;  /* The calling process leads the session of the terminal on its stdin. */
    struct short_text label;
    const char *site_epilog; /* This one runs after `epilog`, and may be NULL too. */
};

/* If the task needs an epilog, labels or a terminal, this function forks and returns in the child. The parent
 * stays as the task's monitor, does that work, and then ends in the same way as the child did. */
bool task_hooks_monitor(const struct task_monitoring *monitoring, struct variables *environment,
                        struct error *err);
/* Returns the rank, padded to the width of the highest rank and followed by a colon and a space. */
struct short_text task_label(uint32_t rank, uint64_t task_count);
