/* error_source.h: decides which errors an explanation needs to have read. */
#pragma once

#include "core/explain/explain.h"

struct error_source {
    const struct job *attempt; /* NULL if no errors are needed, or if they cannot be told from older ones. */
    /* The first task to fail, if it wrote to a file of its own. Otherwise the script's file is meant. */
    const struct failed_task *own_file;
    uint64_t start;    /* Where the attempt's errors begin in the file. */
    struct maybe rank; /* This member and the next are explained in struct error_search. */
    bool has_succeeded;
};

/* Only `job`, `for_owner`, `earlier` and `steps` need be filled in. */
struct error_source error_source_of(const struct job_facts *facts);
