/* commands.h: Slurm's commands for accounts, shares, priorities, reports and reservations. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "cli/slurm/scontrol/verbs.h"
#include "client/client.h"

int sacctmgr_main(struct invocation *run);
int sprio_main(struct invocation *run);
int sreport_main(struct invocation *run);
int sshare_main(struct invocation *run);

/* reservations.c: the parts of scontrol and sinfo. */

int reservations_create(const struct scontrol *control, const string_vector *words);
int reservations_delete(const struct scontrol *control, const string_vector *words);
int reservations_update(const struct scontrol *control, const assignment_vector *assignments);
/* `name` may be NULL. */
bool reservations_show(struct client *client, struct view *view, const struct scontrol_view *how,
                       const char *name, struct error *err);
/* sinfo -T */
bool reservations_list(struct client *client, struct view *view, bool header, struct error *err);
