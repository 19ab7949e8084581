/* prolog_epilog.h: runs a job's Prolog or Epilog on this node. Each may consist of any number of scripts,
 * which run one after another. */
#pragma once

#include "node/exec/child.h"

enum prolog_epilog_kind {
    SITE_PROLOG,
    SITE_EPILOG,
};

/* A zeroed struct is not running, and has not failed. */
struct prolog_epilog {
    /* The script that is running. This is 0 once the last script has ended, or a script has failed. */
    pid_t pid;
    struct maybe deadline_ms;
    struct error failure; /* If this has a code, it is a reason to drain the node. */
    enum prolog_epilog_kind kind;
    struct confinement *confinement;
    struct arena arena;
    const char **environment;
    string_vector paths;
    size_t started;
    struct site_script script;
    bool was_late;
};

/* Starts the first script, or does nothing if none is configured. `outcome` is the job's, and only an Epilog
 * needs it. */
void prolog_epilog_start(struct prolog_epilog *prolog_epilog, enum prolog_epilog_kind kind,
                         const struct job_place *place, const struct outcome *outcome);
/* Kills a script that has passed its time limit. */
void prolog_epilog_advance(struct prolog_epilog *prolog_epilog);
/* Records a script's end, and starts the next script if there is one. Returns false if `child` was not the
 * running script. */
bool prolog_epilog_note_exit(struct prolog_epilog *prolog_epilog, pid_t child, int wait_status);
