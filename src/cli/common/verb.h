/* verb.h: what rota's own verbs share: their usage, exit statuses and JSON. */
#pragma once

#include "cli/common/command.h"

enum {
    VERB_FAILED = 1,
    VERB_MISUSED = 2,
};

/* The row for --dir, where the options go into a `struct request`. */
#define ROTA_DIR_OPTION(member)                                             \
    {                                                                       \
        .name = "dir", .arg = "FOLDER", OPTION_SETS(request, member),       \
        .help = "the state folder; by default ROTA_DIR, or the usual place" \
    }

struct verb_usage {
    const char *summary;
    struct option_table options;
    const char *operands; /* As --help shows them: "JOB...". NULL if it takes none. */
};

/* Reads a verb's options into `target`, leaves its operands as the run's words, and answers --help. False if
 * the verb should return *status. */
bool rota_parse(struct invocation *cmd, const struct verb_usage *usage, void *target, int *status);
