/* show.h: implements `scontrol show` for jobs, steps, nodes, partitions, licences, reservations and the
 * configuration. */
#pragma once

#include "cli/common/command.h"

struct scontrol_view {
    bool one_line, details, all, json, verbose;
    const struct map *cpu_ids; /* See cpu_ids.h. It is set only while the details of jobs are printed. */
};

/* `words` are the words after "show". Returns the exit status. */
int scontrol_show(struct invocation *cmd, const struct scontrol_view *view, const string_vector *words);
