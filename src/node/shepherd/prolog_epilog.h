/* prolog_epilog.h: a job's Prolog or Epilog on this node, which is any number of scripts, one after another.
 */
#pragma once

#include "node/exec/child.h"

enum prolog_epilog_kind {
    SITE_PROLOG,
    SITE_EPILOG,
};

/* A zeroed one is not running, and has not failed. */
struct prolog_epilog {
    pid_t pid; /* Of the script that runs. 0 once the last has ended, or one has failed. */
    struct maybe deadline_ms;
    struct error failure; /* A reason to drain the node, if it has a code. */
    enum prolog_epilog_kind kind;
    struct confinement *confinement;
    struct arena arena;
    const char **environment;
    string_vector paths;
    size_t started;
    struct site_script script;
    bool was_late;
};

/* Does nothing if the site has no such script. `outcome` is the job's, for an Epilog. */
void prolog_epilog_start(struct prolog_epilog *prolog_epilog, enum prolog_epilog_kind kind,
                         const struct job_place *place, const struct outcome *outcome);
/* Kills a script that is late. */
void prolog_epilog_advance(struct prolog_epilog *prolog_epilog);
/* Starts the next script, if there is one. False if the child that has ended was another. */
bool prolog_epilog_note_exit(struct prolog_epilog *prolog_epilog, pid_t child, int wait_status);
