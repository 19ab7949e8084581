/* job_entry.h: runs one program inside a running job, with the folder, the variables and the confinement of
 * the job's script. */
#pragma once

#include "cli/common/verb.h"

struct job_entry {
    const char *job;  /* The job as the user wrote it, such as "12" or "12_3". */
    const char *node; /* NULL means the job's first node. */
    string_vector words;
    bool runs_helper; /* See the member of this name in struct step_launch. */
    bool with_terminal;
};

/* The row of the --node option, for a verb that stores its options in a `struct request`. */
#define JOB_ENTRY_NODE_OPTION(member)                                               \
    {                                                                               \
        .name = "node", .letter = 'w', .arg = "NODE", OPTION_SETS(request, member), \
        .help = "use this one of the job's nodes, not its first"                    \
    }

/* Connects the program to this process's streams, and returns the status to exit with. */
int job_entry_run(const struct invocation *cmd, const struct job_entry *entry);
bool job_entry_parse_port(const char *text, uint16_t *port, struct error *err);
