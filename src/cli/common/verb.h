/* verb.h: parses the options of rota's own verbs, such as `rota up`, and defines their exit statuses. */
#pragma once

#include "cli/common/command.h"

enum {
    VERB_FAILED = 1,
    VERB_MISUSED = 2,
};

/* The row of the --dir option, for a verb that stores its options in a `struct request`. */
#define ROTA_DIR_OPTION(member)                                             \
    {                                                                       \
        .name = "dir", .arg = "FOLDER", OPTION_SETS(request, member),       \
        .help = "the state folder; by default ROTA_DIR, or the usual place" \
    }

struct verb_usage {
    const char *summary;
    struct option_table options;
    /* The operands as --help shows them, such as "JOB...", or NULL if the verb takes none. */
    const char *operands;
};

/* Reads a verb's options into `target`, replaces the command's words with the operands, and answers --help.
 * Returns false if the verb should do no more than return *status. */
bool verb_parse(struct invocation *cmd, const struct verb_usage *usage, void *target, int *status);
