/* sacctmgr_file.h: writes and reads the file of `sacctmgr dump`, which has a line for each QOS, account and
 * user, such as: User - 'ada':DefaultAccount='optics':MaxJobs=4 */
#pragma once

#include "cli/slurm/accounting/sacctmgr.h"

/* sacctmgr_dump.c */

bool sacctmgr_dump(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err);

/* sacctmgr_load.c */

bool sacctmgr_load(const struct sacctmgr *asked, struct client *client, struct view *view, struct error *err);
/* Loads the text of such a file as one command, whichever cluster it names, and prints nothing. If `skipped`
 * is not NULL, each user or setting that cannot be loaded gets a sentence there, and the rest is loaded. */
bool sacctmgr_load_text(struct client *client, struct view *view, const char *text, bool dry_run,
                        string_vector *skipped, struct error *err);
/* Builds the command for such a text in the draft. `notes` receives what was left out. Unless `is_lenient` is
 * set, a setting that rota would not enforce is an error. */
bool sacctmgr_read_text(struct draft *draft, const char *text, bool is_lenient, string_vector *notes,
                        struct error *err);
