/* rerun.h: makes the request that submits an earlier job again. Nothing here prints or submits, so any front
 * end can use it. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/submit/batch_options.h"
#include "client/client.h"

struct rerun_request {
    struct batch_request batch; /* This member must come first, because sbatch's tables expect it there. */
    bool failed, as_submitted, print_desktop_script;
};

/* Returns a parser for rerun's own options and all of sbatch's. */
struct option_parser rerun_parser(struct arena *arena, struct rerun_request *request);
/* The command's words name one job, perhaps a script, and any options, as in "12 --failed --mem=2G". Fills in
 * `request` with those options, and `message` with the new job. */
bool rerun_compose(const struct invocation *cmd, struct client *client, struct rerun_request *request,
                   struct submit_request *message, struct error *err);
/* Sets *path to where the named job's script lay on the desktop that sent it, or to NULL if none did. */
bool rerun_find_desktop_script(struct arena *arena, struct client *client, const char *name,
                               const char **path, struct error *err);
