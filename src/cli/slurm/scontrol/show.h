/* show.h: implements `scontrol show` for jobs, steps, nodes, partitions, licences, reservations and the
 * configuration. */
#pragma once

#include "cli/common/command.h"

struct scontrol_view {
    bool one_line, details, all, json;
};

/* `words` are the words after "show". Returns the exit status. */
int scontrol_show(struct invocation *cmd, const struct scontrol_view *view, const string_vector *words);
